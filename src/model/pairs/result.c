#include "model/pairs/result.h"

#include "model/pairs/level.h"
#include "model/words.h"
#include "util/keyed.h"
#include "util/str.h"

#include <math.h>
#include <stdlib.h>

/* The parts of a reading's key, and how many of them make a pair and a job. ORDER is odd for an
 * incident. */
enum {
    RAIL,
    LOW_END,
    HIGH_END,
    PEER_RAIL,
    RETEST,
    ROUND,
    ORDER,
    PAIR_PARTS = RETEST,
    JOB_PARTS = ORDER
};

struct gathering {
    struct pool *pool;
    const struct run *run;
    bool across;
    struct keyed_list readings;
    enum engine_kind engine; /* of the first tests */
};

static void add_reading(struct gathering *g, const struct strings *names, struct keyed reading)
{
    const struct node *a = names->count == 2 ? run_find_node(g->run, names->at[0]) : NULL;
    const struct node *b = a ? run_find_node(g->run, names->at[1]) : NULL;
    int64_t *key = reading.key;
    if (!b || a == b || (key[PEER_RAIL] != UNKNOWN) != g->across)
        return;
    if (g->across && a > b) {
        const int64_t rail = key[RAIL];
        key[RAIL] = key[PEER_RAIL];
        key[PEER_RAIL] = rail;
    }
    key[LOW_END] = MIN_OF(a, b) - g->run->nodes.at;
    key[HIGH_END] = MAX_OF(a, b) - g->run->nodes.at;
    key[ORDER] += 2 * (int64_t)g->readings.count;
    keyed_add(g->pool, &g->readings, reading);
}

/* A survey along no rail is one of interfaces, and no part of this. */
static void gather(struct gathering *g)
{
    LIST_EACH (const struct measurement, m, &g->run->measurements) {
        if (m->stage != STAGE_PAIRS || (m->survey && !g->across) ||
            (m->collective != COLLECTIVE_SENDRECV && m->collective != COLLECTIVE_SEND))
            continue;
        g->engine = g->engine || m->retest ? g->engine : m->engine;
        add_reading(g, &m->nodes,
                    (struct keyed){{m->rail, 0, 0, m->peer_rail, m->retest, m->round, 0}, m});
    }
    LIST_EACH (const struct incident, i, &g->run->incidents) {
        if (i->stage != STAGE_PAIRS || (i->survey && !g->across))
            continue;
        g->engine = g->engine || i->retest ? g->engine : i->engine;
        add_reading(g, &i->nodes,
                    (struct keyed){{i->rail, 0, 0, i->peer_rail, i->retest, i->round, 1}, i});
    }
    keyed_sort(&g->readings);
}

static void add_counters(struct pool *pool, struct attempt *attempt,
                         const struct counters *counters)
{
    LIST_EACH (const struct counter, counter, counters) {
        struct counter *slot = LIST_PUSH(pool, &attempt->counters);
        if (slot)
            *slot = *counter;
    }
}

/* The measurements of one job that its attempt is made from. */
struct picks {
    const struct measurement *smallest;
    const struct measurement *largest;
    const struct measurement *one_way[2];
    const struct measurement *corrupt;
    enum engine_kind engine;
};

static const struct measurement *larger(const struct measurement *kept, const struct measurement *m)
{
    return kept && kept->bytes >= m->bytes ? kept : m;
}

static void pick(struct picks *picks, const struct measurement *m, const char *first_end)
{
    picks->engine = m->engine;
    if (m->wrong > 0 && (!picks->corrupt || m->wrong > picks->corrupt->wrong))
        picks->corrupt = m;
    if (m->collective == COLLECTIVE_SEND) {
        const size_t sender = str_equal(m->nodes.at[0], first_end) ? 0 : 1;
        picks->one_way[sender] = larger(picks->one_way[sender], m);
        return;
    }
    picks->smallest = picks->smallest && picks->smallest->bytes <= m->bytes ? picks->smallest : m;
    picks->largest = larger(picks->largest, m);
}

static void summarise(struct pair_result *result, const struct attempt *attempt,
                      const struct picks *picks)
{
    result->retested |= attempt->retest;
    result->incident = result->incident ? result->incident : attempt->incident;
    if (picks->corrupt && (!result->corrupt || picks->corrupt->wrong > result->corrupt->wrong))
        result->corrupt = picks->corrupt;
    if (picks->smallest && picks->smallest != attempt->measurement)
        result->latency_us = fmin(result->latency_us, words_quantity(picks->smallest->time_us));
    double *best = attempt->retest ? &result->retest_gbs : &result->first_gbs;
    if (isnan(attempt->gbs) || attempt->gbs <= *best)
        return;
    /* Retests are sorted last, so they override. */
    result->gbs = *best = attempt->gbs;
    result->measurement = attempt->measurement;
}

static void take_job(const struct gathering *g, struct pair_result *result, struct keyed_list job)
{
    struct attempt *attempt = LIST_PUSH(g->pool, &result->attempts);
    if (!attempt)
        return;
    *attempt = (struct attempt){.round = job.at->key[ROUND],
                                .retest = job.at->key[RETEST] != 0,
                                .gbs = NAN,
                                .one_way_gbs = {NAN, NAN}};
    struct picks picks = {0};
    LIST_EACH (const struct keyed, entry, &job) {
        if (entry->key[ORDER] % 2 == 0) {
            const struct measurement *m = entry->item;
            pick(&picks, m, g->run->nodes.at[result->ends[0]].name);
            add_counters(g->pool, attempt, &m->counters);
        } else if (!attempt->incident) {
            attempt->incident = entry->item;
            picks.engine = attempt->incident->engine;
            add_counters(g->pool, attempt, &attempt->incident->counters);
        }
    }
    /* A job that stopped after its first size has measured only latency. */
    const struct measurement *largest = picks.largest;
    if (largest && (largest != picks.smallest || (!attempt->incident && largest->bytes >= KIB))) {
        attempt->gbs = words_quantity(largest->busbw_gbs);
        attempt->measurement = isnan(attempt->gbs) ? NULL : largest;
    }
    for (size_t end = 0; end < 2; end++)
        if (picks.one_way[end] && !attempt->incident)
            attempt->one_way_gbs[end] = words_quantity(picks.one_way[end]->busbw_gbs);
    attempt->host_only =
        attempt->retest && engine_uses_gpus(g->engine) && engine_uses_hosts(picks.engine);
    if (!attempt->host_only)
        summarise(result, attempt, &picks);
}

static void count_crowds(struct pool *pool, const struct pair_results *results)
{
    struct keyed_list jobs = {0};
    LIST_EACH (struct pair_result, result, results)
        LIST_EACH (struct attempt, attempt, &result->attempts)
            keyed_add(pool, &jobs,
                      (struct keyed){{result->rail, attempt->round, pair_result_is_near(result)},
                                     attempt});
    keyed_sort(&jobs);
    for (struct keyed_list round; (round = keyed_take(&jobs, 2)).count;) {
        size_t far = 0;
        LIST_EACH (const struct keyed, job, &round)
            far += !job->key[2];
        LIST_EACH (const struct keyed, job, &round) {
            struct attempt *attempt = (struct attempt *)job->item;
            attempt->crowd = round.count;
            attempt->far_crowd = far;
        }
    }
}

static void find_neighbours(struct pool *pool, const struct pair_results *results)
{
    const size_t *leaves = results->seating.leaves;
    struct keyed_list ends = {0};
    LIST_EACH (struct pair_result, result, results) {
        /* A job that is known to stay within its leaf takes no uplink. */
        for (size_t end = 0; !(leaves && result->near) && end < 2; end++) {
            const size_t place = leaves ? leaves[result->ends[end]] : result->ends[end];
            LIST_EACH (struct attempt, attempt, &result->attempts)
                if (attempt->retest)
                    keyed_add(
                        pool, &ends,
                        (struct keyed){{result->rail, attempt->round, (int64_t)place}, attempt});
        }
    }
    keyed_sort(&ends);
    for (struct keyed_list round; (round = keyed_take(&ends, 2)).count;) {
        for (size_t i = 1; i < round.count; i++) {
            struct attempt *lower = (struct attempt *)round.at[i - 1].item;
            struct attempt *higher = (struct attempt *)round.at[i].item;
            if (lower != higher &&
                round.at[i].key[2] - round.at[i - 1].key[2] <= (leaves ? 0 : PAIR_NEAR_POSITIONS))
                lower->neighboured = higher->neighboured = true;
        }
    }
}

/* A port that is cabled to the wrong leaf reaches its neighbours only across the spine. */
static bool is_astray(struct pool *pool, const struct run *run, const struct seating *seating,
                      const struct pair_result *result)
{
    size_t leaves[2] = {MAP_NONE, MAP_NONE};
    for (size_t end = 0; seating->leaves && seating->map.discovered && end < 2; end++) {
        const struct node *node = &run->nodes.at[result->ends[end]];
        const char *label = pair_result_port(run, result, result->ends[end]);
        LIST_EACH (const struct port, port, &node->ports)
            if (str_starts_with(label, port->device) && str_equal(port_label(pool, port), label))
                leaves[end] = fabric_map_leaf(pool, &seating->map, node->name, port);
    }
    return leaves[0] != leaves[1] && leaves[0] != MAP_NONE && leaves[1] != MAP_NONE;
}

static struct pair_results find(struct pool *pool, const struct run *run, bool across)
{
    struct pool scratch = {0};
    struct gathering g = {.pool = &scratch, .run = run, .across = across};
    gather(&g);
    g.pool = pool;
    struct pair_results results = {0};
    if (!across)
        results.seating = seating_find(pool, run);
    for (struct keyed_list pair; (pair = keyed_take(&g.readings, PAIR_PARTS)).count;) {
        struct pair_result *result = LIST_PUSH(pool, &results);
        if (!result)
            break;
        const int64_t *key = pair.at->key;
        *result = (struct pair_result){
            .ends = {(size_t)key[LOW_END], (size_t)key[HIGH_END]},
            .rail = key[RAIL],
            .peer_rail = key[PEER_RAIL],
            .level = {.typical_gbs = NAN, .noise = NAN, .slow_gbs = NAN, .peak_gbs = NAN}};
        result->first_gbs = result->retest_gbs = result->gbs = result->latency_us = NAN;
        for (struct keyed_list job; (job = keyed_take(&pair, JOB_PARTS)).count;)
            take_job(&g, result, job);
        result->by_fabric = results.seating.leaves != NULL;
        result->near = seating_is_near(&results.seating, result->ends[0], result->ends[1]) &&
                       !is_astray(&scratch, run, &results.seating, result);
    }
    count_crowds(&scratch, &results);
    find_neighbours(&scratch, &results);
    pair_level_find(&scratch, run, &results);
    pool->failed |= scratch.failed;
    pool_release(&scratch);
    return results;
}

struct pair_results pair_results_find(struct pool *pool, const struct run *run)
{
    return find(pool, run, false);
}

struct pair_results pair_results_across(struct pool *pool, const struct run *run)
{
    return find(pool, run, true);
}

static int compare_results(const void *left, const void *right)
{
    const struct pair_result *a = left;
    const struct pair_result *b = right;
    if (a->rail != b->rail)
        return a->rail < b->rail ? -1 : 1;
    const size_t end = a->ends[0] == b->ends[0];
    return (a->ends[end] > b->ends[end]) - (a->ends[end] < b->ends[end]);
}

const struct pair_result *pair_results_get(const struct pair_results *results, int64_t rail,
                                           size_t a, size_t b)
{
    const struct pair_result wanted = {.ends = {MIN_OF(a, b), MAX_OF(a, b)}, .rail = rail};
    if (!results->count)
        return NULL;
    return bsearch(&wanted, results->at, results->count, sizeof wanted, compare_results);
}

bool pair_result_is_slow(const struct pair_result *result)
{
    return result->gbs < result->level.slow_gbs;
}

bool pair_result_is_near(const struct pair_result *result)
{
    return result->near;
}

size_t pair_result_other(const struct pair_result *result, size_t node)
{
    return result->ends[result->ends[0] == node];
}

static const char *of_node(const struct run *run, size_t node, const struct strings *nodes,
                           const struct strings *values)
{
    return values->count == 2 ? values->at[!str_equal(nodes->at[0], run->nodes.at[node].name)] : "";
}

const char *pair_result_device(const struct run *run, const struct pair_result *result, size_t node)
{
    const struct measurement *m = result->measurement;
    if (m)
        return of_node(run, node, &m->nodes, &m->devices);
    return result->incident
               ? of_node(run, node, &result->incident->nodes, &result->incident->devices)
               : "";
}

const char *pair_result_port(const struct run *run, const struct pair_result *result, size_t node)
{
    const struct measurement *m = result->measurement;
    if (m)
        return of_node(run, node, &m->nodes, &m->ports);
    return result->incident ? of_node(run, node, &result->incident->nodes, &result->incident->ports)
                            : "";
}

size_t *pair_result_classes(struct pool *pool, const struct run *run)
{
    size_t *classes = pool_array(pool, run->nodes.count, sizeof *classes);
    for (size_t i = 0; classes && i < run->nodes.count; i++)
        classes[i] = run->classes.count;
    for (size_t c = 0; classes && c < run->classes.count; c++) {
        const struct strings *names = &run->classes.at[c].nodes;
        for (size_t i = 0; i < names->count; i++) {
            const struct node *node = run_find_node(run, names->at[i]);
            if (node)
                classes[node - run->nodes.at] = c;
        }
    }
    return classes;
}
