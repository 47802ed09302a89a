/* Judging the jobs that files tell of. They were not planned as an audit's are, and cannot be run
 * again, so where a check of an audit means the same, its answer comes from here. */
#ifndef GPUAUDIT_JUDGE_JOBS_JOBS_H
#define GPUAUDIT_JUDGE_JOBS_JOBS_H

#include "judge/check.h"

/* Makes the appraisals, before any check. */
void jobs_appraise(struct judge *judge);
/* Returns whether it has answered the check being run. */
bool jobs_take_over(struct judge *judge);

/* For the files of this folder. */

/* Adds any findings, and gives the answer for the job's hosts that those leave: never a fault. */
typedef struct answer job_question(struct judge *judge, const struct logged_job *job);
void jobs_ask(struct judge *judge, job_question *question);

/* The first of the job's lags with at least this proof, or NULL. */
const struct logged_lag *jobs_lag(const struct logged_job *job, enum lag_proof proof);
enum stage_name jobs_stage(const struct logged_job *job);
/* A finding on a host, or with "" on none. Its evidence gains the job's place in the files. */
void jobs_blame(struct judge *judge, const struct logged_job *job, const char *host,
                struct draft draft);

/* Runs of one test on as many ranks, nodes and GPUs of one model, up to one size. */
struct like_jobs {
    const struct logged_job **at;
    size_t count;
    size_t room;
};

void jobs_add(struct pool *pool, struct like_jobs *jobs, const struct logged_job *job);
/* From this many runs on, one finding tells of them all. `first` is that of the first run. */
enum { JOBS_CROWD = 7 };
void jobs_blame_crowd(struct judge *judge, struct like_jobs crowd, const char *symptom,
                      struct draft first);

/* Those with a speed of their own, sorted so that like ones stand together. */
struct like_jobs jobs_sort(const struct judge *judge);
/* Takes like ones off the front. */
struct like_jobs jobs_take_like(struct like_jobs *rest);

job_question jobs_corrupt, jobs_error, jobs_ended, jobs_unreachable, jobs_sockets;
check_test jobs_failed, jobs_corrupt_nodes, jobs_failing_pairs, jobs_slow_inside, jobs_slow_nodes,
    jobs_slow_links, jobs_slow_groups, jobs_tiers;
/* Whether jobs_failing_pairs tells of it. */
bool jobs_is_failing_pair(const struct logged_job *job);
/* Whether a check that compares like results has named one of its hosts. */
bool jobs_is_singled_out(const struct judge *judge, const struct logged_job *job);

#endif
