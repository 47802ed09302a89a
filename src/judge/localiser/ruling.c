#include "judge/localiser/ruling.h"

#include "judge/localiser/outward.h"
#include "util/stats.h"

/* At most this share of a cohort is in retests at once. */
enum { NODES_PER_RETEST = 4, FEWEST_RETESTS_AT_ONCE = 2 };
/* How far in name order to look for a witness that is new to a suspect. */
enum { SEARCH_POSITIONS = 64 };

struct ruling *ruling_add(const struct hearing *hearing, enum ruling_kind kind,
                          const struct result_refs *results, double slow_gbs)
{
    struct pool *pool = hearing->pool;
    struct result_refs evidence = {0};
    struct reals slow = {0};
    for (size_t i = 0; i < results->count; i++) {
        const size_t before = slow.count;
        LIST_EACH (const struct attempt, attempt, &results->at[i]->attempts) {
            double *slot =
                attempt_counts(attempt) && attempt->gbs < slow_gbs ? LIST_PUSH(pool, &slow) : NULL;
            if (slot)
                *slot = attempt->gbs;
        }
        if (slow.count > before)
            result_refs_add(pool, &evidence, results->at[i]);
    }
    struct ruling *ruling = evidence.count ? LIST_PUSH(pool, hearing->rulings) : NULL;
    if (ruling)
        *ruling = (struct ruling){.kind = kind,
                                  .cohort = hearing->cohort,
                                  .evidence = evidence,
                                  .gbs = stats_median(slow.at, slow.count)};
    return ruling;
}

void ruling_add_node(struct pool *pool, struct ruling *ruling, size_t node)
{
    if (ruling)
        positions_add(pool, &ruling->nodes, node);
}

bool contender_has_met(const struct contender *self, const struct contender *other)
{
    for (size_t i = 0; i < self->results.count; i++)
        if (pair_result_other(self->results.at[i], self->node) == other->node)
            return true;
    return false;
}

static bool was_retested_in(const struct result_refs *results, const struct contender *other)
{
    for (size_t i = 0; results && i < results->count; i++) {
        const struct pair_result *result = results->at[i];
        if (result->retested && (result->ends[0] == other->node || result->ends[1] == other->node))
            return true;
    }
    return false;
}

/* Looks among so many seats from the first, and once it has one only so far for a better. */
static const struct contender *find_witness(const struct hearing *hearing,
                                            const struct contender *self,
                                            const struct result_refs *spent, size_t first,
                                            size_t seats, size_t reach)
{
    const struct cohort *cohort = hearing->cohort;
    const struct contender *fallback = NULL;
    for (struct outward walk = outward_from(self->seat - first, seats);
         hearing->agenda && outward_next(&walk);) {
        const struct contender *other = &cohort->contenders[cohort->seats[first + walk.at]];
        if (fallback && walk.distance > reach)
            break;
        if (!contender_is_tried_by(self, other) || was_retested_in(spent, other) ||
            !agenda_is_free(hearing->agenda, other->node, cohort->rail) ||
            !agenda_may_work(hearing->agenda, self->node, other->node, cohort->rail))
            continue;
        if (!contender_has_met(self, other))
            return other;
        if (!fallback ||
            (was_retested_in(&self->results, fallback) && !was_retested_in(&self->results, other)))
            fallback = other;
    }
    return fallback;
}

const struct contender *ruling_find_mate(const struct hearing *hearing,
                                         const struct contender *self,
                                         const struct result_refs *spent)
{
    return self->mates
               ? find_witness(hearing, self, spent, self->first_mate, self->mates, SEARCH_POSITIONS)
               : NULL;
}

const struct contender *ruling_find_witness(const struct hearing *hearing,
                                            const struct contender *self,
                                            const struct result_refs *spent)
{
    const struct cohort *cohort = hearing->cohort;
    const struct contender *mate = ruling_find_mate(hearing, self, spent);
    const bool stay_near = cohort->crowded && cohort->names_tell;
    if (mate && (!contender_has_met(self, mate) || (stay_near && self->results.count > 1)))
        return mate;
    return find_witness(hearing, self, spent, 0, cohort->count,
                        stay_near ? PAIR_NEAR_POSITIONS : SEARCH_POSITIONS);
}

bool ruling_ask(const struct hearing *hearing, const struct contender *a, const struct contender *b,
                unsigned flags)
{
    const struct cohort *cohort = hearing->cohort;
    if (b && a->roomy && b->roomy)
        flags &= ~(unsigned)WISH_QUIET;
    return hearing->agenda && b &&
           agenda_may_work(hearing->agenda, a->node, b->node, cohort->rail) &&
           agenda_add(hearing->agenda,
                      (struct wish){a->node, b->node, cohort->rail, UNKNOWN, flags, cohort});
}

bool ruling_has_room(const struct hearing *hearing)
{
    const struct cohort *cohort = hearing->cohort;
    return hearing->agenda && agenda_jobs(hearing->agenda, cohort->rail) <
                                  MAX_OF(cohort->count / NODES_PER_RETEST, FEWEST_RETESTS_AT_ONCE);
}
