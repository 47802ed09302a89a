/* A few pairings join the nodes up so thinly that one slow leaf leaves no mainland, just as a slow
 * spine does. The difference is that with one slow leaf, most islands have no slow pair with each
 * other. Retests between those either join them into a mainland, or are slow and show the spine. */
#include "judge/localiser/ruling.h"

#include "util/keyed.h"

/* Islands with this share of the sound nodes could become a mainland. It is less than a mainland
 * takes, since picking them one by one may miss some. */
#define PROMISING_SHARE 0.6
enum { NODES_PER_RETEST = 4, FEWEST_SLOW_PAIRS = 3 };

struct island {
    struct keyed_list members;
    bool chosen;
};

/* Goes through the slow pairs that leave an island: counts them all, or those to chosen islands. */
static size_t count_slow_pairs(const struct cohort *cohort, const struct island *islands,
                               const struct island *island, bool to_chosen)
{
    size_t count = 0;
    LIST_EACH (const struct keyed, member, &island->members) {
        const struct contender *self = member->item;
        for (size_t i = 0; i < self->results.count; i++) {
            const struct contender *partner = cohort_partner(cohort, self, self->results.at[i]);
            count += partner->sound && partner->fast_island != self->fast_island &&
                     (!to_chosen || islands[partner->fast_island].chosen);
        }
    }
    return count;
}

/* The islands with the fewest slow pairs for their size come first. */
static struct keyed_list rank_islands(const struct hearing *hearing, struct island *islands)
{
    const struct cohort *cohort = hearing->cohort;
    for (const struct contender *self = cohort->contenders;
         self < cohort->contenders + cohort->count; self++)
        if (self->sound)
            keyed_add(hearing->pool, &islands[self->fast_island].members,
                      (struct keyed){{0}, self});
    struct keyed_list ranks = {0};
    for (size_t i = 0; i < cohort->count; i++) {
        const size_t size = islands[i].members.count;
        if (!size)
            continue;
        const size_t slow = count_slow_pairs(cohort, islands, &islands[i], false);
        keyed_add(hearing->pool, &ranks,
                  (struct keyed){{(int64_t)(1000 * (slow + 1) / size), (int64_t)i}, NULL});
    }
    keyed_sort(&ranks);
    return ranks;
}

/* Each chosen island meets one member of the largest. */
static void ask_for_bridges(const struct hearing *hearing, const struct island *islands,
                            const struct island *largest)
{
    const struct cohort *cohort = hearing->cohort;
    size_t next = 0;
    for (const struct island *island = islands; island < islands + cohort->count; island++) {
        if (!island->chosen || island == largest)
            continue;
        const struct contender *self = NULL;
        LIST_EACH (const struct keyed, member, &island->members) {
            const struct contender *other = member->item;
            self = agenda_is_free(hearing->agenda, other->node, cohort->rail) ? other : self;
        }
        bool placed = !self;
        while (!placed && next < largest->members.count &&
               agenda_jobs(hearing->agenda, cohort->rail) <= cohort->count / NODES_PER_RETEST)
            placed = ruling_ask(hearing, self, largest->members.at[next++].item, 0);
    }
}

/* A lone pairing has no mainland even when all is well, and mostly needs none. */
static bool needs_mainland(const struct cohort *cohort)
{
    size_t slow = 0;
    for (size_t i = 0; cohort->scattered && i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        slow +=
            result->retest_gbs < cohort->level.slow_gbs && cohort_between_witnesses(cohort, result);
    }
    return cohort->scattered && (cohort->tiered || slow >= FEWEST_SLOW_PAIRS);
}

void ruling_on_tier(const struct hearing *hearing)
{
    const struct cohort *cohort = hearing->cohort;
    struct island *islands = hearing->agenda && needs_mainland(cohort)
                                 ? pool_array(hearing->pool, cohort->count, sizeof *islands)
                                 : NULL;
    if (!islands)
        return;
    const struct keyed_list ranks = rank_islands(hearing, islands);
    const struct island *largest = NULL;
    size_t sound = 0;
    size_t chosen = 0;
    LIST_EACH (const struct keyed, rank, &ranks) {
        struct island *island = &islands[rank->key[1]];
        sound += island->members.count;
        island->chosen = !count_slow_pairs(cohort, islands, island, true);
        if (!island->chosen)
            continue;
        chosen += island->members.count;
        largest = largest && largest->members.count >= island->members.count ? largest : island;
    }
    if (largest && (double)chosen >= PROMISING_SHARE * (double)sound)
        ask_for_bridges(hearing, islands, largest);
}
