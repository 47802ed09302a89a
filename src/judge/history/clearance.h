/* Whether a judged run shows that a concern's check passes on its device. Not being found is not
 * enough: the node, device or pair may simply not have been tested. */
#ifndef GPUAUDIT_JUDGE_HISTORY_CLEARANCE_H
#define GPUAUDIT_JUDGE_HISTORY_CLEARANCE_H

#include "model/run.h"
#include "util/positions.h"

/* Set the members down to `earlier`, and zero the rest. */
struct clearance {
    struct pool *pool;
    const struct run *run;
    struct concerns earlier; /* open before the run, by node */
    struct positions *tests; /* in run->measurements, by node, once needed */
};

/* The caller has made sure that the run does not find the concern. */
bool clearance_covers(struct clearance *clearance, const struct concern *concern);
/* Whether it is covered, and by a run that would have shown it were it still there. */
bool clearance_clears(struct clearance *clearance, const struct concern *concern);

/* The devices that a finding names as "GPU[0-3]" or "GPU2 mlx5_2:1, GPU5 mlx5_5:1". */
struct strings clearance_list_devices(struct pool *pool, const char *devices);

#endif
