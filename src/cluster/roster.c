#include "cluster/roster.h"

#include "model/merge.h"
#include "model/omission.h"
#include "util/sort.h"
#include "util/str.h"

#include <stdlib.h>
#include <string.h>

int roster_init(struct roster *roster, size_t count, struct error *err)
{
    *roster = (struct roster){.count = count};
    roster->ranks = pool_array(&roster->pool, count, sizeof *roster->ranks);
    roster->by_node = pool_array(&roster->pool, count, sizeof(struct member_rank *));
    if (!roster->ranks || !roster->by_node)
        return FAIL_NO_MEMORY(err);
    for (size_t i = 0; i < count; i++) {
        struct member_rank *rank = &roster->ranks[i];
        schema_init(&host_schema, &rank->host);
        schema_init(&inventory_schema, &rank->inventory);
        rank->node = "";
        rank->placed = "";
        roster->by_node[i] = rank;
    }
    return 0;
}

void roster_release(struct roster *roster)
{
    pool_release(&roster->pool);
}

void roster_place(struct roster *roster, const struct strings *hosts)
{
    for (size_t i = 0; i < MIN_OF(hosts->count, roster->count); i++)
        roster->ranks[i].placed = hosts->at[i];
}

void roster_note(struct roster *roster, int rank, const struct message *message)
{
    struct member_rank *member = &roster->ranks[rank];
    if (message->kind == MESSAGE_HELLO) {
        schema_copy(&roster->pool, &host_schema, &member->host, &message->host);
    } else {
        schema_copy(&roster->pool, &inventory_schema, &member->inventory, &message->inventory);
        member->surveyed = true;
    }
}

bool roster_same_host(const struct roster *roster, size_t a, size_t b)
{
    const struct member_rank *one = &roster->ranks[a];
    const struct member_rank *other = &roster->ranks[b];
    if (*one->placed && *other->placed)
        return str_equal(one->placed, other->placed);
    return a == b || (*one->host.name && str_equal(one->host.name, other->host.name));
}

/* The launcher may know a machine by another name than its own, so a neighbour's word is better. */
static void introduce_the_silent(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        struct host *host = &roster->ranks[i].host;
        for (size_t other = 0; !*host->name && other < roster->count; other++)
            if (*roster->ranks[other].host.name && roster_same_host(roster, i, other))
                *host = roster->ranks[other].host;
        if (!*host->name)
            host->name = roster->ranks[i].placed;
    }
}

static int compare_ranks(const void *left, const void *right)
{
    const struct member_rank *a = *(const struct member_rank *const *)left;
    const struct member_rank *b = *(const struct member_rank *const *)right;
    int order = strcmp(a->node, b->node);
    if (!order)
        order = strcmp(a->host.name, b->host.name);
    if (!order)
        order = strcmp(a->host.boot_id, b->host.boot_id);
    return order ? order : (a > b) - (a < b);
}

static void sort_by_node(struct roster *roster)
{
    qsort(roster->by_node, roster->count, sizeof(struct member_rank *), compare_ranks);
}

/* The end of the run of ranks that share the node name of the one at first. */
static size_t node_end(const struct roster *roster, size_t first)
{
    size_t end = first + 1;
    while (end < roster->count &&
           str_equal(roster->by_node[end]->node, roster->by_node[first]->node))
        end++;
    return end;
}

/* Machines that share a short name get their full ones, and if those are equal too, numbers. */
static void tell_apart(struct pool *pool, struct member_rank *const *ranks, size_t count)
{
    const bool names_differ = !str_equal(ranks[0]->host.name, ranks[count - 1]->host.name);
    size_t machine = 1;
    for (size_t i = 0; i < count; i++) {
        const struct host *host = &ranks[i]->host;
        if (i && !str_equal(host->name, ranks[i - 1]->host.name))
            machine = 1;
        else if (i && !str_equal(host->boot_id, ranks[i - 1]->host.boot_id))
            machine++;
        if (names_differ)
            ranks[i]->node = host->name;
        if (machine > 1)
            ranks[i]->node = pool_printf(pool, "%s~%zu", ranks[i]->node, machine);
    }
}

static void name_nodes(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        const char *name = roster->ranks[i].host.name;
        const bool address = !name[strspn(name, "0123456789.")];
        const size_t length = address ? strlen(name) : strcspn(name, ".");
        roster->ranks[i].node = length ? pool_substring(&roster->pool, name, length)
                                       : pool_printf(&roster->pool, "rank%zu", i);
    }
    sort_by_node(roster);
    for (size_t first = 0, end = 0; first < roster->count; first = end) {
        end = node_end(roster, first);
        tell_apart(&roster->pool, roster->by_node + first, end - first);
    }
    sort_by_node(roster);
}

/* Marks what a probe that died or never reported has left unread. */
static void mark_unread(struct pool *pool, struct member_rank *rank)
{
    struct inventory *inventory = &rank->inventory;
    if (rank->surveyed && !outcome_is_fault(&inventory->outcome))
        return;
    const char *reason = rank->surveyed ? inventory->outcome.detail
                         : rank->lost   ? "its rank did not report"
                                        : "the audit was stopped first";
    for (const char *const *part = node_part_names; *part; part++)
        if (!inventory->pending.count || strings_contain(&inventory->pending, *part))
            node_add_unread(pool, &inventory->node, *part, reason);
}

/* Whether some rank lacks a GPU with NVLink or XGMI that another rank of the node can use. */
static bool isolates_gpus(const struct node *node, const struct node *const *views, size_t count)
{
    LIST_EACH (const struct gpu, gpu, &node->gpus) {
        const bool linked = gpu->nvlinks.count || *gpu->xgmi.hive;
        for (size_t i = 0; gpu->allocated && linked && i < count; i++) {
            const struct gpu *own = node_find_gpu(views[i], gpu->uuid);
            if (views[i]->gpus.count && (!own || !own->allocated))
                return true;
        }
    }
    return false;
}

static void note_isolation(struct run *run, const struct strings *nodes)
{
    const struct policy *policy = &run->policy;
    if (!nodes->count || policy->level == LEVEL_INVENTORY || !omission_wants_gpus(run) ||
        (policy->stages.count && !strings_contain(&policy->stages, stage_name_names[STAGE_INTRA])))
        return;
    struct gap *gap = LIST_PUSH(&run->pool, &run->gaps);
    if (gap)
        *gap = (struct gap){STAGE_INTRA, *nodes, OMISSION_ISOLATED_GPUS, false};
}

int roster_build_nodes(struct roster *roster, struct run *run, struct error *err)
{
    introduce_the_silent(roster);
    name_nodes(roster);
    const struct node **views = pool_array(&roster->pool, roster->count, sizeof(struct node *));
    if (!views)
        return FAIL_NO_MEMORY(err);
    for (size_t i = 0; i < roster->count; i++) {
        struct member_rank *rank = roster->by_node[i];
        mark_unread(&roster->pool, rank);
        rank->inventory.node.name = rank->node;
        views[i] = &rank->inventory.node;
    }
    struct strings isolating = {0};
    for (size_t first = 0, end = 0; first < roster->count; first = end) {
        end = node_end(roster, first);
        struct node *node = schema_push(&run->pool, &node_schema, &run->nodes);
        if (!node)
            return FAIL_NO_MEMORY(err);
        node_merge(&run->pool, node, views + first, end - first);
        if (isolates_gpus(node, views + first, end - first))
            strings_add(&run->pool, &isolating, node->name);
    }
    note_isolation(run, &isolating);
    run_sort_nodes(run);
    return run->pool.failed || roster->pool.failed ? FAIL_NO_MEMORY(err) : 0;
}

static bool is_before_node(const void *item, const void *node)
{
    const struct member_rank *const *rank = item;
    return strcmp((*rank)->node, node) < 0;
}

static size_t node_start(const struct roster *roster, const char *node)
{
    return sort_count_leading(roster->by_node, roster->count, sizeof(struct member_rank *),
                              is_before_node, node);
}

/* The endpoint's place among the GPUs that the rank may use, or -1 when the rank cannot serve it.
 */
static ptrdiff_t place_for(const struct member_rank *rank, const struct endpoint *endpoint)
{
    if (!engine_uses_gpus(endpoint->engine))
        return 0;
    const struct node *view = &rank->inventory.node;
    const struct gpu *gpu = node_find_gpu(view, endpoint->device);
    if (!gpu || !gpu->allocated)
        return -1;
    ptrdiff_t place = 0;
    for (const struct gpu *earlier = view->gpus.at; earlier < gpu; earlier++)
        place += earlier->allocated;
    return place;
}

int roster_rank_for(const struct roster *roster, const struct endpoint *endpoint)
{
    const size_t first = node_start(roster, endpoint->node);
    if (first == roster->count || !str_equal(roster->by_node[first]->node, endpoint->node))
        return -1;
    const size_t end = node_end(roster, first);
    size_t able = 0;
    for (size_t i = first; i < end; i++)
        able += place_for(roster->by_node[i], endpoint) >= 0;
    for (size_t i = first, turn = 0; able && i < end; i++) {
        const ptrdiff_t place = place_for(roster->by_node[i], endpoint);
        if (place >= 0 && (size_t)place % able == turn++)
            return (int)(roster->by_node[i] - roster->ranks);
    }
    /* Views that differ can leave a GPU nobody's turn. */
    for (size_t i = first; i < end; i++)
        if (place_for(roster->by_node[i], endpoint) >= 0)
            return (int)(roster->by_node[i] - roster->ranks);
    return -1;
}
