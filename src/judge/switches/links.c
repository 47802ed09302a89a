/* Links below the rate of their like, and switches with too few. A dump does not say what a link
 * could do, and many are rightly slower than others: those of storage, of older hosts, and of split
 * ports. */
#include "judge/switches/hosts.h"

#include "judge/roll.h"
#include "model/words.h"
#include "util/keyed.h"
#include "util/name_index.h"

#include <inttypes.h>

/* Nobody builds a link this many times slower than its like. */
enum { GRAVE_RATIO = 8 };
/* So many links at one lower rate, if they are also a tenth of their like, were bought so. */
enum { MANY_LINKS = 4, MANY_SHARE = 10 };
enum { PORTS_OF_A_GPU_HOST = 3, LIST_COLUMNS = 1200 };

/* The parts of a link's key. */
enum { BETWEEN_SWITCHES, LIKENESS, MBITS, SWITCH, PORT, ORDER };

static bool joins_switches(const struct map_link *link)
{
    return link->ends[0].place != MAP_NONE;
}

/* Links that should be equally fast agree in this. */
static const char *say_likeness(const struct judge *judge, const struct map_link *link)
{
    struct pool *pool = judge->pool;
    const struct fabric_map *map = switches_map(judge);
    const struct map_end *low = &link->ends[0];
    const struct map_end *high = &link->ends[1];
    if (joins_switches(link))
        return pool_printf(pool, "%s %s %zu %zu", low->device->model, high->device->model,
                           map->switches.at[low->place].level, map->switches.at[high->place].level);
    const struct map_host *host = fabric_map_host(map, low->host);
    const bool named = host && *low->device->host;
    return pool_printf(pool, "%s %s %d %s %s", low->device->model, high->device->model,
                       host && host->outlet_count >= PORTS_OF_A_GPU_HOST,
                       named ? switches_family(pool, low->host) : "",
                       named ? low->device->device : low->device->description);
}

static struct keyed_list list_links(const struct judge *judge)
{
    const struct fabric_map *map = switches_map(judge);
    struct name_index likenesses = {0};
    struct keyed_list links = {0};
    for (size_t i = 0; i < map->links.count; i++) {
        const struct map_link *link = &map->links.at[i];
        if (link->mbits && link->ends[1].place != MAP_NONE && !link->ends[0].device->aggregation)
            name_index_add(judge->pool, &likenesses, say_likeness(judge, link), i);
    }
    name_index_sort(&likenesses);
    LIST_EACH (const struct index_entry, entry, &likenesses) {
        const struct map_link *link = &map->links.at[entry->place];
        const struct map_end *end = &link->ends[!joins_switches(link)];
        keyed_add(
            judge->pool, &links,
            (struct keyed){{joins_switches(link),
                            (int64_t)name_index_find(&likenesses, entry->name)->place, link->mbits,
                            (int64_t)end->place, end->port, (int64_t)entry->place},
                           link});
    }
    keyed_sort(&links);
    return links;
}

static bool is_grave(const struct map_link *link, const struct map_link *usual)
{
    return (link->width == 1 && usual->width > 1) || link->mbits * GRAVE_RATIO <= usual->mbits;
}

/* The links at the commonest rate, or of two such the faster. */
static struct keyed_list find_usual(struct keyed_list like)
{
    struct keyed_list usual = {0};
    for (struct keyed_list same; (same = keyed_take(&like, MBITS + 1)).count;)
        usual = same.count >= usual.count ? same : usual;
    return usual;
}

static const char *say_end(const struct judge *judge, const struct map_end *end)
{
    struct pool *pool = judge->pool;
    const struct fabric_device *device = end->device;
    if (end->place != MAP_NONE)
        return pool_printf(pool, "%s port %" PRId64,
                           switches_map(judge)->switches.at[end->place].name, end->port);
    if (*end->host)
        return switches_port_label(pool, device->device, end->port);
    return pool_printf(pool, "%s %s port %" PRId64,
                       device->kind == FABRIC_ROUTER ? "router" : "adapter",
                       words_clip(pool, device->guid, NAME_COLUMNS), end->port);
}

struct inspection {
    struct judge *judge;
    bool *used;     /* by switch: the run's traffic may pass through it */
    size_t *counts; /* by switch: its links of the likeness in hand */
};

static void report(const struct inspection *in, const struct map_link *link,
                   struct keyed_list usual, bool by_design)
{
    struct judge *judge = in->judge;
    struct pool *pool = judge->pool;
    const struct map_end *low = &link->ends[0];
    const struct map_end *on_switch = &link->ends[!joins_switches(link)];
    const char *rate = map_link_rate(pool, link);
    const char *usual_rate = map_link_rate(pool, usual.at->item);
    const char *own = say_end(judge, low);
    struct draft draft = {.device = own, .expected = usual_rate};
    if (by_design && !is_grave(link, usual.at->item)) {
        /* Without the port, so that there is one note for many links. */
        draft.device = *low->host ? own : switches_map(judge)->switches.at[on_switch->place].name;
        draft.summary = pool_printf(pool, "%s: %s at %s where most have %s, perhaps by design",
                                    draft.device, *low->host ? "link" : "links", rate, usual_rate);
        draft.milder = true;
    } else {
        draft.summary = pool_printf(pool, "%s to %s runs at %s, and %s at %s", own,
                                    say_end(judge, &link->ends[1]), rate,
                                    words_count(pool, usual.count, "other link"), usual_rate);
        draft.observed =
            pool_printf(pool, "%s; the ends are %s \"%s\" and %s%s", draft.summary,
                        words_clip(pool, low->device->guid, NAME_COLUMNS),
                        words_clip(pool, low->device->description, NAME_COLUMNS),
                        words_clip(pool, link->ends[1].device->guid, NAME_COLUMNS),
                        link->disputed ? "; only one of them reports the lower rate" : "");
        draft.confidence = link->disputed ? CONFIDENCE_MEDIUM : CONFIDENCE_HIGH;
        draft.milder =
            !judge->run->imported && !*low->host && !(joins_switches(link) && in->used[low->place]);
    }
    switches_add(judge, low->host, draft);
}

/* A split port shows as two neighbouring ones, each of half the width. */
static bool is_split(const struct keyed_list *here, const struct keyed *entry,
                     const struct map_link *usual)
{
    const struct map_link *link = entry->item;
    const int64_t port = entry->key[PORT];
    const bool paired = port % 2 ? entry + 1 < here->at + here->count &&
                                       entry[1].key[PORT] > port && entry[1].key[PORT] - 1 == port
                                 : entry > here->at && entry[-1].key[PORT] < port &&
                                       entry[-1].key[PORT] + 1 == port;
    return paired && 2 * link->width == usual->width && 2 * link->mbits == usual->mbits;
}

static void inspect_like(const struct inspection *in, struct keyed_list like)
{
    const struct keyed_list usual = find_usual(like);
    struct keyed_list rest = like;
    if (!usual.at)
        return;
    LIST_EACH (const struct keyed, entry, &like)
        in->counts[entry->key[SWITCH]]++;
    for (struct keyed_list same; (same = keyed_take(&rest, MBITS + 1)).at != usual.at;) {
        const bool many = same.count >= MANY_LINKS && MANY_SHARE * same.count >= like.count;
        for (struct keyed_list here; (here = keyed_take(&same, SWITCH + 1)).count;) {
            LIST_EACH (const struct keyed, entry, &here) {
                const bool all = here.count > 1 && here.count == in->counts[entry->key[SWITCH]];
                report(in, entry->item, usual,
                       many || all || is_split(&here, entry, usual.at->item));
            }
        }
    }
    LIST_EACH (const struct keyed, entry, &like)
        in->counts[entry->key[SWITCH]] = 0;
}

/* A link with no like is set beside the commonest of its sort. */
static void inspect_sort(const struct inspection *in, struct keyed_list sort)
{
    struct keyed_list commonest = {0};
    struct keyed_list rest = sort;
    for (struct keyed_list same; (same = keyed_take(&rest, MBITS + 1)).count;)
        if (!commonest.at || same.count > commonest.count ||
            (same.count == commonest.count && same.at->key[MBITS] > commonest.at->key[MBITS]))
            commonest = same;
    for (struct keyed_list like; (like = keyed_take(&sort, LIKENESS + 1)).count;) {
        const struct keyed_list usual = find_usual(like);
        inspect_like(in, like);
        if (!commonest.at || !usual.at || usual.at->key[MBITS] >= commonest.at->key[MBITS])
            continue;
        LIST_EACH (const struct keyed, entry, &usual)
            if (like.count == 1 || ((const struct map_link *)entry->item)->width == 1)
                report(in, entry->item, commonest, true);
    }
}

void check_net_link_degraded(struct judge *judge)
{
    const struct fabric_map *map = switches_map(judge);
    if (!map->discovered)
        return;
    struct keyed_list links = list_links(judge);
    const struct inspection in = {judge, pool_array(judge->pool, map->switches.count, sizeof(bool)),
                                  pool_array(judge->pool, map->switches.count, sizeof(size_t))};
    if (!in.used || !in.counts)
        return;
    for (size_t i = 0; i < map->switches.count; i++)
        in.used[i] = map->switches.at[i].level > 1;
    LIST_EACH (const struct outlet, outlet, &map->outlets)
        in.used[outlet->leaf] |= judge_position(judge, outlet->host) != NO_NODE;
    if (links.count > 1)
        roll_pass(judge);
    else
        roll_skip_all(judge, "the dump gives the rates of too few links");
    for (struct keyed_list sort; (sort = keyed_take(&links, BETWEEN_SWITCHES + 1)).count;)
        inspect_sort(&in, sort);
}

/* Switches of one level, if most have the same number of uplinks. One with far fewer adapters may
 * rightly have fewer uplinks too. */
static void compare_uplinks(struct judge *judge, struct keyed_list level)
{
    struct pool *pool = judge->pool;
    struct keyed_list usual = {0};
    struct keyed_list rest = level;
    for (struct keyed_list same; (same = keyed_take(&rest, 2)).count;)
        usual = same.count >= usual.count ? same : usual;
    if (!usual.at || usual.count < 2 || 2 * usual.count < level.count)
        return;
    const struct map_switch *typical = usual.at[usual.count / 2].item;
    struct positions few = {0};
    struct strings counts = {0};
    roll_pass(judge);
    for (const struct keyed *entry = level.at; entry < usual.at; entry++) {
        const struct map_switch *own = entry->item;
        if (4 * own->adapters < 3 * typical->adapters)
            continue;
        positions_add(pool, &few, (size_t)(own - switches_map(judge)->switches.at));
        strings_add(pool, &counts, pool_printf(pool, "%s has %zu", own->name, own->uplinks));
    }
    if (few.count)
        switches_add(
            judge, "",
            (struct draft){
                .device = fabric_map_names(pool, switches_map(judge), &few, VALUE_COLUMNS),
                .summary = pool_printf(
                    pool, "%s%s, where most have %zu uplinks", counts.at[0],
                    few.count > 1 ? pool_printf(pool, " and %zu more have too few", few.count - 1)
                                  : "",
                    typical->uplinks),
                .observed = words_clip(pool, strings_join(pool, &counts, ", "), LIST_COLUMNS),
                .expected = words_count(pool, typical->uplinks, "uplink")});
}

void check_net_uplinks(struct judge *judge)
{
    const struct fabric_map *map = switches_map(judge);
    struct keyed_list all = {0};
    if (map->partial) {
        roll_skip_all(judge, "the dump is not whole");
        return;
    }
    LIST_EACH (const struct map_switch, own, &map->switches)
        if (own->uplinks)
            keyed_add(judge->pool, &all,
                      (struct keyed){{(int64_t)own->level, (int64_t)own->uplinks,
                                      (int64_t)own->adapters, (int64_t)all.count},
                                     own});
    keyed_sort(&all);
    for (struct keyed_list level; (level = keyed_take(&all, 1)).count;)
        compare_uplinks(judge, level);
}
