/* The localiser's rulings as findings. Those that differ only in their rail become one. */
#include "judge/check.h"

#include "judge/evidence.h"
#include "judge/origins.h"
#include "judge/pairs/crossing.h"
#include "judge/pairs/fabric.h"
#include "judge/pairs/rails.h"
#include "judge/switches/culprit.h"
#include "model/words.h"
#include "util/keyed.h"
#include "util/units.h"

#include <math.h>

enum { MOST_LISTED = 5, DEVICE_COLUMNS = 120 };
#define ECHO_SHARE 0.75
enum direction { BOTH_WAYS, SENDING, RECEIVING };

/* The speeds to and from a ruling's first node, when it was tried one way at a time. */
struct one_way {
    double sending_gbs;
    double receiving_gbs;
};

static struct one_way find_one_way(const struct ruling *ruling)
{
    struct one_way found = {NAN, NAN};
    for (size_t i = 0; i < ruling->evidence.count; i++) {
        const struct pair_result *result = ruling->evidence.at[i];
        const size_t own = result->ends[1] == ruling->nodes.at[0];
        LIST_EACH (const struct attempt, attempt, &result->attempts) {
            found.sending_gbs = fmax(found.sending_gbs, attempt->one_way_gbs[own]);
            found.receiving_gbs = fmax(found.receiving_gbs, attempt->one_way_gbs[1 - own]);
        }
    }
    return found;
}

static enum direction find_direction(const struct ruling *ruling)
{
    if (ruling->kind != RULING_NODE && ruling->kind != RULING_LINK)
        return BOTH_WAYS;
    const struct pair_level *level = &ruling->cohort->level;
    const struct one_way way = find_one_way(ruling);
    const double fast_gbs = fmax(way.sending_gbs, way.receiving_gbs);
    const double slow_gbs = fmin(way.sending_gbs, way.receiving_gbs);
    /* Other traffic may hold up one of the two sends, so the fast one must also beat both ways. */
    if (!(fast_gbs >= ruling->cohort->normal_gbs &&
          fmax(slow_gbs, ruling->gbs) < fast_gbs * level->slow_gbs / level->typical_gbs))
        return BOTH_WAYS;
    return way.sending_gbs < way.receiving_gbs ? SENDING : RECEIVING;
}

/* The best speed between the node's port and a witness's with no GPU involved, or NAN. */
static double find_host_only_gbs(const struct ruling *ruling)
{
    double gbs = NAN;
    const struct contender *self = cohort_contender(ruling->cohort, ruling->nodes.at[0]);
    for (size_t i = 0; ruling->kind == RULING_NODE && i < self->results.count; i++)
        LIST_EACH (const struct attempt, attempt, &self->results.at[i]->attempts)
            if (attempt->host_only)
                gbs = fmax(gbs, attempt->gbs);
    return gbs;
}

enum side { SIDE_UNKNOWN, SIDE_FABRIC, SIDE_GPU };

/* Verbs and NCCL reach different speeds, so each is taken as a share of its own like. A fault in
 * the fabric takes as much from both, and one in the GPU's path takes nothing from verbs. */
static enum side find_side(const struct ruling *ruling)
{
    const struct cohort *cohort = ruling->cohort;
    const double gbs = find_host_only_gbs(ruling);
    const double share = gbs / cohort->host_only_gbs;
    if (isnan(share))
        return gbs < COHORT_PLAINLY_SLOW * cohort->level.typical_gbs ? SIDE_FABRIC : SIDE_UNKNOWN;
    const double halfway = (1 + ruling->gbs / cohort->level.typical_gbs) / 2;
    /* The share rests on one reading. */
    if (fabs(share - halfway) < cohort->level.noise)
        return SIDE_UNKNOWN;
    if (share < halfway)
        return SIDE_FABRIC;
    return share >= cohort->level.slow_gbs / cohort->level.typical_gbs ? SIDE_GPU : SIDE_UNKNOWN;
}

static const char *say_host_only(struct pool *pool, const struct ruling *ruling)
{
    static const char *const sides[] = {
        [SIDE_UNKNOWN] = "",
        [SIDE_FABRIC] = ", so the fault lies in the adapter or the fabric, not in the GPU's path",
        [SIDE_GPU] = ", so the fault lies between the GPU and its adapter, not in the fabric",
    };
    const double like_gbs = ruling->cohort->host_only_gbs;
    return pool_printf(pool, "without the GPU, RDMA writes reach %s%s%s",
                       units_figure(pool, find_host_only_gbs(ruling)),
                       isnan(like_gbs) ? ""
                                       : pool_printf(pool, " where about %s is normal",
                                                     units_figure(pool, like_gbs)),
                       sides[find_side(ruling)]);
}

static const char *say_readings(const struct judge *judge, const struct ruling *ruling,
                                const struct pair_result *result)
{
    struct pool *pool = judge->pool;
    struct strings readings = {0};
    LIST_EACH (const struct attempt, attempt, &result->attempts)
        if (attempt_counts(attempt) && readings.count < MOST_LISTED)
            strings_add(pool, &readings,
                        pool_printf(pool, "%s%s", units_figure(pool, attempt->gbs),
                                    attempt->retest ? " (retest)" : ""));
    const char *pair =
        ruling->nodes.count == 1
            ? pool_printf(pool, "with %s",
                          judge_name(judge, pair_result_other(result, ruling->nodes.at[0])))
            : pool_printf(pool, "%s with %s", judge_name(judge, result->ends[0]),
                          judge_name(judge, result->ends[1]));
    return pool_printf(pool, "%s %s", pair, strings_join(pool, &readings, ", "));
}

static const char *say_evidence(const struct judge *judge, const struct ruling *ruling)
{
    struct pool *pool = judge->pool;
    struct strings parts = {0};
    /* Retests are the better evidence, so they are listed first. */
    for (int retested = 1; retested >= 0; retested--)
        for (size_t i = 0; i < ruling->evidence.count && parts.count < MOST_LISTED; i++)
            if (ruling->evidence.at[i]->retested == retested)
                strings_add(pool, &parts, say_readings(judge, ruling, ruling->evidence.at[i]));
    if (parts.count < ruling->evidence.count)
        strings_add(pool, &parts,
                    pool_printf(pool, "%zu more like these", ruling->evidence.count - parts.count));
    const struct one_way way = find_one_way(ruling);
    if (!isnan(way.sending_gbs) && ruling->nodes.count <= 2)
        strings_add(pool, &parts,
                    pool_printf(pool, "one way at a time, %s sends %s and receives %s",
                                judge_name(judge, ruling->nodes.at[0]),
                                units_figure(pool, way.sending_gbs),
                                units_figure(pool, way.receiving_gbs)));
    if (!isnan(find_host_only_gbs(ruling)))
        strings_add(pool, &parts, say_host_only(pool, ruling));
    return pool_printf(pool, "GB/s %s", strings_join(pool, &parts, "; "));
}

static const char *say_symptom(const struct judge *judge, const struct ruling *ruling)
{
    struct pool *pool = judge->pool;
    const struct cohort *cohort = ruling->cohort;
    const enum direction direction = find_direction(ruling);
    const char *speed =
        pool_printf(pool, "%s GB/s, %.0f%% of the typical %s", units_figure(pool, ruling->gbs),
                    100 * ruling->gbs / cohort->level.typical_gbs,
                    units_figure(pool, cohort->level.typical_gbs));
    switch (ruling->kind) {
    case RULING_NODE:
        if (direction != BOTH_WAYS)
            return pool_printf(pool, "slow at %s only: %s",
                               direction == SENDING ? "sending" : "receiving", speed);
        return pool_printf(pool, "%s%s", speed,
                           find_side(ruling) == SIDE_GPU ? ", only through the GPU" : "");
    case RULING_FLAKY_NODE:
        return pool_printf(pool, "slow with %zu of its %zu partners: %s", ruling->evidence.count,
                           cohort_contender(cohort, ruling->nodes.at[0])->results.count, speed);
    case RULING_SPINE:
        return pool_printf(pool, "across the spine %s; no other pair crosses it faster", speed);
    case RULING_GROUP:
        if (ruling->like_gbs > 0)
            return pool_printf(pool, "a lone flow to other leaves has %s GB/s, %.0f%% of their %s",
                               units_figure(pool, ruling->gbs),
                               100 * ruling->gbs / ruling->like_gbs,
                               units_figure(pool, ruling->like_gbs));
        return pool_printf(pool, "fast with each other, but to the other nodes %s", speed);
    case RULING_MAJORITY:
        return pool_printf(pool, "%s GB/s, %.0f%% of the %s that the fastest nodes reach",
                           units_figure(pool, ruling->gbs),
                           100 * ruling->gbs / cohort->level.peak_gbs,
                           units_figure(pool, cohort->level.peak_gbs));
    case RULING_LINK:
        if (direction != BOTH_WAYS)
            return pool_printf(pool, "slow from %s to %s only: %s",
                               judge_name(judge, ruling->nodes.at[direction == RECEIVING]),
                               judge_name(judge, ruling->nodes.at[direction == SENDING]), speed);
        return pool_printf(pool, "between the two, %s", speed);
    case RULING_UNSTEADY_NODE:
        return pool_printf(pool, "at times only %s", speed);
    case RULING_UNSTEADY_LINK:
        break;
    }
    return pool_printf(pool, "between the two, at times only %s", speed);
}

/* A node that is slow with only some partners is retested with some of each kind. */
static const struct strings *list_partners(const struct judge *judge, const struct ruling *ruling)
{
    const struct contender *self = cohort_contender(ruling->cohort, ruling->nodes.at[0]);
    const struct node *nodes = judge->run->nodes.at;
    struct strings *names = pool_array(judge->pool, 1, sizeof *names);
    if (!names)
        return NULL;
    size_t counts[2] = {0};
    strings_add(judge->pool, names, nodes[self->node].name);
    for (size_t i = 0; i < self->results.count; i++)
        if (counts[pair_result_is_slow(self->results.at[i])]++ < MOST_LISTED)
            strings_add(judge->pool, names,
                        nodes[pair_result_other(self->results.at[i], self->node)].name);
    return names;
}

/* Reports the rulings on the same nodes, the slowest first, in the words of the slowest. */
static void report(struct judge *judge, struct keyed_list same)
{
    struct pool *pool = judge->pool;
    const struct ruling *worst = same.at->item;
    struct pair_rails rails = {0};
    struct counters counters = {0};
    enum confidence confidence = worst->confidence;
    LIST_EACH (const struct keyed, entry, &same) {
        const struct ruling *ruling = entry->item;
        confidence = MIN_OF(confidence, ruling->confidence);
        pair_rails_add(pool, &rails, ruling->evidence.at[0]);
        for (size_t i = 0; i < ruling->evidence.count; i++)
            LIST_EACH (const struct attempt, attempt, &ruling->evidence.at[i]->attempts)
                evidence_add_counters(pool, &counters, &attempt->counters);
    }
    const struct pair_level *level = &worst->cohort->level;
    const bool partial =
        worst->kind == RULING_FLAKY_NODE || (worst->kind == RULING_LINK && find_direction(worst));
    const bool one_node = worst->nodes.count == 1;
    struct draft draft = {
        .device = one_node ? words_clip(pool, pair_rails_devices(judge, &rails, worst->nodes.at[0]),
                                        DEVICE_COLUMNS)
                           : "",
        .summary =
            pool_printf(pool, "%s%s%s", say_symptom(judge, worst),
                        pair_rails_say(judge, &rails, one_node ? worst->nodes.at[0] : NO_NODE),
                        origins_say_age(judge->run, worst)),
        .observed = evidence_with_counters(pool, say_evidence(judge, worst), &counters),
        .expected = pool_printf(pool, "about %s GB/s, as like pairs reach give or take %.0f%%",
                                units_figure(pool, worst->kind == RULING_MAJORITY ? level->peak_gbs
                                                   : worst->like_gbs > 0          ? worst->like_gbs
                                                                         : level->typical_gbs),
                                ceil(100 * level->noise)),
        .stage = STAGE_PAIRS,
        .confidence = confidence,
        .unsure = partial,
        .milder = partial || (worst->kind == RULING_NODE && confidence == CONFIDENCE_LOW),
        .with = worst->kind == RULING_FLAKY_NODE ? list_partners(judge, worst) : NULL,
    };
    culprit_name_switches(judge, same, &draft);
    LIST_EACH (const size_t, node, &worst->nodes) {
        draft.node = *node;
        judge_add(judge, draft);
    }
}

/* A node that is only a little slow can pass on one of its rails, and leave a slow pair there. */
static bool is_echo(const struct judge *judge, const struct ruling *ruling)
{
    return ruling->kind == RULING_LINK &&
           ruling->gbs > ECHO_SHARE * ruling->cohort->level.typical_gbs &&
           (judge_named(judge, "net.slow-node", ruling->nodes.at[0]) ||
            judge_named(judge, "net.slow-node", ruling->nodes.at[ruling->nodes.count - 1]));
}

/* Reports the rulings of two kinds that go one way, or both ways. */
static void report_kinds(struct judge *judge, enum ruling_kind first, enum ruling_kind second,
                         bool one_way)
{
    enum { SAME_PARTS = 5 };
    struct keyed_list chosen = {0};
    LIST_EACH (const struct ruling, ruling, &judge->network.rulings) {
        const size_t count = ruling->nodes.count;
        if (!count || is_echo(judge, ruling) || (ruling->kind != first && ruling->kind != second) ||
            (find_direction(ruling) != BOTH_WAYS) != one_way)
            continue;
        const double share = fmin(ruling->gbs / ruling->cohort->level.typical_gbs, 1);
        keyed_add(judge->pool, &chosen,
                  (struct keyed){
                      {ruling->kind, 2 * find_direction(ruling) + (find_side(ruling) == SIDE_GPU),
                       (int64_t)ruling->nodes.at[0], (int64_t)ruling->nodes.at[count - 1],
                       (int64_t)count, (int64_t)(share * 1e6), ruling - judge->network.rulings.at},
                      ruling});
    }
    keyed_sort(&chosen);
    for (struct keyed_list same; (same = keyed_take(&chosen, SAME_PARTS)).count;)
        report(judge, same);
}

void check_net_slow_node(struct judge *judge)
{
    report_kinds(judge, RULING_NODE, RULING_FLAKY_NODE, false);
}

void check_net_one_way(struct judge *judge)
{
    report_kinds(judge, RULING_NODE, RULING_LINK, true);
}

void check_net_slow_group(struct judge *judge)
{
    report_kinds(judge, RULING_GROUP, RULING_GROUP, false);
}

void fabric_report_spine(struct judge *judge)
{
    report_kinds(judge, RULING_SPINE, RULING_SPINE, false);
}

void check_net_uneven(struct judge *judge)
{
    report_kinds(judge, RULING_MAJORITY, RULING_MAJORITY, false);
}

void check_net_slow_link(struct judge *judge)
{
    report_kinds(judge, RULING_LINK, RULING_LINK, false);
    fabric_report_lone_pairs(judge);
    crossing_report_slow(judge);
}

void check_net_intermittent(struct judge *judge)
{
    report_kinds(judge, RULING_UNSTEADY_NODE, RULING_UNSTEADY_LINK, false);
}
