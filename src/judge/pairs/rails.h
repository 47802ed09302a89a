/* Words for the rails on which one fault showed. */
#ifndef GPUAUDIT_JUDGE_PAIRS_RAILS_H
#define GPUAUDIT_JUDGE_PAIRS_RAILS_H

#include "judge/check.h"

/* One result for each rail, kept in the order of the rails. A zeroed list is empty. */
struct pair_rails {
    struct result_refs results;
};

void pair_rails_add(struct pool *pool, struct pair_rails *rails, const struct pair_result *result);
/* What a node used on those rails: "GPU3 mlx5_3:1, GPU4 mlx5_4:1", or "eth0". Over NCCL's
 * sockets that is the interface, or "" if there is a choice, and never the GPU. */
const char *pair_rails_devices(const struct judge *judge, const struct pair_rails *rails,
                               size_t node);
/* " on rail 3 (GPU3 mlx5_3:1)", " on rails 3, 4" or " on all 8 rails"; "" when the run had one rail
 * with no port. node may be NO_NODE. */
const char *pair_rails_say(const struct judge *judge, const struct pair_rails *rails, size_t node);

#endif
