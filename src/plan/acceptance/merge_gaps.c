/* What a merged run does not cover. */
#include "plan/acceptance/merge_parts.h"

#include "judge/check.h"
#include "util/str.h"

/* The reasons that start with this are worked out anew at each merge. */
#define APART "tested in separate runs, so "
#define NO_RESULT "the merge left no result of this stage"

void merge_add_gap(struct run *run, enum stage_name stage, const struct strings *nodes,
                   const char *reason, bool incomplete)
{
    struct gap *gap = nodes->count ? LIST_PUSH(&run->pool, &run->gaps) : NULL;
    if (gap)
        schema_copy(&run->pool, &gap_schema, gap, &(struct gap){stage, *nodes, reason, incomplete});
}

/* Returns whether anything is left of it. */
static bool revise(const struct merging *merging, struct gap *gap)
{
    if (str_starts_with(gap->reason, APART))
        return false;
    if (merge_is_open_fault(gap))
        return !merge_tests_fault(merging, gap);
    const size_t before = gap->nodes.count;
    gap->nodes.count = 0;
    for (size_t i = 0; i < before; i++)
        if (!run_find_node(merging->later, gap->nodes.at[i]))
            gap->nodes.at[gap->nodes.count++] = gap->nodes.at[i];
    return gap->nodes.count || !before;
}

void merge_revise_gaps(const struct merging *merging)
{
    struct run *run = merging->run;
    size_t kept = 0;
    LIST_EACH (struct gap, gap, &run->gaps)
        if (revise(merging, gap))
            run->gaps.at[kept++] = *gap;
    run->gaps.count = kept;
}

static void mark(const struct run *run, const char *name, bool *covered)
{
    const struct node *node = run_find_node(run, name);
    if (node)
        covered[node - run->nodes.at] = true;
}

static bool stage_applies(enum stage_name stage, const struct node *node)
{
    return stage >= STAGE_PAIRS || node->gpus.count > (stage == STAGE_INTRA ? 1 : 0);
}

static bool is_sitting_out(const struct gap *gap)
{
    for (size_t i = 0; i < check_count; i++)
        if (checks[i].sits_out && str_equal(gap->reason, checks[i].sits_out))
            return true;
    return false;
}

/* A node that a gap names has its reason already. */
static void note_missing(const struct merging *merging, enum stage_name stage)
{
    struct run *run = merging->run;
    struct strings missing = {0};
    bool *covered = pool_array(merging->pool, run->nodes.count, sizeof *covered);
    if (!covered)
        return;
    LIST_EACH (const struct measurement, m, &run->measurements)
        for (size_t i = 0; m->stage == stage && !m->survey && i < m->nodes.count; i++)
            if (!merged_outdates(run, m, m->nodes.at[i]))
                mark(run, m->nodes.at[i], covered);
    LIST_EACH (const struct gap, gap, &run->gaps) {
        const bool tells = gap->stage == stage && (gap->incomplete || is_sitting_out(gap));
        for (size_t i = 0; tells && i < gap->nodes.count; i++)
            mark(run, gap->nodes.at[i], covered);
    }
    for (size_t i = 0; i < run->nodes.count; i++)
        if (!covered[i] && stage_applies(stage, &run->nodes.at[i]))
            strings_add(merging->pool, &missing, run->nodes.at[i].name);
    merge_add_gap(run, stage, &missing, NO_RESULT, true);
}

static size_t count_pairs(size_t nodes)
{
    return nodes ? nodes * (nodes - 1) / 2 : 0;
}

static void note_apart(const struct merging *merging, enum stage_name stage)
{
    struct pool *pool = merging->pool;
    struct run *run = merging->run;
    const size_t nodes = run->nodes.count;
    struct strings merged = {0};
    size_t *sizes = pool_array(pool, run->merges.count + 1, sizeof *sizes);
    if (!sizes)
        return;
    LIST_EACH (const struct node, node, &run->nodes) {
        const size_t origin = merged_origin_of_node(run, node->name);
        sizes[origin]++;
        if (origin)
            strings_add(pool, &merged, node->name);
    }
    size_t apart = count_pairs(nodes);
    for (size_t origin = 0; origin <= run->merges.count; origin++)
        apart -= count_pairs(sizes[origin]);
    if (!apart)
        return;
    merge_add_gap(
        run, stage, &merged,
        stage == STAGE_PAIRS
            ? pool_printf(pool, APART "%zu of the %zu pairs of nodes have no result together",
                          apart, count_pairs(nodes))
            : pool_printf(pool,
                          APART "no sweep, alltoall or contract has run on all %zu nodes as "
                                "they are now",
                          nodes),
        false);
}

void merge_add_gaps(const struct merging *merging)
{
    LIST_EACH (const struct stage, stage, &merging->run->stages) {
        if (stage->name == STAGE_INVENTORY || stage->status == STAGE_SKIPPED)
            continue;
        note_missing(merging, stage->name);
        if (stage->name >= STAGE_PAIRS)
            note_apart(merging, stage->name);
    }
}
