#include "model/pairs/level.h"

#include "model/words.h"
#include "util/keyed.h"
#include "util/stats.h"

#include <math.h>

/* A reading this many deviations down is slow. */
#define SLOW_DEVIATIONS 3.0
/* Among thousands of paths, some are that slow by chance, and the noise is itself an estimate. */
#define PROOF_DEVIATIONS 5.0
/* Sound readings are sought in a window round the typical speed, which is widened to fit them. */
#define WINDOW_DEVIATIONS 3.5
#define NARROWEST_WINDOW 0.09
/* A node whose best is below this share has no say, or slow nodes could widen the window to suit.
 */
#define LEAST_SOUND_BEST 0.75
enum { WINDOW_ROUNDS = 8, ENOUGH_NEAR_READINGS = 12, ENOUGH_WITHIN_LEAVES = 5, FEWEST_RAILS = 3 };
/* A handful of readings may agree by luck, so the noise is taken to be this much higher, divided
 * by their number. */
#define LUCK 0.075
/* However wild the noise, this share of the typical speed is slow. */
#define ALWAYS_SLOW 0.2

/* A key is the rails, both classes, the engine and sharing, and then one end. */
enum { PEERS_PARTS = 6 };

struct workspace {
    double *best_gbs; /* for each node of the run */
    size_t enough_near;
    double *values; /* room for every attempt, twice */
};

static double limit_gbs(const struct run *run, const struct pair_level *level, size_t readings,
                        double deviations)
{
    const double by_noise = 1 - deviations * level->noise / sqrt((double)MAX_OF(readings, 1));
    const double by_policy = words_quantity(run->policy.slow_percent) / 100;
    return level->typical_gbs * MIN_OF(fmax(by_noise, ALWAYS_SLOW), by_policy);
}

double pair_level_slow_gbs(const struct run *run, const struct pair_level *level, size_t readings)
{
    return limit_gbs(run, level, readings, SLOW_DEVIATIONS);
}

double pair_level_proof_gbs(const struct run *run, const struct pair_level *level, size_t readings)
{
    return limit_gbs(run, level, readings, PROOF_DEVIATIONS);
}

static double best_of(const struct pair_result *result)
{
    return fmax(result->first_gbs, result->retest_gbs);
}

/* A pair is as fast as its slower end, so one slow node spoils up to two thirds of the pairs, but
 * only one node's best. Of an even number the higher middle one counts: faults only lower speeds.
 */
static double median_best_gbs(struct keyed_list peers, const struct workspace *space,
                              double *peak_gbs)
{
    size_t nodes = 0;
    for (struct keyed_list own; (own = keyed_take(&peers, KEYED_PARTS)).count;) {
        double best_gbs = 0;
        LIST_EACH (const struct keyed, entry, &own)
            best_gbs = fmax(best_gbs, best_of(entry->item));
        space->best_gbs[own.at->key[PEERS_PARTS]] = space->values[nodes++] = best_gbs;
    }
    *peak_gbs = stats_quantile(space->values, nodes, 1);
    return nodes > 2 ? space->values[nodes / 2] : NAN;
}

/* The readings in the window, of pairs whose ends have both come near the typical speed. */
static size_t sound_readings(const struct keyed_list *peers, const struct workspace *space,
                             const struct pair_level *level, bool near_only)
{
    const double window = fmax(WINDOW_DEVIATIONS * level->noise, NARROWEST_WINDOW);
    const double least_best_gbs = level->typical_gbs * fmax(1 - window / 2, LEAST_SOUND_BEST);
    size_t count = 0;
    LIST_EACH (const struct keyed, entry, peers) {
        const struct pair_result *result = entry->item;
        if ((size_t)entry->key[PEERS_PARTS] != result->ends[0] ||
            (near_only && !pair_result_is_near(result)) ||
            fmin(space->best_gbs[result->ends[0]], space->best_gbs[result->ends[1]]) <
                least_best_gbs)
            continue;
        LIST_EACH (const struct attempt, attempt, &result->attempts) {
            const double share = attempt->gbs / level->typical_gbs;
            if (!attempt->host_only && share >= 1 - window && share <= 1 + 2 * window)
                space->values[count++] = attempt->gbs;
        }
    }
    return count;
}

static void find_noise(const struct keyed_list *peers, const struct workspace *space,
                       struct pair_level *level)
{
    level->noise = 2 * NARROWEST_WINDOW / WINDOW_DEVIATIONS;
    for (int round = 0; round < WINDOW_ROUNDS; round++) {
        /* Mild congestion on the spine would pass for noise, so near pairs come first. */
        size_t count = sound_readings(peers, space, level, true);
        level->off_spine = count >= space->enough_near;
        if (!level->off_spine)
            count = sound_readings(peers, space, level, false);
        if (!count)
            break;
        level->readings = count;
        /* One deviation either side of the median, were the noise normal. */
        const double median_gbs = stats_median(space->values, count);
        const double below_gbs = median_gbs - stats_quantile(space->values, count, 0.16);
        const double above_gbs = stats_quantile(space->values, count, 0.84) - median_gbs;
        level->typical_gbs = median_gbs;
        level->noise = fmax(below_gbs, above_gbs) / median_gbs;
    }
    level->noise += LUCK / (double)MAX_OF(level->readings, 1);
}

static struct keyed_list list_ends(struct pool *pool, const struct run *run,
                                   const struct pair_results *results, size_t *attempts)
{
    struct keyed_list ends = {0};
    const size_t *classes = pair_result_classes(pool, run);
    LIST_EACH (const struct pair_result, result, results) {
        const struct measurement *m = result->measurement;
        *attempts += result->attempts.count;
        for (size_t end = 0; classes && m && end < 2; end++) {
            const int64_t a = (int64_t)classes[result->ends[0]];
            const int64_t b = (int64_t)classes[result->ends[1]];
            keyed_add(pool, &ends,
                      (struct keyed){{result->rail, result->peer_rail, MIN_OF(a, b), MAX_OF(a, b),
                                      m->engine, m->shared, (int64_t)result->ends[end]},
                                     result});
        }
    }
    keyed_sort(&ends);
    return ends;
}

/* Like pairs, and what is normal for them. */
struct peerage {
    struct keyed_list peers;
    struct pair_level level;
};

/* Of many rails with a few readings each, some agree by luck, or are all high by luck. The other
 * rails then tell the true noise and speed. A rail that is faster than luck explains keeps its own.
 */
static void temper_rails(const struct keyed_list *rails, struct peerage *all, double *values)
{
    if (rails->count < FEWEST_RAILS)
        return;
    for (size_t i = 0; i < rails->count; i++)
        values[i] = ((const struct peerage *)rails->at[i].item)->level.noise;
    const double common_noise = stats_median(values, rails->count);
    for (size_t i = 0; i < rails->count; i++)
        values[i] = ((const struct peerage *)rails->at[i].item)->level.typical_gbs;
    const double common_gbs = stats_median(values, rails->count);
    LIST_EACH (const struct keyed, rail, rails) {
        struct peerage *own = &all[(const struct peerage *)rail->item - all];
        if (own->level.readings >= ENOUGH_NEAR_READINGS)
            continue;
        own->level.noise = fmax(own->level.noise, common_noise);
        if (own->level.typical_gbs <= common_gbs * (1 + SLOW_DEVIATIONS * own->level.noise))
            own->level.typical_gbs = fmin(own->level.typical_gbs, common_gbs);
    }
}

/* Takes together those that differ only in their rail. */
static void temper(struct pool *pool, struct peerage *all, size_t count, double *values)
{
    struct keyed_list kin = {0};
    for (size_t i = 0; i < count; i++) {
        const struct peerage *own = &all[i];
        const int64_t *key = own->peers.at->key;
        if (own->level.typical_gbs > 0)
            keyed_add(pool, &kin,
                      (struct keyed){{key[0] == key[1], key[2], key[3], key[4], key[5]}, own});
    }
    keyed_sort(&kin);
    for (struct keyed_list rails; (rails = keyed_take(&kin, KEYED_PARTS)).count;)
        temper_rails(&rails, all, values);
}

void pair_level_find(struct pool *pool, const struct run *run, const struct pair_results *results)
{
    size_t attempts = 0;
    struct keyed_list ends = list_ends(pool, run, results, &attempts);
    const struct workspace space = {pool_array(pool, run->nodes.count, sizeof(double)),
                                    results->seating.leaves ? ENOUGH_WITHIN_LEAVES
                                                            : ENOUGH_NEAR_READINGS,
                                    pool_array(pool, 2 * attempts, sizeof(double))};
    if (!space.best_gbs || !space.values)
        return;
    LIST(struct peerage) all = {0};
    for (struct keyed_list peers; (peers = keyed_take(&ends, PEERS_PARTS)).count;) {
        struct pair_level level = {.id = all.count + 1, .noise = NAN, .slow_gbs = NAN};
        level.typical_gbs = median_best_gbs(peers, &space, &level.peak_gbs);
        if (level.typical_gbs > 0)
            find_noise(&peers, &space, &level);
        struct peerage *added = LIST_PUSH(pool, &all);
        if (!added)
            return;
        *added = (struct peerage){peers, level};
    }
    temper(pool, all.at, all.count, space.values);
    LIST_EACH (const struct peerage, own, &all) {
        struct pair_level level = own->level;
        if (level.typical_gbs > 0)
            level.slow_gbs = pair_level_slow_gbs(run, &level, 1);
        LIST_EACH (const struct keyed, entry, &own->peers)
            results->at[(const struct pair_result *)entry->item - results->at].level = level;
    }
}
