/* Whether a judged run shows that a concern's check passes on its device. Not being found is not
 * enough: the node, device or pair may simply not have been tested. */
#ifndef GPUAUDIT_JUDGE_HISTORY_CLEARANCE_H
#define GPUAUDIT_JUDGE_HISTORY_CLEARANCE_H

#include "judge/inside/trials.h"
#include "model/pairs/result.h"
#include "util/positions.h"

/* Set the members down to `known`, and zero the rest. */
struct clearance {
    struct pool *pool;
    const struct run *run;
    struct concerns earlier; /* open before the run, by node */
    struct concerns now;     /* all that it finds, muted or slight too; by node */
    struct strings known;    /* the nodes of the runs before it */
    /* The rest is made once needed. */
    struct positions *tests; /* in run->measurements, by node */
    size_t *classes;         /* by node */
    struct trials *trials;   /* by node */
    struct pair_results pairs;
    struct positions *pairs_of; /* in pairs, by node: those that had peers */
    LIST(struct panel) panels;
};

/* The caller has made sure that the run does not find the concern. */
bool clearance_covers(struct clearance *clearance, const struct concern *concern);
/* Whether it is covered, and by a run that would have shown it were it still there. */
bool clearance_clears(struct clearance *clearance, const struct concern *concern);

/* NULL when the run has no such check. */
const struct check_outcome *clearance_find_outcome(const struct run *run, const char *id);
/* node is "" for any. */
bool clearance_went_unchecked(const struct check_outcome *outcome, const char *node);

/* The devices that a finding names as "GPU[0-3]" or "GPU2 mlx5_2:1, GPU5 mlx5_5:1". */
struct strings clearance_list_devices(struct pool *pool, const char *devices);

#endif
