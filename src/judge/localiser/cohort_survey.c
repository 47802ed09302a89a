/* Forms the cohorts, and finds what each shows of the fabric: tiers, crowding and room. */
#include "judge/localiser/cohort_parts.h"

#include "model/words.h"
#include "util/keyed.h"

#include <math.h>

/* An island with this share of the sound nodes is the mainland. */
#define MAINLAND_SHARE (2.0 / 3)
/* With no mainland, this share of slow far pairs makes a tier, unless they are slower than any
 * spine is built to be. */
#define TIER_SHARE 0.4
#define SLOWEST_TIER 0.2
#define MILDEST_TIER 0.04
/* Within a tier, speeds differ with the number of flows that share an uplink. */
#define TIER_LEEWAY 0.8
#define NAMES_TELL_SHARE 0.2
/* Up to this share of slow far pairs are a few poor paths, and not a fabric short of room. */
#define ROOMY_SHARE 0.05
/* Verbs lies between NCCL and the ports' rate, and needs no retest where those are this close. */
#define FULL_PORT_SHARE 0.93
enum { NODES_FOR_A_SPINE = 12 };
enum { FEWEST_TIER_PAIRS = 3, FEWEST_CURED = 3 };

static void gather_background(struct pool *pool, struct cohort *cohort)
{
    cohort->near = cohort->far = cohort->retests = (struct reals){0};
    for (size_t i = 0; i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        struct reals *first = pair_result_is_near(result) ? &cohort->near : &cohort->far;
        LIST_EACH (const struct attempt, attempt, &result->attempts)
            if (attempt_counts(attempt) && cohort_between_witnesses(cohort, result))
                reals_add(pool, attempt->retest ? &cohort->retests : first, attempt->gbs);
    }
    struct reals *all[] = {&cohort->near, &cohort->far, &cohort->retests};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        stats_median(all[i]->at, all[i]->count);
}

static void find_tier(struct pool *pool, struct cohort *cohort)
{
    /* In a small cluster every pair is near. */
    struct reals slow = {0};
    const struct reals *kinds[] = {&cohort->far, &cohort->near};
    const size_t kind_count = cohort->far.count >= (size_t)2 * FEWEST_TIER_PAIRS ? 1 : 2;
    size_t count = 0;
    for (size_t k = 0; k < kind_count; k++) {
        count += kinds[k]->count;
        LIST_EACH (const double, gbs, kinds[k])
            if (*gbs < cohort->level.slow_gbs)
                reals_add(pool, &slow, *gbs);
    }
    const double tier_gbs = stats_median(slow.at, slow.count);
    /* A lone pairing has no mainland even when all is well, so it takes a larger share. */
    const double share = cohort->results.count >= cohort->count ? TIER_SHARE / 2 : TIER_SHARE;
    if (slow.count < FEWEST_TIER_PAIRS || (double)slow.count < share * (double)count ||
        tier_gbs < SLOWEST_TIER * cohort->level.typical_gbs)
        return;
    cohort->tiered = true;
    cohort->tier_gbs = tier_gbs;
    cohort->tier_share = (double)slow.count / (double)count;
    cohort->normal_gbs = stats_quantile(slow.at, slow.count, 0.25) *
                         fmin(TIER_LEEWAY, cohort->level.slow_gbs / cohort->level.typical_gbs);
}

/* A spine that is only a little slower lets enough far pairs pass to join all nodes up, and leaves
 * the rest looking like slow paths. It shows in their median. */
static void find_mild_tier(struct cohort *cohort)
{
    const struct pair_level *level = &cohort->level;
    const struct reals *far = &cohort->far;
    if (far->count < READINGS_FOR_NOISE)
        return;
    const double tier_gbs = far->at[far->count / 2];
    if (tier_gbs > level->typical_gbs * (1 - fmax(MILDEST_TIER, level->noise)) ||
        tier_gbs < SLOWEST_TIER * level->typical_gbs)
        return;
    cohort->tiered = true;
    cohort->tier_gbs = tier_gbs;
    cohort->tier_share = 1;
    cohort->normal_gbs =
        far->at[far->count / 4] * fmin(TIER_LEEWAY, level->slow_gbs / level->typical_gbs);
}

static void count_cured(struct pool *pool, struct cohort *cohort)
{
    bool *used = pool_array(pool, cohort->count, sizeof *used);
    cohort->lowest_cured_gbs = INFINITY;
    for (size_t i = 0; used && i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        const size_t a = cohort_index(cohort, result->ends[0]);
        const size_t b = cohort_index(cohort, result->ends[1]);
        if (!(result->first_gbs < cohort->level.slow_gbs &&
              result->retest_gbs >= cohort->level.slow_gbs))
            continue;
        cohort->lowest_cured_gbs = fmin(cohort->lowest_cured_gbs, result->first_gbs);
        if (!used[a] && !used[b]) {
            used[a] = used[b] = true;
            cohort->cured++;
        }
    }
}

static double median_first_gbs(struct pool *pool, const struct cohort *cohort)
{
    struct reals first = {0};
    for (size_t i = 0; i < cohort->results.count; i++)
        reals_add(pool, &first, cohort->results.at[i]->first_gbs);
    return stats_median(first.at, first.count);
}

static void find_roomy(struct cohort *cohort)
{
    if (cohort->crowded || cohort->far.count < READINGS_FOR_NOISE ||
        readings_share_below(&cohort->far, cohort->level.slow_gbs) > ROOMY_SHARE)
        return;
    for (size_t i = 0; i < cohort->count; i++)
        cohort->contenders[i].roomy = true;
    /* One leaf may be short of uplinks. */
    for (size_t i = 0; i < 2 * cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i / 2];
        if (!(result->first_gbs < cohort->level.slow_gbs) ||
            !cohort_between_witnesses(cohort, result))
            continue;
        const size_t at = cohort_index(cohort, result->ends[i % 2]);
        const struct contender *self = &cohort->contenders[at];
        const bool known = cohort->seating->leaves;
        const size_t end = known ? self->first_mate + self->mates
                                 : MIN_OF(at + PAIR_NEAR_POSITIONS + 1, cohort->count);
        for (size_t seat = known ? self->first_mate : at - MIN_OF(at, PAIR_NEAR_POSITIONS);
             seat < end; seat++)
            cohort->contenders[cohort->seats[seat]].roomy = false;
    }
}

/* A lone random pairing has too few near pairs to go by, so behind a spine their retests count. */
static bool do_names_tell(const struct cohort *cohort)
{
    const double slow_gbs = cohort->level.slow_gbs;
    size_t count = cohort->near.count;
    size_t slow = readings_count_below(&cohort->near, slow_gbs);
    const bool too_few = cohort->tiered && count < READINGS_FOR_NOISE;
    for (size_t i = 0; too_few && i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        if (!pair_result_is_near(result) || !isnan(result->first_gbs) ||
            isnan(result->retest_gbs) || !cohort_between_witnesses(cohort, result))
            continue;
        count++;
        slow += result->retest_gbs < slow_gbs;
    }
    return !count || (double)slow < NAMES_TELL_SHARE * (double)count;
}

static void find_host_only(struct pool *pool, struct cohort *cohort)
{
    const struct pair_result *sound = NULL;
    cohort->host_only_gbs = NAN;
    cohort->host_only_open = true;
    for (size_t i = 0; i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        if (!sound && cohort_between_witnesses(cohort, result))
            sound = result;
        LIST_EACH (const struct attempt, attempt, &result->attempts) {
            if (!attempt->host_only || !cohort_between_witnesses(cohort, result))
                continue;
            cohort->host_only_open = false;
            cohort->host_only_gbs = fmax(cohort->host_only_gbs, attempt->gbs);
        }
    }
    const struct port *port = sound ? result_find_port(pool, cohort->run, sound, 0) : NULL;
    const double rate_gbs = port ? words_quantity(port->rate_gbits) / 8 : NAN;
    const double typical_gbs = cohort->level.typical_gbs;
    if (cohort->host_only_open && typical_gbs >= FULL_PORT_SHARE * rate_gbs &&
        FULL_PORT_SHARE * typical_gbs <= rate_gbs) {
        cohort->host_only_open = false;
        cohort->host_only_gbs = (typical_gbs + rate_gbs) / 2;
    }
}

static void count_lone_flows(struct cohort *cohort)
{
    cohort->lowest_lone_gbs = INFINITY;
    for (size_t i = 0; !cohort->names_tell && i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        if (!cohort_shows_tier(cohort, result))
            continue;
        const double gbs = cohort_lone_gbs(cohort, result);
        if (isnan(gbs))
            continue;
        cohort->lone_flows++;
        cohort->lowest_lone_gbs = fmin(cohort->lowest_lone_gbs, gbs);
    }
}

static void survey(struct pool *pool, struct cohort *cohort)
{
    cohort_find_sound(pool, cohort);
    cohort->normal_gbs = cohort->level.slow_gbs;
    cohort->tier_gbs = NAN;
    const bool mainland = cohort_find_islands(pool, cohort, MAINLAND_SHARE);
    for (size_t i = 0; i < cohort->count; i++)
        cohort->contenders[i].fast_island = cohort->contenders[i].island;
    gather_background(pool, cohort);
    cohort->scattered = !mainland;
    if (mainland)
        find_mild_tier(cohort);
    else
        find_tier(pool, cohort);
    if (!mainland || cohort->tiered) {
        /* With no tier to explain the other islands, the larger half will do. */
        cohort_find_islands(pool, cohort, cohort->tiered ? MAINLAND_SHARE : 0.5);
        gather_background(pool, cohort);
    }
    count_cured(pool, cohort);
    cohort->loaded_gbs = median_first_gbs(pool, cohort);
    cohort->crowded = cohort->tiered || cohort->cured >= FEWEST_CURED ||
                      (cohort->count >= NODES_FOR_A_SPINE &&
                       cohort->loaded_gbs < TIER_LEEWAY * cohort->level.typical_gbs);
    cohort->names_tell = do_names_tell(cohort);
    find_roomy(cohort);
    count_lone_flows(cohort);
    find_host_only(pool, cohort);
}

static void enrol(struct pool *pool, struct cohort *cohort, struct keyed_list ends)
{
    const struct pair_result *any = ends.at->item;
    cohort->rail = any->rail;
    cohort->level = any->level;
    LIST(struct contender) contenders = {0};
    for (struct keyed_list own; (own = keyed_take(&ends, 2)).count;) {
        struct contender *contender = LIST_PUSH(pool, &contenders);
        if (!contender)
            return;
        contender->node = (size_t)own.at->key[1];
        LIST_EACH (const struct keyed, entry, &own) {
            const struct pair_result *result = entry->item;
            result_refs_add(pool, &contender->results, result);
            if (result->ends[0] == contender->node)
                result_refs_add(pool, &cohort->results, result);
        }
    }
    cohort->contenders = contenders.at;
    cohort->count = contenders.count;
}

static void take_seats(struct pool *pool, struct cohort *cohort)
{
    const size_t *leaves = cohort->seating->leaves;
    struct keyed_list order = {0};
    cohort->seats = pool_array(pool, cohort->count, sizeof *cohort->seats);
    if (!cohort->seats || !cohort->contenders)
        return;
    for (size_t i = 0; i < cohort->count; i++) {
        cohort->seats[i] = cohort->contenders[i].seat = i;
        if (leaves)
            keyed_add(
                pool, &order,
                (struct keyed){{(int64_t)leaves[cohort->contenders[i].node], (int64_t)i}, NULL});
    }
    keyed_sort(&order);
    size_t first = 0;
    for (struct keyed_list leaf; (leaf = keyed_take(&order, 1)).count; first += leaf.count) {
        for (size_t i = 0; i < leaf.count; i++) {
            struct contender *self = &cohort->contenders[leaf.at[i].key[1]];
            cohort->seats[first + i] = (size_t)leaf.at[i].key[1];
            self->seat = first + i;
            self->first_mate = first;
            self->mates = leaf.count;
        }
    }
}

struct cohorts cohorts_find(struct pool *pool, const struct run *run,
                            const struct pair_results *results)
{
    struct keyed_list ends = {0};
    LIST_EACH (const struct pair_result, result, results)
        for (size_t end = 0; result->level.typical_gbs > 0 && end < 2; end++)
            keyed_add(pool, &ends,
                      (struct keyed){{(int64_t)result->level.id, (int64_t)result->ends[end],
                                      (int64_t)result->ends[1 - end]},
                                     result});
    keyed_sort(&ends);
    struct cohorts cohorts = {0};
    for (struct keyed_list peers; (peers = keyed_take(&ends, 1)).count;) {
        struct cohort *cohort = LIST_PUSH(pool, &cohorts);
        if (cohort) {
            cohort->run = run;
            cohort->seating = &results->seating;
            enrol(pool, cohort, peers);
            take_seats(pool, cohort);
        }
        if (!cohort || !cohort->contenders || pool->failed)
            return (struct cohorts){0};
        survey(pool, cohort);
    }
    return pool->failed ? (struct cohorts){0} : cohorts;
}
