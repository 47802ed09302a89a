#include "model/fabric/map.h"

#include "model/fabric/parts.h"
#include "model/fabric/slurm.h"
#include "model/words.h"
#include "util/hostlist.h"
#include "util/name_index.h"
#include "util/str.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static int compare_places(const void *left, const void *right)
{
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    return (a > b) - (a < b);
}

void places_settle(struct positions *places)
{
    if (!places->count)
        return;
    qsort(places->at, places->count, sizeof *places->at, compare_places);
    size_t kept = 1;
    for (size_t i = 1; i < places->count; i++)
        if (places->at[i] != places->at[kept - 1])
            places->at[kept++] = places->at[i];
    places->count = kept;
}

/* A port's guid as a device's is spelled. */
static const char *guid_of(struct pool *pool, const struct port *port)
{
    char guid[sizeof "0x0123456789abcdef"] = "0x";
    size_t length = 2;
    const char *at = port->guid + (str_starts_with(port->guid, "0x") ? 2 : 0);
    for (; *at && length + 1 < sizeof guid; at++)
        if (*at != ':')
            guid[length++] = (char)tolower((unsigned char)*at);
    return pool_string(pool, guid);
}

static void read_slurm(struct pool *pool, const struct fabric *fabric, struct fabric_map *map)
{
    const struct slurm_tree tree = slurm_tree_make(pool, fabric);
    const size_t count = fabric->slurm_switches.count;
    map->switches.at = pool_array(pool, count, sizeof *map->switches.at);
    if (pool->failed)
        return;
    map->switches.count = count;
    for (size_t i = 0; i < count; i++) {
        const struct slurm_switch *line = &fabric->slurm_switches.at[i];
        struct map_switch *own = &map->switches.at[i];
        own->name = words_clip(pool, line->name, MAP_NAME_COLUMNS);
        own->level = MIN_OF(tree.levels[i], MAP_TOP_LEVEL);
        own->adapters = line->nodes.count;
        LIST_EACH (const size_t, child, &tree.children[i]) {
            positions_add(pool, &own->neighbours, *child);
            positions_add(pool, &map->switches.at[*child].neighbours, i);
        }
        for (size_t n = 0; n < line->nodes.count; n++) {
            struct outlet *outlet = *line->nodes.at[n] ? LIST_PUSH(pool, &map->outlets) : NULL;
            if (outlet)
                *outlet = (struct outlet){line->nodes.at[n], "", "", UNKNOWN, i, UNKNOWN};
        }
    }
    LIST_EACH (struct map_switch, own, &map->switches)
        places_settle(&own->neighbours);
}

/* The run knows its nodes better: by their adapters' guids, and perhaps with a domain. */
static void adopt_run_names(struct pool *pool, const struct run *run, struct fabric_map *map)
{
    struct name_index names = {0};
    struct name_index guids = {0};
    for (size_t i = 0; i < run->nodes.count; i++) {
        name_index_add(pool, &names, hostlist_short_name(pool, run->nodes.at[i].name), i);
        LIST_EACH (const struct port, port, &run->nodes.at[i].ports)
            if (*port->guid && port->port <= 1)
                name_index_add(pool, &guids, guid_of(pool, port), i);
    }
    name_index_sort(&names);
    name_index_sort(&guids);
    size_t kept = 0;
    LIST_EACH (struct outlet, outlet, &map->outlets) {
        const struct index_entry *node =
            name_index_find_sole(&names, hostlist_short_name(pool, outlet->host));
        node = node ? node : name_index_find_sole(&guids, outlet->guid);
        outlet->host = node ? run->nodes.at[node->place].name : outlet->host;
        if (*outlet->host)
            map->outlets.at[kept++] = *outlet;
    }
    map->outlets.count = kept;
    LIST_EACH (struct map_link, link, &map->links) {
        struct map_end *end = &link->ends[0];
        const struct index_entry *node =
            name_index_find_sole(&names, hostlist_short_name(pool, end->host));
        node = node ? node : name_index_find_sole(&guids, end->device->guid);
        end->host = node ? run->nodes.at[node->place].name : end->host;
    }
}

static int compare_outlets(const void *left, const void *right)
{
    const struct outlet *a = left;
    const struct outlet *b = right;
    int order = str_compare_natural(a->host, b->host);
    order = order ? order : str_compare_natural(a->device, b->device);
    order = order ? order : (a->port > b->port) - (a->port < b->port);
    order = order ? order : (a->leaf > b->leaf) - (a->leaf < b->leaf);
    return order ? order : (a->leaf_port > b->leaf_port) - (a->leaf_port < b->leaf_port);
}

static void find_hosts(struct pool *pool, struct fabric_map *map)
{
    if (map->outlets.count)
        qsort(map->outlets.at, map->outlets.count, sizeof *map->outlets.at, compare_outlets);
    struct map_host *host = NULL;
    LIST_EACH (const struct outlet, outlet, &map->outlets) {
        if (!host || !str_equal(host->name, outlet->host)) {
            host = LIST_PUSH(pool, &map->hosts);
            if (!host)
                return;
            *host = (struct map_host){.name = outlet->host, .outlets = outlet};
        }
        host->outlet_count++;
    }
}

struct fabric_map fabric_map_make(struct pool *pool, const struct run *run)
{
    struct fabric_map map = {.discovered = run->fabric.devices.count > 0};
    if (!fabric_is_given(&run->fabric))
        return map;
    if (map.discovered)
        fabric_map_read_devices(pool, run, &map);
    else
        read_slurm(pool, &run->fabric, &map);
    struct pool scratch = {0};
    adopt_run_names(&scratch, run, &map);
    pool->failed |= scratch.failed;
    pool_release(&scratch);
    find_hosts(pool, &map);
    if (!pool->failed)
        fabric_map_find_groups(pool, &map);
    return pool->failed ? (struct fabric_map){0} : map;
}

static int compare_name_with_host(const void *name, const void *host)
{
    return str_compare_natural(name, ((const struct map_host *)host)->name);
}

const struct map_host *fabric_map_host(const struct fabric_map *map, const char *name)
{
    if (!map->hosts.count)
        return NULL;
    return bsearch(name, map->hosts.at, map->hosts.count, sizeof *map->hosts.at,
                   compare_name_with_host);
}

size_t fabric_map_leaf(struct pool *pool, const struct fabric_map *map, const char *host,
                       const struct port *port)
{
    const struct map_host *found = fabric_map_host(map, host);
    if (!found || (map->discovered && !port))
        return MAP_NONE;
    if (!map->discovered)
        return found->outlet_count == 1 ? found->outlets->leaf : MAP_NONE;
    const char *guid = guid_of(pool, port);
    size_t by_name = MAP_NONE;
    for (size_t i = 0; i < found->outlet_count; i++) {
        const struct outlet *outlet = &found->outlets[i];
        if (outlet->port == port->port && str_equal(outlet->guid, guid))
            return outlet->leaf;
        if (outlet->port == port->port && str_equal(outlet->device, port->device))
            by_name = outlet->leaf;
    }
    return by_name;
}

const char *map_link_rate(struct pool *pool, const struct map_link *link)
{
    return link->mbits ? pool_printf(pool, "%" PRId64 "x%s", link->width, link->speed)
                       : "an unknown rate";
}

const char *fabric_map_names(struct pool *pool, const struct fabric_map *map,
                             const struct positions *switches, size_t columns)
{
    struct strings names = {0};
    LIST_EACH (const size_t, place, switches)
        strings_add(pool, &names, map->switches.at[*place].name);
    return words_clip(pool, hostlist_fold(pool, &names), columns);
}
