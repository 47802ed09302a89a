/* In a rail-optimised fabric, a leaf switch takes the same adapter of each of its hosts. Hosts are
 * compared only with those whose adapters have the same names. */
#include "judge/switches/hosts.h"

#include "judge/roll.h"
#include "util/keyed.h"
#include "util/name_index.h"

#include <inttypes.h>

/* A port is astray on a leaf that has so many times more of another. */
enum { OUTNUMBERED = 3 };
/* With more than one port in so many astray, the fabric was not cabled by rails. */
enum { PORTS_PER_STRAY = 4 };

/* The parts of a port's key. Its rail is its place among its host's ports. */
enum { KIT, LEAF, RAIL, HOST };

static const char *label_of(struct pool *pool, const struct outlet *outlet)
{
    return switches_port_label(pool, outlet->device, outlet->port);
}

/* NULL for a host that cannot have rails. */
static const char *say_kit(struct pool *pool, const struct map_host *host)
{
    struct strings labels = {0};
    for (size_t i = 0; i < host->outlet_count; i++) {
        if (!*host->outlets[i].device)
            return NULL;
        strings_add(pool, &labels, label_of(pool, &host->outlets[i]));
    }
    return labels.count > 1 ? strings_join(pool, &labels, " ") : NULL;
}

static struct keyed_list list_ports(struct pool *pool, const struct fabric_map *map)
{
    struct name_index kits = {0};
    struct keyed_list ports = {0};
    for (size_t i = 0; i < map->hosts.count; i++) {
        const char *kit = say_kit(pool, &map->hosts.at[i]);
        if (kit)
            name_index_add(pool, &kits, kit, i);
    }
    name_index_sort(&kits);
    LIST_EACH (const struct index_entry, entry, &kits) {
        const struct map_host *host = &map->hosts.at[entry->place];
        const int64_t kit = (int64_t)name_index_find(&kits, entry->name)->place;
        for (size_t rail = 0; rail < host->outlet_count; rail++)
            keyed_add(pool, &ports,
                      (struct keyed){{kit, (int64_t)host->outlets[rail].leaf, (int64_t)rail,
                                      (int64_t)entry->place},
                                     &host->outlets[rail]});
    }
    keyed_sort(&ports);
    return ports;
}

struct stray {
    const struct keyed *port;
    struct keyed_list others; /* the commonest ports of its leaf */
};

static void report(struct judge *judge, const struct stray *stray, const struct keyed_list *homes)
{
    struct pool *pool = judge->pool;
    const struct fabric_map *map = switches_map(judge);
    const struct outlet *outlet = stray->port->item;
    const char *label = label_of(pool, outlet);
    const struct positions *leaves =
        &map->groups.at[map->hosts.at[stray->port->key[HOST]].group].leaves;
    struct positions right = {0};
    LIST_EACH (const size_t, leaf, leaves)
        if (homes[*leaf].count && homes[*leaf].at->key[KIT] == stray->port->key[KIT] &&
            homes[*leaf].at->key[RAIL] == stray->port->key[RAIL])
            positions_add(pool, &right, *leaf);
    switches_add(
        judge, outlet->host,
        (struct draft){
            .device = label,
            .summary = pool_printf(pool, "%s is on %s port %" PRId64 ", where %zu hosts have %s",
                                   label, map->switches.at[outlet->leaf].name, outlet->leaf_port,
                                   stray->others.count, label_of(pool, stray->others.at->item)),
            .expected = pool_printf(pool, "%s on %s", label,
                                    right.count ? fabric_map_names(pool, map, &right, HOSTS_COLUMNS)
                                                : "a leaf of its own rail")});
}

/* homes gets the commonest ports of each leaf that the kit is on. */
static void inspect_kit(struct judge *judge, struct keyed_list kit, struct keyed_list *homes)
{
    LIST(struct stray) strays = {0};
    size_t compared = 0;
    for (struct keyed_list leaf; (leaf = keyed_take(&kit, LEAF + 1)).count;) {
        struct keyed_list most = {0};
        struct keyed_list rest = leaf;
        for (struct keyed_list rail; (rail = keyed_take(&rest, RAIL + 1)).count;)
            most = rail.count > most.count ? rail : most;
        homes[leaf.at->key[LEAF]] = most;
        compared += most.count >= OUTNUMBERED ? leaf.count : 0;
        for (struct keyed_list rail; (rail = keyed_take(&leaf, RAIL + 1)).count;) {
            for (size_t i = 0; OUTNUMBERED * rail.count <= most.count && i < rail.count; i++) {
                struct stray *stray = LIST_PUSH(judge->pool, &strays);
                if (stray)
                    *stray = (struct stray){&rail.at[i], most};
            }
        }
    }
    if (!compared || PORTS_PER_STRAY * strays.count > compared)
        return;
    roll_pass(judge);
    LIST_EACH (const struct stray, stray, &strays)
        report(judge, stray, homes);
}

void check_net_miscabled(struct judge *judge)
{
    const struct fabric_map *map = switches_map(judge);
    if (!map->discovered)
        return;
    struct keyed_list ports = list_ports(judge->pool, map);
    struct keyed_list *homes = pool_array(judge->pool, map->switches.count, sizeof *homes);
    for (struct keyed_list kit; homes && (kit = keyed_take(&ports, KIT + 1)).count;)
        inspect_kit(judge, kit, homes);
}
