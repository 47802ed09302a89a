/* The localiser on a merged run. No pair joins the nodes of two runs, and each run made just the
 * retests that its own pairs called for. So each is heard by itself, with all the pairs it had. */
#ifndef GPUAUDIT_JUDGE_ORIGINS_H
#define GPUAUDIT_JUDGE_ORIGINS_H

#include "judge/localiser/localise.h"

/* Replaces the cohorts by those of each run, and the rulings by those of theirs that still hold.
 * Running out of memory sets pool->failed. */
void origins_localise(struct pool *pool, const struct run *run, struct localisation *found);

/* The run that a cohort is of, as merged_origin_of has it. */
size_t origins_of_cohort(const struct cohort *cohort);
/* The end of a summary, for a ruling that is older than its nodes' results; or "". */
const char *origins_say_age(const struct run *run, const struct ruling *ruling);

#endif
