#include "judge/localiser/cohort_parts.h"

#include "util/hostlist.h"
#include "util/sort.h"
#include "util/stats.h"
#include "util/str.h"

#include <math.h>
#include <stdlib.h>

/* No background, however clean, makes a slow reading by chance less likely than this. */
#define LEAST_CHANCE 0.02
/* A reading is like those up to so many times higher, and so many times lower. */
#define SIMILAR 1.1
#define DISSIMILAR 1.6
/* Retests agree within this many deviations, or this share of what they fall short by. Far below
 * the typical speed they need not agree at all. */
#define AGREEING_DEVIATIONS 4.5
#define WIDEST_AGREEING_NOISE 0.025
#define AGREEING_SHARE 0.3
#define BEYOND_NOISE 0.35
enum { RETESTS_IN_CALM = 2, FEWEST_RETESTS = 4, NODES_PER_QUIET_JOB = 256 };

void result_refs_add(struct pool *pool, struct result_refs *refs, const struct pair_result *result)
{
    const struct pair_result **slot = list_push(pool, refs, sizeof(const struct pair_result *));
    if (slot)
        *slot = result;
}

const struct port *result_find_port(struct pool *pool, const struct run *run,
                                    const struct pair_result *result, size_t end)
{
    const char *label = pair_result_port(run, result, result->ends[end]);
    LIST_EACH (const struct port, port, &run->nodes.at[result->ends[end]].ports)
        if (str_equal(port_label(pool, port), label))
            return port;
    return NULL;
}

bool attempt_counts(const struct attempt *attempt)
{
    return !attempt->host_only && !isnan(attempt->gbs);
}

static int compare_node_with_contender(const void *node, const void *contender)
{
    const size_t a = *(const size_t *)node;
    const size_t b = ((const struct contender *)contender)->node;
    return (a > b) - (a < b);
}

const struct contender *cohort_contender(const struct cohort *cohort, size_t node)
{
    const struct contender *all = cohort->contenders;
    const size_t count = cohort->count;
    if (!count || node < all->node || node > all[count - 1].node)
        return NULL;
    /* Few nodes are missing from a cohort, which leaves few places to look in. */
    const size_t first = count - MIN_OF(count, all[count - 1].node - node + 1);
    const size_t end = MIN_OF(count, node - all->node + 1);
    return bsearch(&node, all + first, end - first, sizeof *all, compare_node_with_contender);
}

const struct contender *cohort_partner(const struct cohort *cohort, const struct contender *self,
                                       const struct pair_result *result)
{
    return cohort_contender(cohort, pair_result_other(result, self->node));
}

size_t cohort_index(const struct cohort *cohort, size_t node)
{
    return (size_t)(cohort_contender(cohort, node) - cohort->contenders);
}

bool cohort_between_witnesses(const struct cohort *cohort, const struct pair_result *result)
{
    return cohort_contender(cohort, result->ends[0])->witness &&
           cohort_contender(cohort, result->ends[1])->witness;
}

bool contender_is_tried_by(const struct contender *self, const struct contender *other)
{
    return other->witness ||
           (!self->sound && other->sound && self->mates && self->first_mate == other->first_mate);
}

bool cohort_knows_leaves(const struct cohort *cohort)
{
    return cohort->seating->leaves && cohort->names_tell;
}

double cohort_normal_gbs(const struct cohort *cohort, const struct pair_result *result)
{
    return result->near && cohort_knows_leaves(cohort) ? cohort->level.slow_gbs
                                                       : cohort->normal_gbs;
}

static bool is_below(const void *reading_gbs, const void *limit_gbs)
{
    return *(const double *)reading_gbs < *(const double *)limit_gbs;
}

size_t readings_count_below(const struct reals *readings, double gbs)
{
    return sort_count_leading(readings->at, readings->count, sizeof *readings->at, is_below, &gbs);
}

double readings_share_below(const struct reals *readings, double gbs)
{
    return readings->count ? (double)readings_count_below(readings, gbs) / (double)readings->count
                           : 0;
}

double cohort_chance(const struct cohort *cohort, const struct pair_result *result,
                     const struct attempt *attempt)
{
    const double gbs = fmin(attempt->gbs * SIMILAR, cohort->level.slow_gbs);
    const struct reals *like = pair_result_is_near(result) ? &cohort->near : &cohort->far;
    if (!like->count)
        like = like == &cohort->near ? &cohort->far : &cohort->near;
    const double least_gbs = attempt->gbs / DISSIMILAR;
    double chance = readings_share_below(like, gbs) - readings_share_below(like, least_gbs);
    if (attempt->retest && cohort->retests.count >= FEWEST_RETESTS)
        chance = fmin(chance, readings_share_below(&cohort->retests, gbs) -
                                  readings_share_below(&cohort->retests, least_gbs));
    return fmax(chance, LEAST_CHANCE);
}

struct agreement cohort_agreement(const struct cohort *cohort, const struct result_refs *results)
{
    const struct pair_level *level = &cohort->level;
    double best_gbs = 0;
    for (size_t i = 0; i < results->count; i++)
        best_gbs = fmax(best_gbs, results->at[i]->retest_gbs);
    const bool noise_is_known =
        cohort->names_tell && cohort->near.count + cohort->far.count >= READINGS_FOR_NOISE;
    const double noise = noise_is_known ? level->noise : fmin(level->noise, WIDEST_AGREEING_NOISE);
    const double leeway_gbs = best_gbs < BEYOND_NOISE * level->typical_gbs
                                  ? best_gbs
                                  : fmax(AGREEING_DEVIATIONS * noise * best_gbs,
                                         AGREEING_SHARE * (level->typical_gbs - best_gbs));
    struct agreement found = {0, cohort->names_tell ? RETESTS_IN_CALM : COHORT_MOST_WANTED};
    for (size_t i = 0; i < results->count; i++) {
        LIST_EACH (const struct attempt, attempt, &results->at[i]->attempts) {
            const bool agrees = fabs(attempt->gbs - best_gbs) <= leeway_gbs;
            if (!attempt_counts(attempt))
                continue;
            found.agreeing += attempt->retest && agrees;
            /* In a large cluster, that a first reading differs may just be the spine. */
            if (!agrees && best_gbs > 0 && !noise_is_known)
                found.wanted = COHORT_MOST_WANTED;
        }
    }
    return found;
}

size_t cohort_quiet_jobs(const struct cohort *cohort)
{
    return MAX_OF(cohort->count / NODES_PER_QUIET_JOB, 1);
}

bool cohort_was_quiet(const struct cohort *cohort, const struct pair_result *result,
                      const struct attempt *attempt)
{
    if (!attempt->retest)
        return false;
    if (attempt->neighboured)
        return cohort_contender(cohort, result->ends[0])->roomy &&
               cohort_contender(cohort, result->ends[1])->roomy;
    if (!cohort->crowded || (cohort->names_tell && pair_result_is_near(result)))
        return true;
    return (cohort->names_tell ? attempt->far_crowd : attempt->crowd) <= cohort_quiet_jobs(cohort);
}

bool cohort_shows_tier(const struct cohort *cohort, const struct pair_result *result)
{
    return cohort->tiered &&
           result->first_gbs < fmin(cohort->tier_gbs * SIMILAR, cohort->level.slow_gbs) &&
           cohort_between_witnesses(cohort, result);
}

double cohort_lone_gbs(const struct cohort *cohort, const struct pair_result *result)
{
    double gbs = NAN;
    LIST_EACH (const struct attempt, attempt, &result->attempts)
        if (attempt_counts(attempt) && cohort_was_quiet(cohort, result, attempt))
            gbs = fmin(gbs, attempt->gbs);
    return gbs;
}

int64_t cohort_step(const struct cohort *cohort, const struct contender *self,
                    const struct contender *other)
{
    const struct node *nodes = cohort->run->nodes.at;
    return hostlist_distance(nodes[self->node].name, nodes[other->node].name);
}
