#include "model/fabric/slurm.h"

#include "model/fabric/parts.h"
#include "model/words.h"
#include "util/name_index.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static void add_flaw(struct pool *pool, struct slurm_tree *tree, const struct slurm_switch *own,
                     const char *what, bool fatal)
{
    const char *name = words_clip(pool, own->name, MAP_NAME_COLUMNS);
    struct slurm_flaw *flaw = LIST_PUSH(pool, &tree->flaws);
    if (flaw)
        *flaw = (struct slurm_flaw){own->line, name, pool_printf(pool, "switch %s %s", name, what),
                                    fatal};
}

static void read_line(struct pool *pool, const struct fabric *fabric,
                      const struct name_index *names, struct slurm_tree *tree, size_t place)
{
    const struct slurm_switch *own = &fabric->slurm_switches.at[place];
    const struct index_entry *first = name_index_find(names, own->name);
    struct strings unknown = {0};
    for (size_t i = 0; i < own->switches.count; i++) {
        const struct index_entry *child = name_index_find(names, own->switches.at[i]);
        if (child)
            positions_add(pool, &tree->children[place], child->place);
        else
            strings_add(pool, &unknown, own->switches.at[i]);
    }
    places_settle(&tree->children[place]);
    if (first && first->place != place)
        add_flaw(pool, tree, own,
                 pool_printf(pool, "is already defined on line %" PRId64,
                             fabric->slurm_switches.at[first->place].line),
                 true);
    if (unknown.count)
        add_flaw(pool, tree, own,
                 pool_printf(pool, "has a child that is not defined: %s%s",
                             words_clip(pool, unknown.at[0], MAP_NAME_COLUMNS),
                             unknown.count > 1
                                 ? pool_printf(pool, ", and %zu more", unknown.count - 1)
                                 : ""),
                 true);
    if (own->nodes.count && own->switches.count)
        add_flaw(pool, tree, own, "has both Nodes and Switches", true);
    if (!own->nodes.count && !own->switches.count)
        add_flaw(pool, tree, own, "has neither Nodes nor Switches, which older Slurm refuses",
                 false);
    if (strlen(own->name) > LONGEST_NAME)
        add_flaw(pool, tree, own, "has a name of over 64 characters, which newer Slurm refuses",
                 false);
}

/* From the leaves up. What is never reached lies on a circle, or above one. */
static void find_levels(struct pool *pool, const struct fabric *fabric, struct slurm_tree *tree)
{
    const size_t count = fabric->slurm_switches.count;
    struct positions *parents = pool_array(pool, count, sizeof *parents);
    size_t *waiting = pool_array(pool, count, sizeof *waiting);
    struct positions queue = {0};
    if (!parents || !waiting)
        return;
    for (size_t i = 0; i < count; i++) {
        tree->levels[i] = 1;
        waiting[i] = tree->children[i].count;
        LIST_EACH (const size_t, child, &tree->children[i])
            positions_add(pool, &parents[*child], i);
        if (!waiting[i])
            positions_add(pool, &queue, i);
    }
    for (size_t next = 0; next < queue.count; next++) {
        const size_t own = queue.at[next];
        LIST_EACH (const size_t, parent, &parents[own]) {
            tree->levels[*parent] = MAX_OF(tree->levels[*parent], tree->levels[own] + 1);
            if (!--waiting[*parent])
                positions_add(pool, &queue, *parent);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (waiting[i]) {
            add_flaw(pool, tree, &fabric->slurm_switches.at[i],
                     "has children that lead round in a circle", true);
            return;
        }
    }
}

struct slurm_tree slurm_tree_make(struct pool *pool, const struct fabric *fabric)
{
    const size_t count = fabric->slurm_switches.count;
    struct slurm_tree tree = {.children = pool_array(pool, count, sizeof *tree.children),
                              .levels = pool_array(pool, count, sizeof *tree.levels)};
    struct name_index names = {0};
    if (!tree.children || !tree.levels)
        return (struct slurm_tree){0};
    for (size_t i = 0; i < count; i++)
        name_index_add(pool, &names, fabric->slurm_switches.at[i].name, i);
    name_index_sort(&names);
    for (size_t i = 0; i < count; i++)
        read_line(pool, fabric, &names, &tree, i);
    find_levels(pool, fabric, &tree);
    return tree;
}
