/* The sweeps of the cluster stage, against what the links should give. */
#include "judge/perf/cluster.h"

#include "judge/origins.h"
#include "model/words.h"
#include "util/str.h"
#include "util/units.h"

#include <math.h>

/* A sweep is run again only when the one before it went wrong, so the last one counts. Unless
 * `except` is ENGINE_AUTO, only the sweeps of the other vendor's GPUs are looked at. */
static const struct measurement *find_top(const struct run *run, enum collective collective,
                                          size_t origin, enum engine_kind except)
{
    const struct measurement *top = NULL;
    LIST_EACH (const struct measurement, m, &run->measurements)
        if (m->stage == STAGE_CLUSTER && m->collective == collective && !m->retest && !m->survey &&
            (origin == ANY_ORIGIN || merged_origin_of(m) == origin) && m->nodes.count > 1 &&
            (except == ENGINE_AUTO || (engine_uses_gpus(m->engine) && m->engine != except)) &&
            words_quantity(m->busbw_gbs) > 0 &&
            (!top || m->round > top->round || (m->round == top->round && m->bytes > top->bytes)))
            top = m;
    return top;
}

const struct measurement *cluster_find_top(const struct run *run, enum collective collective,
                                           size_t origin)
{
    return find_top(run, collective, origin, ENGINE_AUTO);
}

/* A large job of the tcp or verbs engine does not record its devices. They are those of each node's
 * first rail. */
static const char **find_host_devices(const struct judge *judge)
{
    const char **devices = pool_array(judge->pool, judge->run->nodes.count, sizeof *devices);
    LIST_EACH (const struct pair_result, result, &judge->pairs)
        for (size_t i = 0; devices && result->measurement && i < 2; i++)
            if (!devices[result->ends[i]])
                devices[result->ends[i]] = pair_result_device(judge->run, result, result->ends[i]);
    return devices;
}

/* No inventory shows a spine, but the pairs stage has measured what it leaves. A ring
 * crosses it only between leaves, and so may well not be held up by it. What a later run takes for
 * a spine is no excuse for an earlier one. */
static void allow_for_spine(const struct judge *judge, struct ledger_item *item)
{
    struct estimate *estimate = &item->estimate;
    double share = 1;
    LIST_EACH (const struct cohort, cohort, &judge->network.cohorts)
        if (cohort->tiered && cohort->tier_gbs > 0 &&
            origins_of_cohort(cohort) <= merged_origin_of(item->measurement))
            share = fmin(share, cohort->tier_gbs / cohort->level.typical_gbs);
    if (estimate->unknown || share >= 1 || item->gbs > estimate->ring_gbs * (1 + share) / 2)
        return;
    estimate->gbs = estimate->ring_gbs = estimate->best_gbs = estimate->ring_gbs * share;
    estimate->bottleneck = (struct bottleneck){.kind = BOTTLENECK_SPINE};
    estimate->reference = NULL;
    estimate->scatter = MAX_OF(estimate->scatter, SCATTER_WIDE);
}

/* Below the acceptance level, a sweep of three nodes or more ends before its plateau. A result that
 * is good enough already passes. A low one is a fault only on a flat curve, and otherwise open. */
static void weigh_early(const struct ledger *ledger, struct ledger_item *item)
{
    const struct run *run = ledger->judge->run;
    const struct measurement *top = item->measurement;
    if (item->grade != GRADE_NOT_CHECKED || item->estimate.unknown || top->bytes < YARDSTICK_BYTES)
        return;
    if (limits_grade(estimate_limits(&item->estimate, &run->policy.site), item->gbs) ==
        GRADE_PASS) {
        item->grade = GRADE_PASS;
        item->reason = NULL;
    } else if (top > run->measurements.at && top[-1].stage == top->stage &&
               top[-1].round == top->round && top[-1].collective == top->collective) {
        struct ledger_item flat = *item;
        estimate_allow_for_curve(&flat.estimate, &top[-1], top);
        ledger_weigh(ledger, &flat);
        if (flat.grade >= GRADE_WARN)
            *item = flat;
    }
}

/* In an acceptance every limit binds as a yardstick does: no mere warning excuses a failure. */
static void excuse_if_told(const struct ledger *ledger, struct ledger_item *item)
{
    const struct strings *nodes = &item->measurement->nodes;
    struct ledger_item held = *item;
    held.estimate.yardstick |= ledger->judge->run->policy.level == LEVEL_ACCEPTANCE;
    for (size_t i = 0; held.grade >= GRADE_WARN && i < nodes->count; i++)
        ledger_excuse_if_told(ledger, &held, judge_position(ledger->judge, nodes->at[i]));
    item->grade = held.grade;
    item->reason = held.reason;
}

static struct ledger_item weigh(const struct ledger *ledger, const struct measurement *top)
{
    const struct judge *judge = ledger->judge;
    const char **devices =
        !engine_uses_gpus(top->engine) && !top->devices.count ? find_host_devices(judge) : NULL;
    struct ledger_item item = {
        .node = NO_NODE, .measurement = top, .gbs = words_quantity(top->busbw_gbs)};
    for (size_t i = 0; i < top->nodes.count && !item.estimate.unknown; i++) {
        const size_t node = judge_position(judge, top->nodes.at[i]);
        item.estimate.unknown = node == NO_NODE ? "the job's nodes are not in the inventory"
                                                : ledger_hindrance(ledger, node);
        if (item.estimate.unknown)
            break;
        struct workload workload = ledger_workload(ledger, top, i, node);
        if (devices && devices[node])
            workload_use_device(&workload, devices[node]);
        const struct estimate own = estimate_of_workload(&workload);
        item.estimate = i ? estimate_slower(item.estimate, own) : own;
    }
    allow_for_spine(judge, &item);
    ledger_weigh(ledger, &item);
    weigh_early(ledger, &item);
    LIST_EACH (const struct verdict, verdict, &judge->verdicts)
        if (verdict->kind == VERDICT_NOT_AGAIN && verdict->sweep->round == top->round)
            ledger_excuse(&item, "the low speed did not show again in a retest");
    return item;
}

struct ledger_item cluster_weigh(const struct ledger *ledger, const struct measurement *top)
{
    struct ledger_item item = weigh(ledger, top);
    excuse_if_told(ledger, &item);
    return item;
}

/* The warnings that account for a slow job clear its other nodes of blame. But a cluster that they
 * cripple is not fit for work. */
static void fail_unless_failed(struct judge *judge, const struct ledger_item *item)
{
    static const char *const parts[] = {CLUSTER_PART_CHECKS, "net.slow-set", NULL};
    struct pool *pool = judge->pool;
    const struct measurement *top = item->measurement;
    struct strings warnings = {0};
    LIST_EACH (const struct draft, draft, &judge->drafts) {
        if (str_lookup(parts, draft->check->id) < 0)
            continue;
        if (draft->severity == SEVERITY_FAIL)
            return;
        strings_add_unique(pool, &warnings, draft->check->id);
    }
    const char *summary =
        pool_printf(pool, "all-reduce across the nodes at %s GB/s, %.0f%% of the expected %s",
                    units_figure(pool, item->gbs), 100 * item->gbs / item->estimate.gbs,
                    units_figure(pool, item->estimate.gbs));
    const char *observed =
        pool_printf(pool, "%s, at %s; see %s", summary, words_bytes(pool, top->bytes),
                    strings_join(pool, &warnings, ", "));
    judge_add(judge, (struct draft){.node = NO_NODE,
                                    .summary = summary,
                                    .observed = observed,
                                    .expected = pool_printf(pool, "about %s GB/s",
                                                            units_figure(pool, item->estimate.gbs)),
                                    .stage = STAGE_CLUSTER,
                                    .with = &top->nodes,
                                    .unsure = true});
}

static void take(struct ledger *ledger, const struct measurement *top)
{
    const struct ledger_item bare = weigh(ledger, top);
    struct ledger_item item = bare;
    excuse_if_told(ledger, &item);
    if (top->collective == COLLECTIVE_ALL_REDUCE && bare.grade == GRADE_FAIL &&
        item.grade != GRADE_FAIL)
        fail_unless_failed(ledger->judge, &bare);
    ledger_add(ledger, &item);
}

bool cluster_reduces(const struct judge *judge, size_t node)
{
    const enum engine_kind engine = judge->run->policy.engine;
    return !engine_uses_hosts(engine) && judge->subjects[node].node->gpus.count;
}

static void ask(struct judge *judge, enum collective collective, ledger_applies *applies)
{
    static const char *const explainers[] = {CLUSTER_PART_CHECKS, "net.slow-set",
                                             "perf.cluster-allreduce", NULL};
    struct ledger ledger;
    if (!ledger_open(&ledger, judge, explainers))
        return;
    for (size_t origin = 0; origin <= judge->run->merges.count; origin++) {
        const struct measurement *top = cluster_find_top(judge->run, collective, origin);
        const struct measurement *tops[] = {
            top, top && engine_uses_gpus(top->engine)
                     ? find_top(judge->run, collective, origin, top->engine)
                     : NULL};
        for (size_t i = 0; i < COUNT_OF(tops) && tops[i]; i++)
            take(&ledger, tops[i]);
    }
    ledger_close(&ledger, STAGE_CLUSTER, applies);
}

void check_perf_cluster_all_reduce(struct judge *judge)
{
    ask(judge, COLLECTIVE_ALL_REDUCE, cluster_reduces);
}

void check_perf_cluster_sendrecv(struct judge *judge)
{
    ask(judge, COLLECTIVE_SENDRECV, NULL);
}
