/* How long to sample a size, and how far to go. Workers and the simulator decide alike by these. */
#ifndef GPUAUDIT_MODEL_SAMPLING_H
#define GPUAUDIT_MODEL_SAMPLING_H

#include "model/task.h"

enum { SAMPLING_MOST_BLOCKS = 15 };

/* The blocks timed at one size. Zeroed, it has none. */
struct tally {
    size_t blocks;
    double call_s[SAMPLING_MOST_BLOCKS];
    int64_t calls;
    int64_t longest_calls; /* of any block so far */
    double spent_s;
};

/* How to sample `bytes`. The small end of a pair's test gives only the latency, which is judged far
 * more coarsely than bandwidth, and so gets a few short blocks. */
struct sweep sampling_at(const struct sweep *sweep, int64_t bytes);

/* How many calls the next block should have. */
int64_t sampling_calls(const struct sweep *sweep, double call_s);

/* A block of over twice the calls of any before replaces them: a slow start had misled us. */
void tally_add(struct tally *tally, int64_t calls, double call_s);
bool tally_is_enough(const struct tally *tally, const struct sweep *sweep);
double tally_median_s(const struct tally *tally);
/* The blocks' median distance from their median; NAN for a single block. */
double tally_spread_percent(const struct tally *tally);

/* The audit moves floats: this rounds a size down to those, and gives at least one. */
int64_t sampling_whole_floats(int64_t bytes);

/* A size, and the time of one call. */
struct point {
    int64_t bytes;
    double call_s;
};

/* Whether a curve ends at its latest point. */
bool sampling_curve_is_done(const struct sweep *sweep, struct point earlier, struct point latest);
/* The first size of a climb to the plateau. */
int64_t sampling_climb_start_bytes(int64_t smallest_bytes);
/* Whether a call is long enough to show the link's speed, and not its fixed costs. `smallest` is
 * the sweep's first point. */
bool sampling_is_on_plateau(const struct sweep *sweep, struct point smallest, struct point latest);
/* The size to try after one that is not. It cannot take more than twice what is needed. */
int64_t sampling_next_bytes(const struct sweep *sweep, struct point latest);

#endif
