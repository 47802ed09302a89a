#include "model/sampling.h"

#include "util/stats.h"

#include <math.h>
#include <string.h>

/* Two blocks that disagree always get a third, whatever it costs. */
enum { TIE_BREAK_BLOCKS = 3 };
/* The curve is flat when doubling the size gains less than this. */
#define FLAT_GAIN_PER_DOUBLING 0.04
/* A call this many times enough_s ends a sweep, flat or not. */
#define FAR_TOO_LONG 8
/* On the plateau, a call's latency is at most this share of its time. */
#define LATENCY_SHARE 0.15
#define LATENCY_BLOCK_S 0.005
#define LATENCY_TIGHT_PERCENT 5.0
#define LARGEST_LATENCY_BYTES KIB

struct sweep sampling_at(const struct sweep *sweep, int64_t bytes)
{
    struct sweep at = *sweep;
    if (sweep->ends_only && bytes <= LARGEST_LATENCY_BYTES) {
        at.block_s = fmin(at.block_s, LATENCY_BLOCK_S);
        at.blocks = MIN_OF(at.blocks, TIE_BREAK_BLOCKS);
        at.tight_percent = fmax(at.tight_percent, LATENCY_TIGHT_PERCENT);
    }
    return at;
}

int64_t sampling_calls(const struct sweep *sweep, double call_s)
{
    const double calls = fmin(ceil(sweep->block_s / call_s), (double)sweep->max_calls);
    return (int64_t)fmax(calls, (double)MAX_OF(sweep->min_calls, 1));
}

void tally_add(struct tally *tally, int64_t calls, double call_s)
{
    if (calls > 2 * tally->longest_calls)
        *tally = (struct tally){0};
    tally->call_s[tally->blocks++] = call_s;
    tally->calls += calls;
    tally->longest_calls = MAX_OF(tally->longest_calls, calls);
    tally->spent_s += call_s * (double)calls;
}

double tally_median_s(const struct tally *tally)
{
    double sorted_s[SAMPLING_MOST_BLOCKS];
    memcpy(sorted_s, tally->call_s, sizeof sorted_s);
    return stats_median(sorted_s, tally->blocks);
}

double tally_spread_percent(const struct tally *tally)
{
    const double median_s = tally_median_s(tally);
    double distances_s[SAMPLING_MOST_BLOCKS];
    for (size_t i = 0; i < tally->blocks; i++)
        distances_s[i] = fabs(tally->call_s[i] - median_s);
    return tally->blocks < 2 ? NAN : 100 * stats_median(distances_s, tally->blocks) / median_s;
}

bool tally_is_enough(const struct tally *tally, const struct sweep *sweep)
{
    if ((int64_t)tally->blocks >= MIN_OF(MAX_OF(sweep->blocks, 1), SAMPLING_MOST_BLOCKS))
        return true;
    if (tally->blocks >= TIE_BREAK_BLOCKS && tally->spent_s >= sweep->budget_s)
        return true;
    return tally_spread_percent(tally) <= sweep->tight_percent * sqrt((double)tally->blocks);
}

int64_t sampling_whole_floats(int64_t bytes)
{
    const int64_t width = element_bytes(ELEMENT_FLOAT);
    return MAX_OF(bytes / width, 1) * width;
}

int64_t sampling_climb_start_bytes(int64_t smallest_bytes)
{
    return MAX_OF(MIB, smallest_bytes * 2);
}

static bool is_far_too_long(const struct sweep *sweep, struct point latest)
{
    return sweep->enough_s > 0 && latest.call_s > FAR_TOO_LONG * sweep->enough_s;
}

bool sampling_curve_is_done(const struct sweep *sweep, struct point earlier, struct point latest)
{
    if (latest.bytes < sweep->sure_bytes || latest.call_s < sweep->enough_s)
        return false;
    const double growth = (double)latest.bytes / (double)earlier.bytes;
    const double gain = growth * earlier.call_s / latest.call_s - 1;
    return is_far_too_long(sweep, latest) || gain < FLAT_GAIN_PER_DOUBLING * log2(growth);
}

bool sampling_is_on_plateau(const struct sweep *sweep, struct point smallest, struct point latest)
{
    /* With a large --min-bytes the first point is more than latency, and the line through both
     * points tells how much. */
    const double byte_s =
        (latest.call_s - smallest.call_s) / (double)(latest.bytes - smallest.bytes);
    const double latency_s = smallest.call_s - byte_s * (double)smallest.bytes;
    return is_far_too_long(sweep, latest) ||
           (latest.call_s >= sweep->enough_s && latency_s <= LATENCY_SHARE * latest.call_s);
}

int64_t sampling_next_bytes(const struct sweep *sweep, struct point latest)
{
    /* A small call may have gone no further than a buffer. */
    enum { MOST_GROWTH = 32 };
    int64_t growth = 2;
    while (growth < MOST_GROWTH && (double)growth * latest.call_s < sweep->enough_s)
        growth *= 2;
    return latest.bytes * growth;
}
