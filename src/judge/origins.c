#include "judge/origins.h"

#include "util/hostlist.h"

/* Speeds within this ratio may differ only by noise. */
#define ALIKE 1.1
#define ANY_NODE SIZE_MAX

/* What a later run makes of a ruling. */
enum outcome { OUTCOME_UNTESTED, OUTCOME_NO_BETTER, OUTCOME_OVER };

/* One of the runs that were merged. */
struct origin {
    struct run view; /* the merged run with only that run's pairs */
    struct pair_results pairs;
    struct localisation found;
    bool current; /* some node still has its results from it */
};

struct appeal {
    struct pool *pool;
    struct origin *origins;
    size_t *node_origins;
    struct rulings upheld;
};

size_t origins_of_cohort(const struct cohort *cohort)
{
    return merged_origin_of(cohort->results.at[0]->measurement);
}

const char *origins_say_age(const struct run *run, const struct ruling *ruling)
{
    LIST_EACH (const size_t, node, &ruling->nodes)
        if (merged_outdates(run, ruling->cohort->results.at[0]->measurement,
                            run->nodes.at[*node].name))
            return "; found earlier, and no later run has cleared it";
    return "";
}

static void take_pair(struct pool *pool, struct origin *origin, const struct measurement *m)
{
    struct measurement *slot =
        m->stage == STAGE_PAIRS ? LIST_PUSH(pool, &origin->view.measurements) : NULL;
    if (slot)
        *slot = *m;
}

static void hear_origin(struct pool *pool, const struct run *run, struct origin *origin, size_t at)
{
    origin->view = *run;
    origin->view.measurements.at = NULL;
    origin->view.measurements.count = origin->view.measurements.room = 0;
    LIST_EACH (const struct measurement, m, &run->measurements)
        if (merged_origin_of(m) == at)
            take_pair(pool, origin, m);
    LIST_EACH (const struct measurement, m, &run->superseded)
        if (merged_origin_of(m) == at)
            take_pair(pool, origin, m);
    origin->pairs = pair_results_find(pool, &origin->view);
    origin->found = localise(pool, &origin->view, &origin->pairs, NULL);
}

static bool names(const struct ruling *ruling, size_t node)
{
    LIST_EACH (const size_t, named, &ruling->nodes)
        if (*named == node)
            return true;
    return false;
}

static bool is_of_path(const struct ruling *ruling)
{
    return ruling->kind == RULING_LINK || ruling->kind == RULING_UNSTEADY_LINK;
}

/* Whether the pair would be slow if the ruling were true. */
static bool bears_on(const struct ruling *ruling, const struct pair_result *pair)
{
    if (pair->rail != ruling->cohort->rail)
        return false;
    const int ends = names(ruling, pair->ends[0]) + names(ruling, pair->ends[1]);
    if (is_of_path(ruling))
        return ends == 2;
    if (ruling->kind == RULING_GROUP || ruling->kind == RULING_SPINE)
        return ends == 1;
    if (ruling->kind != RULING_FLAKY_NODE)
        return ends > 0;
    for (size_t i = 0; ends && i < ruling->evidence.count; i++)
        if (ruling->evidence.at[i]->ends[0] == pair->ends[0] &&
            ruling->evidence.at[i]->ends[1] == pair->ends[1])
            return true;
    return false;
}

/* A few nodes are poor peers for each other, but they can always be held to their own past. */
static enum outcome compare(const struct origin *later, const struct ruling *ruling, size_t node)
{
    const struct pair_level *level = &ruling->cohort->level;
    const double sound_gbs = ruling->kind == RULING_MAJORITY ? level->peak_gbs : level->typical_gbs;
    const double halfway_gbs =
        (ruling->gbs + (ruling->like_gbs > 0 ? ruling->like_gbs : sound_gbs)) / 2;
    size_t again = 0;
    size_t as_slow = 0;
    LIST_EACH (const struct pair_result, pair, &later->pairs) {
        if ((node != ANY_NODE && pair->ends[0] != node && pair->ends[1] != node) ||
            !pair->measurement || !bears_on(ruling, pair))
            continue;
        /* One good pair clears a node, whose other partners may be the slow ones. */
        if (pair->gbs >= halfway_gbs)
            return OUTCOME_OVER;
        again++;
        as_slow += pair->gbs < ruling->gbs * ALIKE;
    }
    if (!again)
        return OUTCOME_UNTESTED;
    return 2 * as_slow > again ? OUTCOME_NO_BETTER : OUTCOME_OVER;
}

/* Whether the later run has the same to say of the node, on fresher evidence. */
static bool is_ruled_again(const struct origin *later, const struct ruling *ruling, size_t node)
{
    LIST_EACH (const struct ruling, again, &later->found.rulings)
        if (again->cohort->rail == ruling->cohort->rail && again->kind == ruling->kind &&
            again->confidence <= ruling->confidence && again->nodes.count == ruling->nodes.count &&
            names(again, node) && (!is_of_path(ruling) || bears_on(ruling, again->evidence.at[0])))
            return true;
    return false;
}

/* The last run that put it to the test decides. A fault of some paths only is not cleared by a run
 * that took none of them. */
static bool holds_for(const struct appeal *appeal, const struct ruling *ruling, size_t node)
{
    const size_t origin = origins_of_cohort(ruling->cohort);
    const size_t last = appeal->node_origins[node];
    for (size_t at = last; at > origin; at--) {
        const struct origin *later = &appeal->origins[at];
        enum outcome outcome = compare(later, ruling, node);
        /* A group shares its uplinks, so any member can test them. */
        if (outcome == OUTCOME_UNTESTED && ruling->kind == RULING_GROUP &&
            hostlist_among(&later->view.merges.at[at - 1].nodes, later->view.nodes.at[node].name))
            outcome = compare(later, ruling, ANY_NODE);
        if (outcome != OUTCOME_UNTESTED)
            return outcome == OUTCOME_NO_BETTER && !is_ruled_again(later, ruling, node);
    }
    return last == origin || is_of_path(ruling) || ruling->kind == RULING_GROUP ||
           ruling->kind == RULING_FLAKY_NODE;
}

/* Whether an earlier ruling accounts for all the evidence. Few nodes may not show which side of a
 * slow pair is at fault, and may well blame the other. */
static bool is_explained(const struct appeal *appeal, const struct ruling *ruling)
{
    LIST_EACH (const struct ruling, earlier, &appeal->upheld) {
        bool all = origins_of_cohort(earlier->cohort) < origins_of_cohort(ruling->cohort) &&
                   ruling->gbs * ALIKE > earlier->gbs;
        for (size_t i = 0; all && i < ruling->evidence.count; i++)
            all = bears_on(earlier, ruling->evidence.at[i]);
        if (all)
            return true;
    }
    return false;
}

/* Among a few nodes, one from another leaf looks slow. The first run may know the spine. */
static bool may_be_the_spine(const struct appeal *appeal, const struct ruling *ruling)
{
    const struct localisation *first = &appeal->origins[0].found;
    if (!origins_of_cohort(ruling->cohort))
        return false;
    LIST_EACH (const struct ruling, earlier, &first->rulings)
        if (earlier->cohort->rail == ruling->cohort->rail && ruling->nodes.count &&
            names(earlier, ruling->nodes.at[0]))
            return false;
    LIST_EACH (const struct cohort, cohort, &first->cohorts)
        if (cohort->tiered && cohort->rail == ruling->cohort->rail &&
            ruling->gbs < cohort->tier_gbs * ALIKE && ruling->gbs * ALIKE > cohort->tier_gbs)
            return true;
    return false;
}

static void review(struct appeal *appeal, const struct ruling *ruling)
{
    struct ruling left = *ruling;
    left.nodes = (struct positions){0};
    LIST_EACH (const size_t, node, &ruling->nodes)
        if (holds_for(appeal, ruling, *node))
            positions_add(appeal->pool, &left.nodes, *node);
    if (left.nodes.count < (is_of_path(ruling) ? 2 : 1) || is_explained(appeal, ruling) ||
        may_be_the_spine(appeal, ruling))
        return;
    struct ruling *slot = LIST_PUSH(appeal->pool, &appeal->upheld);
    if (slot)
        *slot = left;
}

/* A suspect that was replaced, or on which there was a ruling, is in no doubt. */
static void lift_doubts(const struct appeal *appeal, size_t at)
{
    const struct localisation *found = &appeal->origins[at].found;
    LIST_EACH (const struct cohort, cohort, &found->cohorts)
        for (size_t i = 0; i < cohort->count; i++) {
            struct contender *self = &cohort->contenders[i];
            self->sound |= appeal->node_origins[self->node] != at;
            for (size_t k = 0; !self->sound && k < found->rulings.count; k++)
                self->sound = names(&found->rulings.at[k], self->node);
        }
}

void origins_localise(struct pool *pool, const struct run *run, struct localisation *found)
{
    const size_t count = run->merges.count + 1;
    struct appeal appeal = {.pool = pool,
                            .origins = pool_array(pool, count, sizeof(struct origin)),
                            .node_origins = pool_array(pool, run->nodes.count, sizeof(size_t))};
    if (!appeal.origins || !appeal.node_origins)
        return;
    for (size_t node = 0; node < run->nodes.count; node++) {
        appeal.node_origins[node] = merged_origin_of_node(run, run->nodes.at[node].name);
        appeal.origins[appeal.node_origins[node]].current = true;
    }
    for (size_t at = 0; at < count && !pool->failed; at++)
        hear_origin(pool, run, &appeal.origins[at], at);
    if (pool->failed)
        return;
    found->cohorts = (struct cohorts){0};
    for (size_t at = 0; at < count; at++) {
        const struct origin *origin = &appeal.origins[at];
        LIST_EACH (const struct ruling, ruling, &origin->found.rulings)
            review(&appeal, ruling);
        lift_doubts(&appeal, at);
        LIST_EACH (const struct cohort, cohort, &origin->found.cohorts) {
            struct cohort *slot = origin->current ? LIST_PUSH(pool, &found->cohorts) : NULL;
            if (slot)
                *slot = *cohort;
        }
    }
    found->rulings = appeal.upheld;
}
