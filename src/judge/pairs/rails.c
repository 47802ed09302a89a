#include "judge/pairs/rails.h"

#include "model/nccl_rules.h"
#include "model/words.h"
#include "util/sort.h"
#include "util/str.h"

#include <inttypes.h>

void pair_rails_add(struct pool *pool, struct pair_rails *rails, const struct pair_result *result)
{
    struct result_refs *list = &rails->results;
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i]->rail == result->rail)
            return;
    result_refs_add(pool, list, result);
    for (size_t i = list->count; i > 1 && list->at[i - 2]->rail > list->at[i - 1]->rail; i--) {
        const struct pair_result *later = list->at[i - 2];
        list->at[i - 2] = list->at[i - 1];
        list->at[i - 1] = later;
    }
}

/* Goes by all the pairs, since one that failed has no transport on record. */
static bool has_only_sockets(const struct judge *judge)
{
    bool any = false;
    LIST_EACH (const struct pair_result, result, &judge->pairs) {
        if (!result->measurement)
            continue;
        if (!strings_contain(&result->measurement->transports, "NET/Socket"))
            return false;
        any = true;
    }
    return any;
}

/* "" unless NCCL's choice is just one. */
static const char *find_socket_interface(const struct node *node)
{
    const char *name = "";
    LIST_EACH (const struct interface, interface, &node->interfaces) {
        if (!nccl_picks_interface(node, interface))
            continue;
        if (*name)
            return "";
        name = interface->name;
    }
    return name;
}

const char *pair_rails_devices(const struct judge *judge, const struct pair_rails *rails,
                               size_t node)
{
    struct pool *pool = judge->pool;
    struct strings devices = {0};
    for (size_t i = 0; i < rails->results.count; i++) {
        const char *device = pair_result_device(judge->run, rails->results.at[i], node);
        const char *port = pair_result_port(judge->run, rails->results.at[i], node);
        if (*port && !str_equal(port, device))
            device = pool_printf(pool, "%s%s%s", device, *device ? " " : "", port);
        if (!*port && has_only_sockets(judge))
            device = find_socket_interface(&judge->run->nodes.at[node]);
        if (*device)
            strings_add(pool, &devices, words_clip(pool, device, NAME_COLUMNS));
    }
    return strings_join(pool, &devices, ", ");
}

static bool is_on_rail_of(const void *item, const void *other)
{
    const struct pair_result *a = item;
    const struct pair_result *b = other;
    return a->rail == b->rail;
}

/* Results are sorted by rail, so each rail's are leapt over by halving. */
static size_t count_rails(const struct pair_results *all)
{
    size_t count = 0;
    for (size_t first = 0; first < all->count; count++)
        first += sort_count_leading(&all->at[first], all->count - first, sizeof *all->at,
                                    is_on_rail_of, &all->at[first]);
    return count;
}

const char *pair_rails_say(const struct judge *judge, const struct pair_rails *rails, size_t node)
{
    enum { MOST_NUMBERS = 8 };
    struct pool *pool = judge->pool;
    const struct result_refs *list = &rails->results;
    if (!list->count || list->at[0]->rail < 0)
        return "";
    const size_t all = count_rails(&judge->pairs);
    if (list->count == 1 && node != NO_NODE && *pair_result_port(judge->run, list->at[0], node))
        return pool_printf(pool, " on rail %" PRId64 " (%s)", list->at[0]->rail,
                           pair_rails_devices(judge, rails, node));
    if (all == 1)
        return "";
    if (list->count == all || list->count > MOST_NUMBERS)
        return pool_printf(pool, " on %s%zu rails", list->count == all ? "all " : "", list->count);
    struct strings numbers = {0};
    for (size_t i = 0; i < list->count; i++)
        strings_add(pool, &numbers, pool_printf(pool, "%" PRId64, list->at[i]->rail));
    return pool_printf(pool, " on rail%s %s", numbers.count > 1 ? "s" : "",
                       strings_join(pool, &numbers, ", "));
}
