/* The steps of merge_runs, in their order. */
#ifndef GPUAUDIT_PLAN_ACCEPTANCE_MERGE_PARTS_H
#define GPUAUDIT_PLAN_ACCEPTANCE_MERGE_PARTS_H

#include "model/pairs/result.h"
#include "model/run.h"

struct merging {
    struct run *run;
    const struct run *later;
    struct pool *pool;               /* scratch */
    struct pair_results first_pairs; /* of which merge_drop_stale spoils the pointers */
    struct pair_results later_pairs;
};

struct fault_record {
    struct finding finding;
    bool as_slow; /* its pairs are no faster in the later run */
};

struct faults {
    struct fault_record *at;
    size_t count;
    size_t room;
};

/* Fails with a sentence that is to follow the later run's name. */
int merge_check(const struct run *run, const struct run *later, struct error *err);
/* The first run's findings on the network, which judging the merged run overwrites. */
struct faults merge_copy_faults(const struct merging *merging);
/* Takes the replaced nodes out of the gaps. */
void merge_revise_gaps(const struct merging *merging);
/* For each of first_pairs: whether it stays although one end is replaced. NULL for memory. */
const bool *merge_spare_pairs(const struct merging *merging);
/* Removes the measurements, incidents and loads that the later run replaces. */
void merge_drop_stale(const struct merging *merging);
/* Once the later run is in: notes what lacks a result, and what was never tested together. */
void merge_add_gaps(const struct merging *merging);
/* Once the merged run is judged: makes it incomplete where it is wrongly silent on a later node. */
void merge_add_doubts(const struct merging *merging);
/* Likewise where one of those findings is gone, and the later run did not test it. */
void merge_keep_faults(const struct merging *merging, const struct faults *faults);

/* Whether merge_keep_faults left the gap, and whether the later run closes such a gap. */
bool merge_is_open_fault(const struct gap *gap);
bool merge_tests_fault(const struct merging *merging, const struct gap *gap);
/* Copies the gap into the run, unless it has no nodes. */
void merge_add_gap(struct run *run, enum stage_name stage, const struct strings *nodes,
                   const char *reason, bool incomplete);
/* How many of the names are of the later run's nodes. */
size_t merge_count_replaced(const struct merging *merging, const struct strings *names);

#endif
