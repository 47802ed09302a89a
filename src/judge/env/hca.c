/* NCCL_IB_HCA against one node's ports. */
#include "judge/env/review.h"

#include "judge/rdma/roles.h"
#include "model/nccl_fabric.h"
#include "model/nccl_rules.h"
#include "model/words.h"
#include "util/str.h"

#include <string.h>

#define FABRIC_ONLY "a list of the fabric's ports"

static bool is_listed(const struct review *review, const struct port *port)
{
    return nccl_list_admits(review->setting->value, port->device, port->port);
}

static const char *say_ports(const struct review *review, const struct strings *labels)
{
    return words_clip(review->pool, strings_join(review->pool, labels, ","), VALUE_COLUMNS);
}

static void add_label(const struct review *review, struct strings *labels, const struct port *port)
{
    strings_add(review->pool, labels, port_label(review->pool, port));
}

static const char *narrowed(const struct review *review, const char *list)
{
    return review_instead(review, fabric_narrow_list(review->pool, review->node, list),
                          FABRIC_ONLY);
}

/* A listed port that is down is rdma.port-down's to tell. */
static struct answer ask_match(const struct review *review)
{
    LIST_EACH (const struct port, port, &review->node->ports)
        if (is_listed(review, port))
            return PASSED;
    return review_unless_told(
        review, "net.socket-fallback",
        FAULT("admits none of the node's RDMA ports, so NCCL falls back to TCP",
              .expected = narrowed(review, "")));
}

/* Whether the list meets the port only through an entry that is another device's whole name. */
static bool is_caught_by_prefix(const struct review *review, const struct port *port)
{
    const char *list = review->setting->value;
    const char *entries = list + (*list == '^');
    if (!nccl_can_drive_port(port) || nccl_list_names(list, port->device) ||
        !nccl_list_admits(entries, port->device, port->port))
        return false;
    LIST_EACH (const struct port, other, &review->node->ports)
        if (str_starts_with(port->device, other->device) && nccl_list_names(list, other->device))
            return true;
    return false;
}

static struct answer ask_prefixes(const struct review *review)
{
    const struct node *node = review->node;
    struct pool *pool = review->pool;
    struct strings caught = {0};
    /* To take in a port does no harm while every GPU has a better one. */
    bool matters = *review->setting->value == '^';
    LIST_EACH (const struct port, port, &node->ports) {
        if (!is_caught_by_prefix(review, port))
            continue;
        add_label(review, &caught, port);
        matters |= nccl_picks_port(node, port);
    }
    if (!caught.count)
        return PASSED;
    bool *wanted = pool_array(pool, node->ports.count, sizeof *wanted);
    for (size_t i = 0; wanted && i < node->ports.count; i++)
        wanted[i] = is_listed(review, &node->ports.at[i]) !=
                    is_caught_by_prefix(review, &node->ports.at[i]);
    return FAULT(pool_printf(pool, "also %s %s, since its entries are prefixes",
                             *review->setting->value == '^' ? "leaves out" : "takes",
                             say_ports(review, &caught)),
                 .expected =
                     review_instead(review, fabric_spell_list(pool, node, wanted), FABRIC_ONLY),
                 .milder = !matters);
}

/* A broad prefix may take in a storage port to no effect, where every GPU has a better one. */
static struct answer ask_strangers(const struct review *review)
{
    const struct node *node = review->node;
    const char *list = review->setting->value;
    const struct port *specimen = fabric_specimen(node, list);
    struct strings strangers = {0};
    struct strings kinds = {0};
    bool used = false;
    LIST_EACH (const struct port, port, &node->ports) {
        if (!specimen || !nccl_can_drive_port(port) || fabric_is_alike(specimen, port) ||
            !is_listed(review, port))
            continue;
        const bool picked = nccl_picks_port(node, port);
        if (!picked && !nccl_list_names(list, port->device))
            continue;
        used |= picked;
        add_label(review, &strangers, port);
        strings_add_unique(review->pool, &kinds,
                           pool_printf(review->pool, "%s at %g Gb/s",
                                       words_clip(review->pool, port->link_layer, NAME_COLUMNS),
                                       port->rate_gbits));
    }
    if (!strangers.count)
        return PASSED;
    return FAULT(pool_printf(review->pool, "includes %s (%s), while the fabric is %s at %g Gb/s",
                             say_ports(review, &strangers), say_ports(review, &kinds),
                             words_clip(review->pool, specimen->link_layer, NAME_COLUMNS),
                             specimen->rate_gbits),
                 .expected = narrowed(review, list), .milder = !used);
}

static bool meets_a_port(const struct node *node, const char *entry, size_t length, bool exact)
{
    length = MIN_OF(length, strcspn(entry, ":"));
    LIST_EACH (const struct port, port, &node->ports)
        if (strncmp(port->device, entry, length) == 0 && (!exact || !port->device[length]))
            return true;
    return false;
}

/* One list may serve several kinds of node, so an idle entry matters only when a port is lost. */
static struct answer ask_entries(const struct review *review)
{
    const struct node *node = review->node;
    const char *list = review->setting->value;
    const bool inverted = *list == '^';
    const bool exact = list[inverted] == '=';
    struct strings idle = {0};
    for (const char *at = list + inverted + exact; *(at += strspn(at, ",")); at += strcspn(at, ","))
        if (!inverted && !meets_a_port(node, at, strcspn(at, ","), exact))
            strings_add(review->pool, &idle, pool_substring(review->pool, at, strcspn(at, ",")));
    const struct port *specimen = idle.count ? fabric_specimen(node, list) : NULL;
    if (!specimen)
        return PASSED;
    struct strings left_out = {0};
    LIST_EACH (const struct port, port, &node->ports)
        if (nccl_can_drive_port(port) && !port->ignored && fabric_is_alike(specimen, port) &&
            !is_listed(review, port))
            add_label(review, &left_out, port);
    return FAULT(pool_printf(review->pool, "names %s, which the node does not have%s%s",
                             say_ports(review, &idle), left_out.count ? ", and leaves out " : "",
                             say_ports(review, &left_out)),
                 .expected = "the names that ibv_devices prints", .milder = !left_out.count);
}

/* A live port like the listed ones, behind the GPU's own PCIe switches where none of those is. */
static const struct port *find_lost_port(const struct review *review, const struct port *specimen,
                                         const struct gpu *gpu)
{
    const struct port *lost = NULL;
    LIST_EACH (const struct port, port, &review->node->ports) {
        if (nccl_port_reach(review->node, gpu, port) > REACH_PXB)
            continue;
        if (is_listed(review, port))
            return NULL;
        if (!lost && nccl_can_drive_port(port) && roles_is_meant(port) && !port->ignored &&
            fabric_is_alike(specimen, port))
            lost = port;
    }
    return lost;
}

/* A site may well leave out a port or two. The expected speed follows the list, so no test would
 * show what a short one costs. */
static struct answer ask_lost(const struct review *review)
{
    const struct port *specimen = fabric_specimen(review->node, review->setting->value);
    struct strings lost = {0};
    size_t gpus = 0;
    size_t losers = 0;
    LIST_EACH (const struct gpu, gpu, &review->node->gpus) {
        const struct port *port =
            specimen && gpu->allocated ? find_lost_port(review, specimen, gpu) : NULL;
        gpus += gpu->allocated;
        losers += port != NULL;
        if (port)
            strings_add_unique(review->pool, &lost, port_label(review->pool, port));
    }
    if (lost.count < 2 || 2 * losers < gpus)
        return PASSED;
    return FAULT(
        pool_printf(review->pool, "leaves %zu of %zu GPUs without the port beside them", losers,
                    gpus),
        .evidence = pool_printf(review->pool, "active, and left out: %s", say_ports(review, &lost)),
        .expected = narrowed(review, ""));
}

static struct answer ask_list(const struct review *review)
{
    static setting_question *const questions[] = {ask_match, ask_prefixes, ask_strangers,
                                                  ask_entries, ask_lost};
    LIST_EACH (const struct port, port, &review->node->ports)
        if (review->node->imported && port->state == PORT_UNKNOWN &&
            !fabric_specimen(review->node, ""))
            return NOT_CHECKED("the files do not show the ports' states");
    if (!fabric_specimen(review->node, "") || review_is_misread(review) ||
        nccl_number(review->node, "NCCL_IB_DISABLE", 0))
        return NOT_APPLICABLE;
    struct answer answer = PASSED;
    for (size_t i = 0; i < COUNT_OF(questions) && !review_is_measured(review); i++) {
        const struct answer next = questions[i](review);
        if (next.kind != ANSWER_PASS && !next.milder)
            return next;
        answer = answer.kind == ANSWER_FAULT ? answer : next;
    }
    return answer;
}

void check_env_ib_hca(struct judge *judge)
{
    review_settings(judge, "NCCL_IB_HCA", "rdma", ask_list);
}
