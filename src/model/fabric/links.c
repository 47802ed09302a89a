/* From the devices' lists of ports to switches, and links that are each there once. */
#include "model/fabric/parts.h"

#include "model/words.h"
#include "util/keyed.h"
#include "util/name_index.h"
#include "util/str.h"

#include <stdlib.h>
#include <string.h>

struct named_switch {
    const char *name;
    const struct fabric_device *device;
};

/* A managed switch calls itself "MF0;name:model/U1", or in a chassis "MF0;name:model/L01/U1". */
static const char *name_of(struct pool *pool, const struct fabric_device *device)
{
    const char *text = device->description;
    const char *colon = strrchr(text, ':');
    if (str_starts_with(text, "MF0;") && colon && colon > text + strlen("MF0;")) {
        const char *unit = colon + strcspn(colon, "/");
        text += strlen("MF0;");
        text = pool_printf(pool, "%s%s", pool_substring(pool, text, (size_t)(colon - text)),
                           str_equal(unit, "/U1") ? "" : unit);
    }
    return words_clip(pool, *text ? text : device->guid, MAP_NAME_COLUMNS);
}

static int compare_switches(const void *left, const void *right)
{
    const struct named_switch *a = left;
    const struct named_switch *b = right;
    const int order = str_compare_natural(a->name, b->name);
    return order ? order : (a->device > b->device) - (a->device < b->device);
}

/* Gives each device's place among the switches. Unmanaged ones all have one description. */
static size_t *add_switches(struct pool *pool, const struct fabric *fabric, struct fabric_map *map)
{
    size_t *places = pool_array(pool, fabric->devices.count, sizeof *places);
    LIST(struct named_switch) all = {0};
    for (size_t i = 0; places && i < fabric->devices.count; i++) {
        const struct fabric_device *device = &fabric->devices.at[i];
        struct named_switch *slot = device->kind == FABRIC_SWITCH ? LIST_PUSH(pool, &all) : NULL;
        places[i] = MAP_NONE;
        if (slot)
            *slot = (struct named_switch){name_of(pool, device), device};
    }
    if (all.count)
        qsort(all.at, all.count, sizeof *all.at, compare_switches);
    for (size_t i = 0; i < all.count; i++) {
        const struct named_switch *own = &all.at[i];
        const bool shared = (i && str_equal(own[-1].name, own->name)) ||
                            (i + 1 < all.count && str_equal(own[1].name, own->name));
        struct map_switch *added = LIST_PUSH(pool, &map->switches);
        if (!added)
            return NULL;
        added->name = shared ? words_clip(pool, own->device->guid, MAP_NAME_COLUMNS) : own->name;
        places[own->device - fabric->devices.at] = i;
    }
    return places;
}

/* Keyed by both ends, the same from either. */
static struct keyed_list list_ports(struct pool *pool, const struct fabric *fabric)
{
    struct name_index guids = {0};
    struct keyed_list ports = {0};
    for (size_t i = 0; i < fabric->devices.count; i++)
        name_index_add(pool, &guids, fabric->devices.at[i].guid, i);
    name_index_sort(&guids);
    for (size_t i = 0; i < fabric->devices.count; i++) {
        LIST_EACH (const struct fabric_port, port, &fabric->devices.at[i].ports) {
            const struct index_entry *peer =
                *port->peer ? name_index_find(&guids, port->peer) : NULL;
            if (!peer)
                continue;
            const int64_t own = (int64_t)i;
            const int64_t other = (int64_t)peer->place;
            const int64_t order = (int64_t)ports.count;
            if (own < other || (own == other && port->port < port->peer_port))
                keyed_add(pool, &ports,
                          (struct keyed){{own, port->port, other, port->peer_port, order}, port});
            else
                keyed_add(pool, &ports,
                          (struct keyed){{other, port->peer_port, own, port->port, order}, port});
        }
    }
    keyed_sort(&ports);
    return ports;
}

static struct map_link make_link(const struct fabric *fabric, const size_t *places,
                                 struct keyed_list reports)
{
    struct map_link link = {.speed = ""};
    for (size_t end = 0; end < 2; end++) {
        const size_t at = (size_t)reports.at->key[2 * end];
        const struct fabric_device *device = &fabric->devices.at[at];
        link.ends[end] =
            (struct map_end){device, reports.at->key[2 * end + 1], places[at], device->host};
    }
    LIST_EACH (const struct keyed, report, &reports) {
        const struct fabric_port *port = report->item;
        const int64_t mbits = fabric_link_mbits(port->width, port->speed);
        link.disputed |= mbits && link.mbits && mbits != link.mbits;
        if (mbits && (!link.mbits || mbits < link.mbits)) {
            link.width = port->width;
            link.speed = port->speed;
            link.mbits = mbits;
        }
    }
    return link;
}

static void turn_round(struct map_link *link)
{
    const struct map_end first = link->ends[0];
    link->ends[0] = link->ends[1];
    link->ends[1] = first;
}

static void connect(struct pool *pool, struct fabric_map *map, struct map_link *link)
{
    if (link->ends[1].place == MAP_NONE)
        turn_round(link);
    const struct map_end *low = &link->ends[0];
    const struct map_end *high = &link->ends[1];
    if (high->place == MAP_NONE || low->place == high->place)
        return;
    struct map_switch *above = &map->switches.at[high->place];
    if (low->place != MAP_NONE) {
        positions_add(pool, &above->neighbours, low->place);
        positions_add(pool, &map->switches.at[low->place].neighbours, high->place);
    } else if (low->device->kind == FABRIC_CA && !low->device->aggregation) {
        struct outlet *outlet = LIST_PUSH(pool, &map->outlets);
        above->adapters++;
        above->down_mbits += link->mbits;
        if (outlet)
            *outlet = (struct outlet){low->host, low->device->device, low->device->guid,
                                      low->port, high->place,         high->port};
    }
}

static void count_uplink(struct fabric_map *map, struct map_link *link)
{
    struct map_switch *all = map->switches.at;
    if (link->ends[0].place == MAP_NONE)
        return;
    if (all[link->ends[0].place].level > all[link->ends[1].place].level)
        turn_round(link);
    struct map_switch *low = &all[link->ends[0].place];
    struct map_switch *high = &all[link->ends[1].place];
    if (low->level < high->level) {
        low->uplinks++;
        low->up_mbits += link->mbits;
        high->down_mbits += link->mbits;
    }
}

void fabric_map_read_devices(struct pool *pool, const struct run *run, struct fabric_map *map)
{
    enum { LINK_PARTS = 4 };
    const size_t *places = add_switches(pool, &run->fabric, map);
    struct pool scratch = {0};
    struct keyed_list ports = list_ports(&scratch, &run->fabric);
    for (struct keyed_list reports; places && (reports = keyed_take(&ports, LINK_PARTS)).count;) {
        struct map_link *link = LIST_PUSH(pool, &map->links);
        if (!link)
            break;
        map->partial |= reports.count < 2;
        *link = make_link(&run->fabric, places, reports);
        connect(pool, map, link);
    }
    pool->failed |= scratch.failed;
    pool_release(&scratch);
    LIST_EACH (struct map_switch, own, &map->switches)
        places_settle(&own->neighbours);
    fabric_map_find_levels(pool, map);
    LIST_EACH (struct map_link, link, &map->links)
        count_uplink(map, link);
}
