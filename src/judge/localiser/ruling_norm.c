/* In a small cluster the norm itself is in doubt. One that rests on a reading or two is given so
 * wide a margin that a slow node can hide in it, and so is one that takes a slower spine for noise.
 * And sound nodes that have met only slow ones can
 * make the slow speed the typical one. */
#include "judge/localiser/ruling.h"

#include "model/pairs/level.h"
#include "model/words.h"

#include <math.h>

#define WIDE_NOISE 0.05
enum { ENOUGH_READINGS = 6, RETESTS_OF_SUSPECT = 2, TINY_COHORT = 8, SMALL_COHORT = 32 };

static double allowed_share(const struct cohort *cohort)
{
    return words_quantity(cohort->run->policy.slow_percent) / 100;
}

static bool may_hide_a_node(const struct cohort *cohort)
{
    const double allowed_gbs = cohort->level.typical_gbs * allowed_share(cohort);
    const double plain_gbs = pair_level_proof_gbs(cohort->run, &cohort->level, RETESTS_OF_SUSPECT);
    for (size_t i = 0; i < cohort->count; i++) {
        const struct result_refs *results = &cohort->contenders[i].results;
        double gbs = 0;
        for (size_t k = 0; k < results->count; k++)
            gbs = fmax(gbs, results->at[k]->gbs);
        if (gbs < allowed_gbs && gbs >= plain_gbs)
            return true;
    }
    return false;
}

/* More readings narrow the margin, or show that the pair was fast by luck. */
static void ask_fast_pairs_again(const struct hearing *hearing, bool near_only)
{
    const struct cohort *cohort = hearing->cohort;
    for (size_t i = 0; i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        if (result->gbs >= cohort->level.typical_gbs * allowed_share(cohort) &&
            (!near_only || pair_result_is_near(result)) && result->attempts.count < ENOUGH_READINGS)
            ruling_ask(hearing, cohort_contender(cohort, result->ends[0]),
                       cohort_contender(cohort, result->ends[1]), 0);
    }
}

/* Each node that has met neither end of a pair meets one. */
static void ask_strangers(const struct hearing *hearing, const struct pair_result *pair)
{
    const struct cohort *cohort = hearing->cohort;
    const struct contender *a = cohort_contender(cohort, pair->ends[0]);
    const struct contender *b = cohort_contender(cohort, pair->ends[1]);
    for (size_t i = 0; i < cohort->count; i++) {
        const struct contender *self = &cohort->contenders[i];
        if (!contender_has_met(self, a) && !contender_has_met(self, b) &&
            !ruling_ask(hearing, self, a, 0))
            ruling_ask(hearing, self, b, 0);
    }
}

void ruling_on_norm(const struct hearing *hearing)
{
    const struct cohort *cohort = hearing->cohort;
    const struct pair_level *level = &cohort->level;
    const bool few = level->readings < ENOUGH_READINGS;
    const bool blurred =
        !level->off_spine && level->noise > WIDE_NOISE && cohort->count < SMALL_COHORT;
    if ((few || blurred) && may_hide_a_node(cohort))
        ask_fast_pairs_again(hearing, !few);
    for (size_t i = 0; cohort->count < TINY_COHORT && i < cohort->results.count; i++)
        if (cohort->results.at[i]->gbs * allowed_share(cohort) > level->typical_gbs)
            ask_strangers(hearing, cohort->results.at[i]);
}
