/* Nodes that share a fault pass every comparison with each other. So a check that compares has
 * cleared a concern only if what it compared with was sound. */
#ifndef GPUAUDIT_JUDGE_HISTORY_YARDSTICK_H
#define GPUAUDIT_JUDGE_HISTORY_YARDSTICK_H

#include "judge/history/clearance.h"

/* For a concern that the run covers. True also where its check compares nothing. */
bool yardstick_is_sound(struct clearance *clearance, const struct concern *concern);

#endif
