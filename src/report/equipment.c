#include "report/equipment.h"

#include "model/gpu_models.h"
#include "model/nccl_rules.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_COLUMNS = 64 };

bool equipment_is_at_interface(const struct node *node, const struct interface *interface,
                               const struct finding *finding)
{
    if (!str_lists(" net.slow-node net.one-way net.intermittent net.slowdown ", finding->check))
        return false;
    LIST_EACH (const struct interface, named, &node->interfaces)
        if (str_equal(named->name, finding->device))
            return named == interface;
    LIST_EACH (const struct port, port, &node->ports)
        if (nccl_may_use_port(node, port) || strstr(finding->device, port->device))
            return false;
    return nccl_picks_interface(node, interface);
}

const char *equipment_count_kinds(struct pool *pool, struct strings *kinds)
{
    struct strings parts = {0};
    strings_sort(kinds);
    for (size_t first = 0, end = 0; first < kinds->count; first = end) {
        while (end < kinds->count && str_equal(kinds->at[first], kinds->at[end]))
            end++;
        strings_add(pool, &parts, pool_printf(pool, "%zu x %s", end - first, kinds->at[first]));
    }
    return parts.count ? strings_join(pool, &parts, ", ") : "none";
}

static const char *or_unknown(struct pool *pool, const char *value)
{
    return *value ? words_clip(pool, value, VALUE_COLUMNS) : "unknown";
}

static bool was_read(const struct node *node, const char *part)
{
    return !omission_of_node(node) && !node_find_unread(node, part);
}

const char *equipment_gpus(struct pool *pool, const struct node *node)
{
    struct strings kinds = {0};
    LIST_EACH (const struct gpu, gpu, &node->gpus)
        strings_add(
            pool, &kinds,
            or_unknown(pool, node->imported ? gpu_model_describe(pool, node, gpu) : gpu->model));
    LIST_EACH (const struct unseen_gpu, gpu, &node->unseen_gpus)
        strings_add(pool, &kinds, gpu->cause == UNSEEN_LOST ? "lost" : "unseen");
    return kinds.count || was_read(node, "gpus") ? equipment_count_kinds(pool, &kinds) : "";
}

const char *equipment_ports(struct pool *pool, const struct node *node)
{
    struct strings kinds = {0};
    LIST_EACH (const struct port, port, &node->ports) {
        const double gbits = words_quantity(port->rate_gbits);
        const char *kind = port->ignored                                   ? "ignored"
                           : node->imported && port->state == PORT_UNKNOWN ? "unknown"
                           : port->state != PORT_ACTIVE                    ? "not active"
                           : isnan(gbits)                                  ? "active"
                                          : pool_printf(pool, "active at %g Gb/s", gbits);
        strings_add(pool, &kinds,
                    port->virtual_function ? pool_printf(pool, "%s (virtual)", kind) : kind);
    }
    return kinds.count || was_read(node, "rdma") ? equipment_count_kinds(pool, &kinds) : "";
}

const char *equipment_driver(struct pool *pool, const struct node *node)
{
    return words_clip(pool, node->driver_version, VALUE_COLUMNS);
}

const char *equipment_nccl(struct pool *pool, const struct node *node)
{
    return words_clip(pool, node->nccl_version, VALUE_COLUMNS);
}

const char *equipment_shm(struct pool *pool, const struct node *node)
{
    return node->shm_bytes < 0 ? "" : words_bytes(pool, node->shm_bytes);
}

static const char *os_of(struct pool *pool, const struct node *node)
{
    return words_clip(pool, node->os, VALUE_COLUMNS);
}

static const char *kernel_of(struct pool *pool, const struct node *node)
{
    return words_clip(pool, node->kernel, VALUE_COLUMNS);
}

static const char *cuda_of(struct pool *pool, const struct node *node)
{
    return words_clip(pool, node->cuda_version, VALUE_COLUMNS);
}

static const char *vbios_of(struct pool *pool, const struct node *node)
{
    struct strings kinds = {0};
    LIST_EACH (const struct gpu, gpu, &node->gpus)
        strings_add(pool, &kinds, or_unknown(pool, gpu->vbios));
    return kinds.count || was_read(node, "gpus") ? equipment_count_kinds(pool, &kinds) : "";
}

static const char *firmware_of(struct pool *pool, const struct node *node)
{
    struct strings kinds = {0};
    LIST_EACH (const struct port, port, &node->ports)
        strings_add(pool, &kinds, or_unknown(pool, port->firmware));
    return kinds.count || was_read(node, "rdma") ? equipment_count_kinds(pool, &kinds) : "";
}

struct bearer {
    const char *value;
    const char *node;
};

static int compare_bearers(const void *left, const void *right)
{
    return str_compare_natural(((const struct bearer *)left)->value,
                               ((const struct bearer *)right)->value);
}

struct strings equipment_survey(const struct page *page, equipment_trait *trait)
{
    struct pool *pool = page->pool;
    const size_t count = page->run->nodes.count;
    struct bearer *bearers = pool_array(pool, count, sizeof *bearers);
    struct strings lines = {0};
    if (!bearers)
        return lines;
    for (size_t i = 0; i < count; i++)
        bearers[i] =
            (struct bearer){trait(pool, &page->run->nodes.at[i]), page->run->nodes.at[i].name};
    qsort(bearers, count, sizeof *bearers, compare_bearers);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct strings names = {0};
        for (; end < count && !compare_bearers(&bearers[first], &bearers[end]); end++)
            strings_add(pool, &names, bearers[end].node);
        strings_add(pool, &lines,
                    pool_printf(pool, "%s on %s",
                                *bearers[first].value ? bearers[first].value : "not known",
                                words_hosts(pool, &names, SIZE_MAX)));
    }
    return lines;
}

static void write_versions(const struct page *page)
{
    const struct run_terms terms = terms_of_run(page->run);
    const struct {
        const char *label;
        equipment_trait *trait;
    } rows[] = {
        {"System", os_of},
        {"Kernel", kernel_of},
        {"GPU driver", equipment_driver},
        {terms.count > 1 ? "CUDA or HIP" : terms.at[0]->runtime, cuda_of},
        {terms_libraries(page->run), equipment_nccl},
        {"GPU firmware", vbios_of},
        {"RDMA firmware", firmware_of},
    };
    page_section(page, "Versions");
    page_paragraph(page, "  gpuaudit       ", or_unknown(page->pool, page->run->version));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct strings lines = equipment_survey(page, rows[i].trait);
        for (size_t k = 0; k < lines.count; k++)
            page_paragraph(page, pool_printf(page->pool, "  %-15s", k ? "" : rows[i].label),
                           lines.at[k]);
    }
}

static void write_serials(const struct page *page)
{
    struct pool *pool = page->pool;
    struct table gpus = {.pool = pool, .align = "l"};
    struct table ports = {.pool = pool, .align = "l"};
    table_row(&gpus, "node", "GPU", "serial", "UUID", NULL);
    table_row(&ports, "node", "RDMA port", "GUID", "board", NULL);
    LIST_EACH (const struct node, node, &page->run->nodes) {
        const char *name = words_plain(pool, node->name);
        LIST_EACH (const struct gpu, gpu, &node->gpus)
            table_row(&gpus, name, gpu_label(pool, gpu), or_unknown(pool, gpu->serial),
                      or_unknown(pool, gpu->uuid), NULL);
        LIST_EACH (const struct port, port, &node->ports)
            table_row(&ports, name, words_plain(pool, port_label(pool, port)),
                      or_unknown(pool, port->guid), or_unknown(pool, port->board_id), NULL);
    }
    page_section(page, "Serial numbers");
    if (gpus.rows.count > 1)
        table_write(&gpus, page->out);
    else
        text_add(page->out, "  No GPU was seen.\n");
    text_add(page->out, "\n");
    if (ports.rows.count > 1)
        table_write(&ports, page->out);
    else
        text_add(page->out, "  No RDMA port was seen.\n");
}

void equipment_write(const struct page *page)
{
    write_versions(page);
    write_serials(page);
}
