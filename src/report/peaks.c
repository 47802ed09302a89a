#include "report/peaks.h"

#include "model/pairs/result.h"
#include "model/words.h"
#include "report/terms.h"
#include "util/sort.h"
#include "util/stats.h"
#include "util/str.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TRANSPORTS = 4, TRANSPORT_COLUMNS = 24 };

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static bool is_gpu_pair(const struct measurement *m)
{
    return m->stage == STAGE_INTRA && m->collective != COLLECTIVE_ALL_REDUCE && m->ranks == 2;
}

/* Jobs on a part of the cluster have a table of their own. */
static bool is_on_part(const struct measurement *m)
{
    return m->stage == STAGE_CLUSTER && m->survey;
}

/* By stage, with pairs of GPUs first, and then by collective. */
static int kind_of(const struct measurement *m)
{
    return ((int)m->stage * 2 + !is_gpu_pair(m)) * COLLECTIVE_COUNT + (int)m->collective;
}

static int compare_jobs(const struct reading *left, const struct reading *right)
{
    const struct measurement *a = left->measurement;
    const struct measurement *b = right->measurement;
    int order = ORDER(left->kind, right->kind);
    order = order ? order : ORDER(left->group, right->group);
    order = order ? order : ORDER(left->node, right->node);
    order = order ? order : ORDER(a->round, b->round);
    order = order ? order : ORDER(a->retest, b->retest);
    order = order ? order : ORDER(a->ranks, b->ranks);
    order = order ? order : ORDER(a->devices.count, b->devices.count);
    for (size_t i = 0; !order && i < a->devices.count; i++)
        order = str_compare_natural(a->devices.at[i], b->devices.at[i]);
    return order;
}

static int compare_readings(const void *left, const void *right)
{
    const struct measurement *a = ((const struct reading *)left)->measurement;
    const struct measurement *b = ((const struct reading *)right)->measurement;
    int order = compare_jobs(left, right);
    order = order ? order : ORDER(a->bytes, b->bytes);
    return order ? order : ORDER(a, b);
}

static uint64_t part_of_reading(const void *item, size_t part)
{
    const struct reading *reading = item;
    return part == 0 ? (uint64_t)reading->kind : part == 1 ? reading->group : reading->node;
}

/* Only one node's readings of one kind are compared with each other. */
static void sort_readings(struct reading *readings, size_t count)
{
    sort_by_key(readings, count, sizeof *readings, part_of_reading, 3);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && readings[end].kind == readings[first].kind &&
               readings[end].node == readings[first].node)
            end++;
        qsort(readings + first, end - first, sizeof *readings, compare_readings);
    }
}

struct peaks peaks_find(struct pool *pool, const struct run *run)
{
    const size_t *groups = pair_result_classes(pool, run);
    struct reading *readings = pool_array(pool, run->measurements.count, sizeof *readings);
    struct peak *peaks = pool_array(pool, run->measurements.count, sizeof *peaks);
    if (!groups || !readings || !peaks)
        return (struct peaks){0};
    size_t count = 0;
    LIST_EACH (const struct measurement, m, &run->measurements) {
        const struct node *node = m->nodes.count ? run_find_node(run, m->nodes.at[0]) : NULL;
        if (!node || m->stage == STAGE_PAIRS || m->retest || is_on_part(m))
            continue;
        const size_t position = (size_t)(node - run->nodes.at);
        readings[count++] = (struct reading){m, position, groups[position], kind_of(m)};
    }
    sort_readings(readings, count);
    size_t jobs = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_jobs(&readings[i - 1], &readings[i]))
            peaks[jobs++].readings = &readings[i];
        peaks[jobs - 1].count++;
        peaks[jobs - 1].top = readings[i].measurement;
    }
    for (size_t i = 0; i < jobs; i++)
        peaks[i].gbs = words_quantity(peaks[i].top->busbw_gbs);
    return (struct peaks){peaks, jobs};
}

static size_t count_while(struct peaks peaks, sort_test *holds, const void *context)
{
    return sort_count_leading(peaks.at, peaks.count, sizeof *peaks.at, holds, context);
}

static bool is_of_kind(const void *item, const void *measurement)
{
    const struct peak *peak = item;
    return peak->readings->kind == kind_of(measurement);
}

static bool is_before(const void *item, const void *place)
{
    const struct peak *peak = item;
    const struct reading *a = peak->readings;
    const struct reading *b = place;
    return a->group != b->group ? a->group < b->group : a->node < b->node;
}

struct peaks peaks_take_kind(struct peaks *peaks)
{
    if (!peaks->count)
        return *peaks;
    const struct peaks kind = {peaks->at, count_while(*peaks, is_of_kind, peaks->at->top)};
    *peaks = (struct peaks){peaks->at + kind.count, peaks->count - kind.count};
    return kind;
}

struct peaks peaks_narrow(struct peaks kind, size_t group, size_t node)
{
    const bool all = node == SIZE_MAX;
    const struct reading from = {NULL, all ? 0 : node, group, 0};
    const struct reading to = {NULL, all ? SIZE_MAX : node + 1, group, 0};
    const size_t first = count_while(kind, is_before, &from);
    return (struct peaks){kind.at + first, count_while(kind, is_before, &to) - first};
}

struct peaks peaks_last(struct pool *pool, struct peaks kind)
{
    struct peak *lasts = pool_array(pool, 2, sizeof *lasts);
    size_t count = 0;
    for (int rccl = 0; lasts && rccl < 2; rccl++) {
        const struct peak *last = NULL;
        LIST_EACH (const struct peak, peak, &kind)
            if ((peak->top->engine == ENGINE_RCCL) == rccl &&
                (!last || peak->top->round > last->top->round))
                last = peak;
        if (last)
            lasts[count++] = *last;
    }
    return (struct peaks){lasts, count};
}

const struct expectation *peaks_expectation(const struct run *run, const struct measurement *top)
{
    const struct expectation *best = NULL;
    LIST_EACH (const struct expectation, each, &run->expectations)
        if (str_equal(each->stage, stage_name_names[top->stage]) &&
            str_equal(each->collective, collective_names[top->collective]) &&
            (!best ||
             fabs(each->measured_gbs - top->busbw_gbs) < fabs(best->measured_gbs - top->busbw_gbs)))
            best = each;
    /* The other vendor's would be nearest, if nothing were expected of this one. */
    return best && terms_of_run(run).count > 1 &&
                   fabs(best->measured_gbs / top->busbw_gbs - 1) > 0.1
               ? NULL
               : best;
}

struct spread peaks_spread(struct pool *pool, struct peaks peaks)
{
    struct spread spread = {0};
    struct route route = {0};
    double *speeds = pool_array(pool, peaks.count, sizeof *speeds);
    LIST_EACH (const struct peak, peak, &peaks) {
        if (!speeds || isnan(peak->gbs))
            continue;
        speeds[spread.count++] = peak->gbs;
        if (!spread.lowest || peak->gbs < spread.lowest->gbs)
            spread.lowest = peak;
        if (!spread.highest || peak->gbs > spread.highest->gbs)
            spread.highest = peak;
        route_add(pool, &route, peak->top);
    }
    spread.median_gbs = stats_median(speeds, spread.count);
    spread.size = route_sizes(pool, &route);
    spread.route = route_words(pool, &route);
    return spread;
}

const char *peaks_name(struct pool *pool, const struct measurement *measurement)
{
    static const char *const names[] = {
        [COLLECTIVE_ALL_REDUCE] = "all-reduce",
        [COLLECTIVE_SENDRECV] = "sendrecv",
        [COLLECTIVE_COPY_TO_GPU] = "copy, host to GPU",
        [COLLECTIVE_COPY_FROM_GPU] = "copy, GPU to host",
        [COLLECTIVE_COPY_WITHIN_GPU] = "copy, within a GPU",
        [COLLECTIVE_COPY_TO_PEER] = "copy, GPU pairs",
        [COLLECTIVE_SEND] = "send",
        [COLLECTIVE_SEND_BACK] = "send",
        [COLLECTIVE_COMPUTE_LOAD] = "compute load",
        [COLLECTIVE_ALLTOALL] = "alltoall",
    };
    const size_t collective = measurement->collective;
    const char *name =
        collective < COUNT_OF(names) ? names[collective] : collective_names[collective];
    if (collective_is_copy(measurement->collective))
        return name;
    return pool_printf(pool, "%s, %s", name,
                       is_gpu_pair(measurement)              ? "GPU pairs"
                       : measurement->stage == STAGE_CLUSTER ? "cluster"
                                                             : "in a node");
}

void route_add(struct pool *pool, struct route *route, const struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->transports.count; i++)
        if (route->transports.count < MOST_TRANSPORTS)
            strings_add_unique(pool, &route->transports,
                               words_clip(pool, measurement->transports.at[i], TRANSPORT_COLUMNS));
    route->shared |= measurement->shared;
    if (measurement->bytes > 0 && (!route->least_bytes || measurement->bytes < route->least_bytes))
        route->least_bytes = measurement->bytes;
    route->most_bytes = MAX_OF(route->most_bytes, measurement->bytes);
}

const char *route_words(struct pool *pool, const struct route *route)
{
    const char *transports = strings_join(pool, &route->transports, "+");
    if (!route->shared)
        return transports;
    return pool_printf(pool, "%s%sshared", transports, *transports ? ", " : "");
}

const char *route_sizes(struct pool *pool, const struct route *route)
{
    if (route->least_bytes == route->most_bytes)
        return route->most_bytes ? words_bytes(pool, route->most_bytes) : "-";
    return pool_printf(pool, "%s-%s", words_bytes(pool, route->least_bytes),
                       words_bytes(pool, route->most_bytes));
}
