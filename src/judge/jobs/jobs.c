#include "judge/jobs/jobs.h"

#include "judge/roll.h"
#include "model/words.h"
#include "util/str.h"

#include <stdlib.h>
#include <string.h>

#define NOT_SHOWN "no job in the files shows this"

static const struct {
    const char *check;
    bool between_nodes;
    check_test *test;
    job_question *question;
} answers[] = {
    {"data.corrupt", false, jobs_corrupt_nodes, jobs_corrupt},
    {"node.error", false, NULL, jobs_error},
    {"node.job-failed", false, jobs_failed, jobs_ended},
    {"net.unreachable", true, jobs_failing_pairs, jobs_unreachable},
    {"net.socket-fallback", true, NULL, jobs_sockets},
    {"gpu.slow-node", false, jobs_slow_inside, NULL},
    {"net.slow-node", true, jobs_slow_nodes, NULL},
    {"net.slow-group", true, jobs_slow_groups, NULL},
    {"net.slow-link", true, jobs_slow_links, NULL},
    {"net.tiers", true, jobs_tiers, NULL},
    {"perf.all-reduce", false, check_perf_collective, NULL},
    {"perf.cluster-allreduce", true, check_perf_collective, NULL},
    {"perf.cluster-sendrecv", true, check_perf_collective, NULL},
};

/* Each node's answer is given once: not checked if any job leaves it so. */
static void collect(struct judge *judge, job_question *question, struct answer otherwise)
{
    struct answer *all = pool_array(judge->pool, judge->run->nodes.count, sizeof *all);
    LIST_EACH (const struct logged_job, job, &judge->run->jobs) {
        const struct answer answer = question(judge, job);
        LIST_EACH (const struct logged_host, host, &job->hosts) {
            const size_t node = judge_position(judge, host->name);
            if (all && node != NO_NODE && answer.kind > all[node].kind)
                all[node] = answer;
        }
    }
    for (size_t node = 0; all && node < judge->run->nodes.count; node++)
        answer_give(judge, node, NULL, all[node].kind ? all[node] : otherwise);
}

void jobs_ask(struct judge *judge, job_question *question)
{
    if (judge->run->jobs.count)
        collect(judge, question, NOT_APPLICABLE);
}

bool jobs_take_over(struct judge *judge)
{
    const struct run *run = judge->run;
    for (size_t i = 0; run->imported && run->jobs.count && i < COUNT_OF(answers); i++) {
        if (!str_equal(answers[i].check, judge->check->id))
            continue;
        const struct answer otherwise = answers[i].between_nodes && run->nodes.count < 2
                                            ? NOT_APPLICABLE
                                            : NOT_CHECKED(NOT_SHOWN);
        const struct roll *roll = &judge->rolls[judge->check - checks];
        if (answers[i].test)
            answers[i].test(judge);
        if (answers[i].question)
            collect(judge, answers[i].question, otherwise);
        const bool unanswered = !answers[i].question && !roll->passed && !roll->unchecked.count;
        for (size_t node = 0; unanswered && node < run->nodes.count; node++)
            answer_give(judge, node, NULL, otherwise);
        return true;
    }
    return false;
}

const struct logged_lag *jobs_lag(const struct logged_job *job, enum lag_proof proof)
{
    LIST_EACH (const struct logged_lag, lag, &job->lags)
        if (lag->proof >= proof)
            return lag;
    return NULL;
}

enum stage_name jobs_stage(const struct logged_job *job)
{
    /* The watchdog's ranks may be on any number of nodes. */
    if (!job->hosts.count && job->watches.count)
        return STAGE_CLUSTER;
    return job->hosts.count > 2                        ? STAGE_CLUSTER
           : job->hosts.count == 2 || job->spans_nodes ? STAGE_PAIRS
                                                       : STAGE_INTRA;
}

void jobs_blame(struct judge *judge, const struct logged_job *job, const char *host,
                struct draft draft)
{
    struct pool *pool = judge->pool;
    draft.node = judge_position(judge, host);
    draft.stage = MAX_OF(draft.stage, jobs_stage(job));
    draft.observed = pool_printf(pool, "%s; in %s", draft.observed ? draft.observed : draft.summary,
                                 logged_job_place(pool, job));
    struct strings *names = draft.node == NO_NODE ? pool_array(pool, 1, sizeof *names) : NULL;
    if (names) {
        *names = logged_job_names(pool, job);
        draft.with = names;
    }
    judge_add(judge, draft);
}

static int64_t top_bytes(const struct logged_job *job)
{
    const struct logged_row *top = logged_job_top(job);
    return top && words_quantity(top->busbw_gbs) > 0 ? top->bytes : 0;
}

static int compare_kinds(const struct logged_job *a, const struct logged_job *b)
{
    const int64_t keys[][2] = {{a->ranks, b->ranks},
                               {(int64_t)a->hosts.count, (int64_t)b->hosts.count},
                               {top_bytes(a), top_bytes(b)}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    int order = strcmp(a->test, b->test);
    order = order ? order : strcmp(a->engine, b->engine);
    return order ? order : strcmp(a->hosts.at->gpu, b->hosts.at->gpu);
}

static int compare_jobs(const void *left, const void *right)
{
    const struct logged_job *a = *(const struct logged_job *const *)left;
    const struct logged_job *b = *(const struct logged_job *const *)right;
    const int order = compare_kinds(a, b);
    return order ? order : (a > b) - (a < b);
}

struct like_jobs jobs_sort(const struct judge *judge)
{
    struct like_jobs all = {0};
    LIST_EACH (const struct logged_job, job, &judge->run->jobs) {
        bool sound = job->source == JOB_OF_TEST && job->ranks > 1 && job->hosts.count &&
                     !*job->caveat && top_bytes(job) > 0;
        LIST_EACH (const struct logged_host, host, &job->hosts)
            sound = sound && str_equal(host->gpu, job->hosts.at->gpu) &&
                    host->ranks == job->hosts.at->ranks;
        if (sound)
            jobs_add(judge->pool, &all, job);
    }
    if (all.count)
        qsort(all.at, all.count, sizeof(void *), compare_jobs);
    return all;
}

struct like_jobs jobs_take_like(struct like_jobs *rest)
{
    struct like_jobs like = {rest->at, 0, 0};
    while (like.count < rest->count && !compare_kinds(rest->at[0], rest->at[like.count]))
        like.count++;
    rest->at = like.count ? rest->at + like.count : rest->at;
    rest->count -= like.count;
    return like;
}
