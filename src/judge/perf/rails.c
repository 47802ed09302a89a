/* The speed between nodes on each rail, against what the ports should give. */
#include "judge/perf/ledger.h"

#include "util/str.h"

#include <math.h>

#define SLOWEST_SPINE 0.2
#define LEFT_TO_PEERS "other pairs reach the expected speed, so slower ones are compared with those"

static double best_gbs(const struct pair_result *result)
{
    return fmax(result->first_gbs, result->retest_gbs);
}

static struct estimate estimate_pair(const struct ledger *ledger, const struct pair_result *result)
{
    const struct measurement *m = result->measurement;
    const struct run *run = ledger->judge->run;
    const bool turned =
        m->nodes.count == 2 && !str_equal(m->nodes.at[0], run->nodes.at[result->ends[0]].name);
    struct estimate ends[2];
    for (size_t i = 0; i < 2; i++) {
        const struct workload workload = ledger_workload(ledger, m, i ^ turned, result->ends[i]);
        const char *hindrance = ledger_hindrance(ledger, result->ends[i]);
        ends[i] =
            hindrance ? (struct estimate){.unknown = hindrance} : estimate_of_workload(&workload);
    }
    return estimate_slower(ends[0], ends[1]);
}

static struct ledger_item item_of(const struct ledger *ledger, const struct pair_result *result,
                                  size_t node)
{
    const struct run *run = ledger->judge->run;
    const char *port = pair_result_port(run, result, node);
    struct ledger_item item = {.node = node,
                               .devices = {*port ? port : pair_result_device(run, result, node)},
                               .measurement = result->measurement,
                               .gbs = best_gbs(result),
                               .estimate = estimate_pair(ledger, result)};
    ledger_weigh(ledger, &item);
    /* A pair is as slow as its slower end. */
    for (size_t i = 0; i < 2; i++)
        ledger_excuse_if_told(ledger, &item, result->ends[i]);
    return item;
}

static bool is_slower_than_other_rails(const struct judge *judge, int64_t rail)
{
    LIST_EACH (const struct slow_rail, slow, &judge->network.slow_rails)
        if (slow->result->rail == rail && !slow->by_rate)
            return true;
    return false;
}

/* The results of one rail, and each node's best among them. */
struct rail_view {
    const struct pair_result **best; /* by node */
    struct positions nodes;
    size_t results;
    size_t near;    /* those likely to have stayed off the spine */
    bool *had_near; /* by node: one of its own was */
    struct ledger_item *items;
};

static void note_result(struct pool *pool, struct rail_view *view, const struct pair_result *result)
{
    view->results++;
    view->near += pair_result_is_near(result);
    for (size_t i = 0; i < 2; i++) {
        const struct pair_result **best = &view->best[result->ends[i]];
        view->had_near[result->ends[i]] |= pair_result_is_near(result);
        if (!*best)
            positions_add(pool, &view->nodes, result->ends[i]);
        if (!*best || best_gbs(result) > best_gbs(*best))
            *best = result;
    }
}

/* The nodes of one class on a rail. */
struct tally {
    size_t nodes;
    size_t reached; /* the expected speed */
};

/* Where some reach the expected speed, the others differ from their peers or sit across a spine,
 * and the net checks tell which. But those take the majority for the norm, so a majority that is
 * far too slow even with its neighbours is left to them only if they have spoken. */
static bool is_left_to_peers(const struct judge *judge, const struct rail_view *view,
                             const struct ledger_item *item, struct tally tally)
{
    return tally.reached &&
           (2 * tally.reached >= tally.nodes || item->grade < GRADE_FAIL ||
            !view->had_near[item->node] || judge_named(judge, "net.uneven", item->node) ||
            judge_named(judge, "net.slow-group", item->node));
}

/* A node is judged by its best partner. */
static void judge_rail(struct ledger *ledger, struct rail_view *view, int64_t rail,
                       struct tally *tallies)
{
    const struct judge *judge = ledger->judge;
    const bool told = is_slower_than_other_rails(judge, rail);
    for (size_t i = 0; i <= judge->run->classes.count; i++)
        tallies[i] = (struct tally){0};
    for (size_t i = 0; i < view->nodes.count; i++) {
        const size_t node = view->nodes.at[i];
        struct tally *tally = &tallies[judge->subjects[node].group];
        view->items[i] = item_of(ledger, view->best[node], node);
        tally->nodes++;
        /* A pair held back by a slower port proves nothing about the faster ones. */
        tally->reached += view->items[i].grade == GRADE_PASS &&
                          !(view->items[i].gbs < view->best[node]->level.slow_gbs);
        view->best[node] = NULL;
    }
    for (size_t i = 0; i < view->nodes.count; i++) {
        struct ledger_item *item = &view->items[i];
        const struct tally tally = tallies[judge->subjects[item->node].group];
        if (told)
            ledger_excuse(item, TOLD_ELSEWHERE);
        if (is_left_to_peers(judge, view, item, tally))
            ledger_excuse(item, LEFT_TO_PEERS);
        if (!view->near && item->gbs >= SLOWEST_SPINE * item->estimate.gbs)
            ledger_excuse(item, "every pair tested may have crossed an oversubscribed spine");
        /* Even neighbours may sit on two leaves. */
        if (view->near < MIN_OF(view->results, 2) || tally.reached)
            item->grade = MIN_OF(item->grade, GRADE_WARN);
        view->had_near[item->node] = false;
        ledger_add(ledger, item);
    }
    view->nodes.count = 0;
    view->results = view->near = 0;
}

void check_perf_rail(struct judge *judge)
{
    static const char *const explainers[] = {"net.slow-node", "net.one-way", NULL};
    struct pool *pool = judge->pool;
    const size_t count = judge->pairs.count ? judge->run->nodes.count : 0;
    struct ledger ledger;
    struct rail_view view = {.best = pool_array(pool, count, sizeof(const struct pair_result *)),
                             .had_near = pool_array(pool, count, sizeof *view.had_near),
                             .items = pool_array(pool, count, sizeof *view.items)};
    struct tally *tallies = pool_array(pool, judge->run->classes.count + 1, sizeof *tallies);
    if (pool->failed || !ledger_open(&ledger, judge, explainers))
        return;
    for (size_t i = 0; i < judge->pairs.count; i++) {
        const struct pair_result *result = &judge->pairs.at[i];
        if (result->measurement && !result->corrupt && best_gbs(result) > 0)
            note_result(pool, &view, result);
        if (i + 1 == judge->pairs.count || result[1].rail != result->rail)
            judge_rail(&ledger, &view, result->rail, tallies);
    }
    ledger_close(&ledger, STAGE_PAIRS, NULL);
}
