/* Outsiders are the contenders that are no witnesses. This is the case against a node that is slow
 * with all its partners; ruling_islands.c has those that are fast with each other. */
#include "judge/localiser/ruling.h"

#include "judge/localiser/dossier.h"
#include "judge/localiser/outward.h"
#include "model/pairs/level.h"
#include "util/hostlist.h"

#include <math.h>

/* Outsiders whose speeds are within this ratio may be slow for one reason. */
#define KIN_RATIO 1.12
enum { KIN_POSITIONS = 32 };
/* So many retests of witnesses show what the spine does to a few flows, and to a lone one. */
enum { WANTED_CONTROLS = 6, CONTROLS_AT_ONCE = 3, WANTED_LONE_FLOWS = 3, MOST_CONTROL_TRIES = 4 };
#define COMMON_SHARE 0.1
#define FAR_TOO_SLOW 0.45

/* Of two witnesses on either side of a node and at most so far apart, one shares its leaf. */
enum { SMALLEST_LEAF = 4 };

/* The share of the readings that are slow, and about as slow as the dossier's best. */
static double share_alike(const struct cohort *cohort, const struct reals *readings,
                          const struct dossier *dossier)
{
    const double low_gbs = dossier->best_gbs / KIN_RATIO;
    const double high_gbs = fmin(dossier->best_gbs * KIN_RATIO, cohort->level.slow_gbs);
    return readings_share_below(readings, high_gbs) - readings_share_below(readings, low_gbs);
}

/* Whether every lone flow across the spine so far was clearly faster than the dossier's best. */
static bool lone_flows_are_faster(const struct cohort *cohort, const struct dossier *dossier)
{
    return cohort->lowest_lone_gbs > dossier->best_gbs * KIN_RATIO;
}

/* A node whose partners all lay across a slow spine reads just like the spine. It is blamed only
 * if it is as slow with its neighbours on both sides, one of which shares its leaf. */
static bool may_be_the_tier(const struct cohort *cohort, const struct dossier *dossier)
{
    if (!cohort->tiered || dossier->best_gbs < cohort->normal_gbs)
        return false;
    if (cohort_knows_leaves(cohort))
        return !dossier->met_mate;
    const struct reals *lone = cohort->names_tell ? &cohort->near : &cohort->retests;
    const double share = share_alike(cohort, lone, dossier);
    if (cohort->names_tell)
        return dossier->gaps[0] + dossier->gaps[1] > SMALLEST_LEAF &&
               (share > 0 || (dossier->best_gbs < cohort->tier_gbs * KIN_RATIO &&
                              dossier->best_gbs > cohort->tier_gbs / KIN_RATIO));
    if (cohort->lone_flows >= WANTED_LONE_FLOWS && lone_flows_are_faster(cohort, dossier))
        return false;
    return lone->count < WANTED_CONTROLS || share >= COMMON_SHARE;
}

/* In an audit of scattered nodes, one may be alone on its leaf, and then no partner can tell it
 * from a slower spine. With known leaves, ruling_spare_the_spine sees to that. */
static bool may_be_stranded(const struct cohort *cohort, const struct contender *self,
                            const struct dossier *dossier)
{
    const struct run *run = cohort->run;
    if (cohort->seating->leaves)
        return false;
    const struct node *node = &run->nodes.at[self->node];
    const int64_t below = self->node ? hostlist_distance(node[-1].name, node->name) : 0;
    const int64_t above =
        self->node + 1 < run->nodes.count ? hostlist_distance(node->name, node[1].name) : 0;
    return MAX_OF(below, above) > 1 && (!below || !above || below + above > SMALLEST_LEAF) &&
           dossier->best_gbs > RULING_SLOWEST_SPINE * cohort->level.typical_gbs;
}

/* Its mean may be low only because most of its partners lay beyond its leaf's uplink. */
static bool is_fast_with_an_islander(const struct cohort *cohort, const struct contender *self)
{
    const double normal_gbs = pair_level_slow_gbs(cohort->run, &cohort->level, SIZE_MAX);
    for (size_t i = 0; i < self->results.count; i++) {
        const struct contender *other = cohort_partner(cohort, self, self->results.at[i]);
        if (other->sound && !other->witness && self->results.at[i]->gbs >= normal_gbs)
            return true;
    }
    return false;
}

/* Retests can run out before a node is proven slow. One that is this slow must not pass for that.
 */
static bool is_too_slow_to_pass(const struct cohort *cohort, const struct dossier *dossier)
{
    return dossier->results.count && dossier->best_gbs < FAR_TOO_SLOW * cohort->normal_gbs &&
           (dossier->retests || dossier->results.count > 1);
}

static bool ask_with_witness(const struct hearing *hearing, const struct contender *self,
                             unsigned flags)
{
    return ruling_has_room(hearing) &&
           ruling_ask(hearing, self, ruling_find_witness(hearing, self, NULL), flags);
}

static double outside_gbs(const struct cohort *cohort, const struct contender *self)
{
    double best_gbs = 0;
    for (size_t i = 0; i < self->results.count; i++)
        if (cohort_partner(cohort, self, self->results.at[i])->witness)
            best_gbs = fmax(best_gbs, self->results.at[i]->gbs);
    return best_gbs;
}

static bool are_kin(const struct cohort *cohort, const struct contender *self,
                    const struct contender *other)
{
    const double ratio =
        other->witness ? 0 : outside_gbs(cohort, other) / outside_gbs(cohort, self);
    return ratio < KIN_RATIO && ratio > 1 / KIN_RATIO;
}

static bool was_tried_with_kin(const struct cohort *cohort, const struct contender *self)
{
    for (size_t i = 0; i < self->results.count; i++)
        if (self->results.at[i]->retested &&
            are_kin(cohort, self, cohort_partner(cohort, self, self->results.at[i])))
            return true;
    return false;
}

/* Nodes behind one poor uplink each look slow, until they are tried with each other. One that has
 * been slow in such a try is not worth another round. */
static bool ask_with_kin(const struct hearing *hearing, const struct contender *self)
{
    const struct cohort *cohort = hearing->cohort;
    if (was_tried_with_kin(cohort, self))
        return false;
    const size_t first = self->first_mate;
    for (struct outward walk =
             outward_from(self->seat - first, self->mates ? self->mates : cohort->count);
         outward_next(&walk) && walk.distance <= KIN_POSITIONS;) {
        const struct contender *other = &cohort->contenders[cohort->seats[first + walk.at]];
        if (are_kin(cohort, self, other) &&
            agenda_is_free(hearing->agenda, other->node, cohort->rail) &&
            (other->sound || !was_tried_with_kin(cohort, other)))
            return ruling_ask(hearing, self, other, 0);
    }
    return false;
}

static bool on_rdma_by_nccl(const struct dossier *dossier)
{
    const struct measurement *m = dossier->results.at[0]->measurement;
    return engine_uses_gpus(m->engine) && m->ports.count;
}

/* With a partner it has met, so that the two readings compare; the nearest is the quietest. */
static void ask_host_only(const struct hearing *hearing, const struct contender *self,
                          const struct dossier *dossier)
{
    for (int near = 1; near >= 0; near--)
        for (size_t i = 0; i < dossier->results.count; i++)
            if (pair_result_is_near(dossier->results.at[i]) == near &&
                ruling_ask(hearing, self,
                           cohort_partner(hearing->cohort, self, dossier->results.at[i]),
                           WISH_HOST_ONLY | WISH_QUIET))
                return;
}

/* What sound nodes reach without the GPU, from a pair that was fast with it; near if possible. */
static void ask_host_only_control(const struct hearing *hearing)
{
    const struct cohort *cohort = hearing->cohort;
    for (int near = 1; near >= 0; near--) {
        for (size_t i = 0; i < cohort->results.count; i++) {
            const struct pair_result *result = cohort->results.at[i];
            const struct contender *a = cohort_contender(cohort, result->ends[0]);
            const struct contender *b = cohort_contender(cohort, result->ends[1]);
            if (pair_result_is_near(result) == near && a->witness && b->witness &&
                !pair_result_is_slow(result) && ruling_ask(hearing, a, b, WISH_HOST_ONLY))
                return;
        }
    }
}

/* Asks for a witness that is nearer than any met on its side, on the wider side if possible. */
static bool ask_with_neighbour(const struct hearing *hearing, const struct contender *self,
                               const struct dossier *dossier, unsigned flags)
{
    const struct cohort *cohort = hearing->cohort;
    const size_t at = (size_t)(self - cohort->contenders);
    const bool wider = dossier->gaps[1] > dossier->gaps[0];
    for (int pass = 0; pass < 2 && ruling_has_room(hearing); pass++) {
        for (struct outward walk = outward_from(at, cohort->count);
             outward_next(&walk) && walk.distance < NOT_NEAR;) {
            const struct contender *other = &cohort->contenders[walk.at];
            const int64_t step = cohort_step(cohort, self, other);
            if (other->witness && dossier_would_narrow(dossier, step) &&
                (pass || (step > 0) == wider) && ruling_ask(hearing, self, other, flags))
                return true;
        }
    }
    return false;
}

/* Controls that run together can crowd each other down to a slow node's speed. One alone cannot. */
static bool ask_for_lone_flow(const struct hearing *hearing, const struct dossier *dossier)
{
    const struct cohort *cohort = hearing->cohort;
    if (cohort->names_tell || !lone_flows_are_faster(cohort, dossier))
        return false;
    for (size_t i = 0; i < cohort->results.count; i++) {
        const struct pair_result *result = cohort->results.at[i];
        if (cohort_shows_tier(cohort, result) && isnan(cohort_lone_gbs(cohort, result)) &&
            result->attempts.count < MOST_CONTROL_TRIES &&
            ruling_ask(hearing, cohort_contender(cohort, result->ends[0]),
                       cohort_contender(cohort, result->ends[1]), WISH_QUIET))
            return true;
    }
    return false;
}

/* Returns whether its speed without the GPU needs that of sound nodes beside it. */
static bool hear_node(const struct hearing *hearing, const struct contender *self)
{
    const struct cohort *cohort = hearing->cohort;
    if (is_fast_with_an_islander(cohort, self))
        return false;
    struct dossier dossier = dossier_open(cohort);
    dossier_add(hearing->pool, cohort, &dossier, self);
    const bool slow = dossier_proves(cohort, &dossier, 0);
    const bool doubtful = may_be_the_tier(cohort, &dossier);
    const bool one_sided = doubtful && cohort->names_tell && !cohort->seating->leaves &&
                           MIN_OF(dossier.gaps[0], dossier.gaps[1]) < NOT_NEAR;
    const bool proven = slow && !doubtful;
    const bool settled = proven && dossier.odds < SURE_ODDS;
    /* Where sound neighbours read the same, being slow to one side is not even a lead. */
    const bool lead = slow && one_sided &&
                      (MAX_OF(dossier.gaps[0], dossier.gaps[1]) < NOT_NEAR ||
                       share_alike(cohort, &cohort->near, &dossier) <= 0);
    if (proven || lead || is_too_slow_to_pass(cohort, &dossier)) {
        struct ruling *ruling = ruling_add(hearing, RULING_NODE, &dossier.results, INFINITY);
        ruling_add_node(hearing->pool, ruling, self->node);
        if (ruling) {
            ruling->gbs = self->level_gbs;
            ruling->confidence = may_be_stranded(cohort, self, &dossier) ? CONFIDENCE_LOW
                                 : settled                               ? CONFIDENCE_HIGH
                                 : proven                                ? CONFIDENCE_MEDIUM
                                                                         : CONFIDENCE_LOW;
        }
    }
    if (!hearing->agenda)
        return false;
    /* The first retest mostly clears a node that only had a slow partner, so it need not be quiet.
     */
    const unsigned flags = dossier.tries ? WISH_DIRECTIONS | (dossier.quiet ? 0 : WISH_QUIET) : 0;
    if (one_sided && ask_with_neighbour(hearing, self, &dossier, flags))
        return false;
    if (doubtful && cohort_knows_leaves(cohort) &&
        (ruling_ask(hearing, self, ruling_find_mate(hearing, self, NULL), flags) ||
         self->mates == 1))
        return false;
    if (slow && doubtful && ask_for_lone_flow(hearing, &dossier))
        return false;
    if (slow && one_sided) {
        ask_with_kin(hearing, self);
        return false;
    }
    if (!settled && dossier_has_tries_left(cohort, &dossier)) {
        ask_with_witness(hearing, self, flags);
        return false;
    }
    if (!proven)
        return false;
    if (!ask_with_kin(hearing, self) && !dossier.host_only_tried && on_rdma_by_nccl(&dossier))
        ask_host_only(hearing, self, &dossier);
    return on_rdma_by_nccl(&dossier) &&
           (dossier.host_only_tried ? dossier.host_only_gbs : self->level_gbs) >=
               COHORT_PLAINLY_SLOW * cohort->level.typical_gbs;
}

/* Where names do not tell which pairs cross the spine, a suspect is judged against pairs that do.
 */
static void ask_for_controls(const struct hearing *hearing)
{
    const struct cohort *cohort = hearing->cohort;
    if (!cohort->tiered || cohort->names_tell || cohort->retests.count >= WANTED_CONTROLS)
        return;
    size_t asked = 0;
    for (size_t i = 0; i < cohort->results.count && asked < CONTROLS_AT_ONCE; i++) {
        const struct pair_result *result = cohort->results.at[i];
        const struct contender *a = cohort_contender(cohort, result->ends[0]);
        const struct contender *b = cohort_contender(cohort, result->ends[1]);
        if (a->witness && b->witness && !result->retested && pair_result_is_slow(result))
            asked += ruling_ask(hearing, a, b, 0);
    }
}

void ruling_on_outsiders(const struct hearing *hearing)
{
    const struct cohort *cohort = hearing->cohort;
    size_t suspects = 0;
    bool wants_control = false;
    for (const struct contender *self = cohort->contenders;
         self < cohort->contenders + cohort->count; self++) {
        if (!self->sound && !suspects++)
            ask_for_controls(hearing);
        if (!self->sound)
            wants_control |= hear_node(hearing, self);
    }
    ruling_on_islands(hearing);
    if (wants_control && cohort->host_only_open)
        ask_host_only_control(hearing);
}
