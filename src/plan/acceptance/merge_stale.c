/* Which of the earlier results go. Those of a replaced node do, alone or in a pair that its partner
 * does not need. A job of the cluster stage is the other nodes' result too, so it goes only if it
 * failed through a replaced node, or has no other. */
#include "plan/acceptance/merge_parts.h"

#include "judge/sets/sets.h"

/* A stretch of the cluster stage's rounds, from a sweep to the last of its retests. */
struct episode {
    int64_t first_round;
    int64_t last_round;
    bool settled;         /* all of it goes */
    struct strings cured; /* replaced nodes that it blames, whose retests go in any case */
};

struct episodes {
    struct episode *at;
    size_t count;
    size_t room;
};

/* What measurements and incidents have in common. */
struct outline {
    enum stage_name stage;
    int64_t round;
    bool retest;
    const struct strings *nodes;
    bool spared;
};

static bool is_replaced(const struct merging *merging, const char *name)
{
    return run_find_node(merging->later, name) != NULL;
}

size_t merge_count_replaced(const struct merging *merging, const struct strings *names)
{
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++)
        count += is_replaced(merging, names->at[i]);
    return count;
}

/* `next` may be the first sweep of another of the merged runs. */
static bool was_repeated(const struct sets *sets, const struct set *sweep, const struct set *next)
{
    if (next == sets->at + sets->count)
        return false;
    return !sweep->first ||
           (next->first && merged_origin_of(next->first) == merged_origin_of(sweep->first));
}

/* A sweep that blames nobody is settled only if another took its place. */
static struct episode weigh_sweep(const struct merging *merging, const struct sets *sets,
                                  const struct set *sweep)
{
    struct pool *pool = merging->pool;
    const struct run *run = merging->run;
    const struct verdict verdict = sets_verdict(pool, run, sets, sweep);
    const struct strings members = positions_names(pool, run, &sweep->nodes);
    const struct set *last = sweep + verdict.probes.count;
    struct strings blamed = positions_names(pool, run, &verdict.nodes);
    struct episode episode = {.first_round = sweep->round, .last_round = last->round};
    /* A fault that took so many nodes to show is not cleared by a run on fewer. */
    if (verdict.nodes.count && verdict.smallest->nodes.count > merging->later->nodes.count)
        return episode;
    LIST_EACH (const struct incident, incident, &run->incidents)
        if (incident->stage == STAGE_CLUSTER && *incident->node &&
            incident->round >= sweep->round && incident->round <= last->round)
            strings_add(pool, &blamed, incident->node);
    for (size_t i = 0; i < blamed.count; i++)
        if (is_replaced(merging, blamed.at[i]))
            strings_add(pool, &episode.cured, blamed.at[i]);
    const bool repeated = was_repeated(sets, sweep, last + 1);
    const size_t replaced = merge_count_replaced(merging, &members);
    episode.settled =
        replaced == members.count ||
        (replaced && episode.cured.count == blamed.count && (blamed.count || repeated));
    return episode;
}

static struct episodes find_episodes(const struct merging *merging)
{
    const struct sets sets = sets_find(merging->pool, merging->run);
    struct episodes episodes = {0};
    LIST_EACH (const struct set, set, &sets) {
        struct episode *episode = !set->probe && set->symptom != SYMPTOM_NONE
                                      ? LIST_PUSH(merging->pool, &episodes)
                                      : NULL;
        if (episode)
            *episode = weigh_sweep(merging, &sets, set);
    }
    return episodes;
}

static bool is_stale(const struct merging *merging, const struct episodes *episodes,
                     struct outline job)
{
    const size_t replaced = merge_count_replaced(merging, job.nodes);
    if (job.stage != STAGE_CLUSTER || replaced == job.nodes->count)
        return replaced > 0 && !job.spared;
    LIST_EACH (const struct episode, episode, episodes) {
        if (job.round < episode->first_round || job.round > episode->last_round)
            continue;
        bool stale = episode->settled;
        for (size_t i = 0; job.retest && i < episode->cured.count; i++)
            stale |= strings_contain(job.nodes, episode->cured.at[i]);
        return stale;
    }
    return false;
}

static bool is_spared(const struct merging *merging, const bool *spared,
                      const struct strings *nodes, int64_t rail)
{
    const struct run *run = merging->run;
    const struct node *a = spared && nodes->count == 2 ? run_find_node(run, nodes->at[0]) : NULL;
    const struct node *b = a ? run_find_node(run, nodes->at[1]) : NULL;
    const struct pair_result *pair =
        b ? pair_results_get(&merging->first_pairs, rail, (size_t)(a - run->nodes.at),
                             (size_t)(b - run->nodes.at))
          : NULL;
    return pair && spared[pair - merging->first_pairs.at];
}

static void drop_counters(const struct merging *merging, struct counters *counters)
{
    size_t kept = 0;
    LIST_EACH (const struct counter, counter, counters)
        if (!is_replaced(merging, counter->node))
            counters->at[kept++] = *counter;
    counters->count = kept;
}

static void supersede(struct run *run, const struct measurement *m)
{
    struct measurement *slot =
        m->stage == STAGE_PAIRS && !m->survey ? LIST_PUSH(&run->pool, &run->superseded) : NULL;
    if (slot)
        *slot = *m;
}

static void drop_measurements(const struct merging *merging, const struct episodes *episodes,
                              const bool *spared)
{
    struct run *run = merging->run;
    size_t kept = 0;
    LIST_EACH (struct measurement, m, &run->measurements) {
        const struct outline job = {m->stage, m->round, m->retest, &m->nodes,
                                    m->stage == STAGE_PAIRS && !m->survey &&
                                        is_spared(merging, spared, &m->nodes, m->rail)};
        if (is_stale(merging, episodes, job)) {
            supersede(run, m);
            continue;
        }
        drop_counters(merging, &m->counters);
        run->measurements.at[kept++] = *m;
    }
    run->measurements.count = kept;
}

/* A job after the sweep that failed has left a gap, which stays for the nodes not replaced. */
static void drop_incidents(const struct merging *merging, const struct episodes *episodes,
                           const bool *spared)
{
    struct run *run = merging->run;
    size_t kept = 0;
    LIST_EACH (struct incident, incident, &run->incidents) {
        const bool after_sweep =
            !job_is_cluster_sweep(incident->stage, incident->collective, incident->survey);
        const struct outline job = {
            incident->stage, incident->round, incident->retest, &incident->nodes,
            incident->stage == STAGE_PAIRS && !incident->survey &&
                is_spared(merging, spared, &incident->nodes, incident->rail)};
        if (is_replaced(merging, incident->node) || is_stale(merging, episodes, job) ||
            (after_sweep && !job.spared && !*incident->node &&
             merge_count_replaced(merging, job.nodes)))
            continue;
        drop_counters(merging, &incident->counters);
        run->incidents.at[kept++] = *incident;
    }
    run->incidents.count = kept;
}

void merge_drop_stale(const struct merging *merging)
{
    struct run *run = merging->run;
    const struct episodes episodes = find_episodes(merging);
    const bool *spared = merge_spare_pairs(merging);
    drop_measurements(merging, &episodes, spared);
    drop_incidents(merging, &episodes, spared);
    size_t kept = 0;
    LIST_EACH (const struct load, load, &run->loads)
        if (!is_replaced(merging, load->node))
            run->loads.at[kept++] = *load;
    run->loads.count = kept;
}
