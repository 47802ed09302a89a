/* The part of yardstick.h for the speed between nodes. */
#ifndef GPUAUDIT_JUDGE_HISTORY_YARDSTICK_PAIRS_H
#define GPUAUDIT_JUDGE_HISTORY_YARDSTICK_PAIRS_H

#include "judge/history/panel.h"

/* For each node of the run, whether the panel's fault would have shown on it. NULL for memory. */
bool *yardstick_pairs_show(struct clearance *clearance, const struct panel *panel);

#endif
