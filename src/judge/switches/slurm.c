/* A topology.conf, in itself and beside the fabric. Switches are matched by their nodes, since a
 * site names them as it likes. */
#include "judge/switches/hosts.h"

#include "judge/roll.h"
#include "model/fabric/slurm.h"
#include "model/words.h"
#include "util/hostlist.h"
#include "util/keyed.h"
#include "util/name_index.h"

#include <inttypes.h>

enum { MOST_FLAWS = 100 };

void check_net_topology_invalid(struct judge *judge)
{
    if (!judge->run->fabric.slurm_switches.count)
        return;
    const struct slurm_tree tree = slurm_tree_make(judge->pool, &judge->run->fabric);
    size_t told[2] = {0};
    roll_pass(judge);
    LIST_EACH (const struct slurm_flaw, flaw, &tree.flaws)
        if (told[flaw->fatal]++ < MOST_FLAWS)
            switches_add(judge, "",
                         (struct draft){.device = flaw->name,
                                        .summary = pool_printf(judge->pool,
                                                               "topology.conf line %" PRId64 ": %s",
                                                               flaw->line, flaw->text),
                                        .expected = "each switch once, with nodes or with other "
                                                    "switches below it",
                                        .milder = !flaw->fatal});
}

struct comparison {
    struct judge *judge;
    const struct fabric_map *map;
    struct name_index hosts; /* of the map, without domains */
    bool *listed;            /* for each of those: the topology.conf has it */
    size_t *listed_in_group;
    struct name_index families; /* of the topology.conf's nodes */
};

static const struct map_host *find_host(const struct comparison *c, const char *name)
{
    const struct index_entry *entry =
        name_index_find(&c->hosts, hostlist_short_name(c->judge->pool, name));
    return entry ? &c->map->hosts.at[entry->place] : NULL;
}

static const char *say_leaves(const struct comparison *c, const struct map_host *host)
{
    return fabric_map_names(c->judge->pool, c->map, &c->map->groups.at[host->group].leaves,
                            HOSTS_COLUMNS);
}

/* A leaf of the file belongs to the group that most of its nodes are in. Whole further groups only
 * make it coarse, but a part of one has been put in the wrong place. */
static void compare_leaf(const struct comparison *c, const struct slurm_switch *leaf)
{
    struct pool *pool = c->judge->pool;
    const char *name = words_clip(pool, leaf->name, NAME_COLUMNS);
    struct keyed_list members = {0};
    for (size_t i = 0; i < leaf->nodes.count; i++) {
        const struct map_host *host = find_host(c, leaf->nodes.at[i]);
        if (host)
            keyed_add(pool, &members, (struct keyed){{(int64_t)host->group, (int64_t)i}, host});
        else if (!c->map->partial)
            switches_add(c->judge, leaf->nodes.at[i],
                         (struct draft){.summary = "in topology.conf, but no adapter in the fabric "
                                                   "goes by that name",
                                        .milder = true});
    }
    keyed_sort(&members);
    struct keyed_list most = {0};
    struct keyed_list rest = members;
    for (struct keyed_list group; (group = keyed_take(&rest, 1)).count;)
        most = group.count > most.count ? group : most;
    for (struct keyed_list group; (group = keyed_take(&members, 1)).count;) {
        if (group.at == most.at || !most.at)
            continue;
        const bool whole = group.count >= c->listed_in_group[group.at->key[0]];
        const char *theirs = say_leaves(c, most.at->item);
        const char *summary = pool_printf(
            pool, "cabled to %s, but topology.conf has %s under %s with nodes of %s",
            say_leaves(c, group.at->item), group.count > 1 ? "them" : "it", name, theirs);
        LIST_EACH (const struct keyed, member, &group)
            switches_add(c->judge, ((const struct map_host *)member->item)->name,
                         (struct draft){.summary = summary,
                                        .expected = "nodes of one leaf share their switches",
                                        .milder = whole && group.count > 1});
    }
}

/* Returns how many hosts both have. */
static size_t mark_listed(struct comparison *c)
{
    struct pool *pool = c->judge->pool;
    size_t count = 0;
    LIST_EACH (const struct slurm_switch, leaf, &c->judge->run->fabric.slurm_switches) {
        for (size_t i = 0; i < leaf->nodes.count; i++) {
            const struct map_host *host = find_host(c, leaf->nodes.at[i]);
            if (!host || c->listed[host - c->map->hosts.at])
                continue;
            c->listed[host - c->map->hosts.at] = true;
            c->listed_in_group[host->group]++;
            name_index_add(pool, &c->families, switches_family(pool, host->name), count++);
        }
    }
    name_index_sort(&c->families);
    return count;
}

void check_net_topology_mismatch(struct judge *judge)
{
    struct pool *pool = judge->pool;
    const struct fabric_map *map = switches_map(judge);
    if (!map->discovered || !judge->run->fabric.slurm_switches.count)
        return;
    struct comparison c = {.judge = judge,
                           .map = map,
                           .listed = pool_array(pool, map->hosts.count, sizeof(bool)),
                           .listed_in_group = pool_array(pool, map->groups.count, sizeof(size_t))};
    if (!c.listed || !c.listed_in_group)
        return;
    for (size_t i = 0; i < map->hosts.count; i++)
        name_index_add(pool, &c.hosts, hostlist_short_name(pool, map->hosts.at[i].name), i);
    name_index_sort(&c.hosts);
    if (!mark_listed(&c)) {
        static const char reason[] = "topology.conf and the fabric have no host name in common, so "
                                     "they were not compared";
        roll_skip_all(judge, reason);
        switches_add(judge, "", (struct draft){.summary = reason, .milder = true});
        return;
    }
    roll_pass(judge);
    LIST_EACH (const struct slurm_switch, leaf, &judge->run->fabric.slurm_switches)
        compare_leaf(&c, leaf);
    /* Login, storage and management hosts are rightly left out, and have other names. */
    LIST_EACH (const struct map_host, host, &map->hosts)
        if (!c.listed[host - map->hosts.at])
            switches_add(judge, host->name,
                         (struct draft){.summary = "in the fabric, but not in topology.conf",
                                        .expected = "every compute node on a leaf",
                                        .milder = !name_index_find(
                                            &c.families, switches_family(pool, host->name))});
}
