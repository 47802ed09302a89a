#include "judge/judge.h"

#include "judge/classes/classes.h"
#include "judge/classes/layout.h"
#include "judge/findings.h"
#include "judge/history/news.h"
#include "judge/inside/pace.h"
#include "judge/jobs/jobs.h"
#include "judge/origins.h"
#include "judge/roll.h"
#include "judge/site/mutes.h"
#include "judge/subjects.h"
#include "model/omission.h"
#include "model/vendor.h"
#include "util/hostlist.h"
#include "util/str.h"

static enum run_status find_status(struct pool *pool, const struct run *run)
{
    const enum severity worst = run->findings.count ? run->findings.at[0].severity : SEVERITY_INFO;
    if (worst == SEVERITY_FAIL)
        return STATUS_FAIL;
    if (judge_incomplete_reasons(pool, run).count)
        return STATUS_INCOMPLETE;
    return worst == SEVERITY_WARN ? STATUS_WARN : STATUS_PASS;
}

static void find_verdicts(struct judge *judge)
{
    const struct sets sets = sets_find(judge->pool, judge->run);
    for (size_t i = 0; i + 1 < sets.count; i++) {
        const struct set *sweep = &sets.at[i];
        const bool bisected = !sweep->probe && sweep[1].probe && sweep->symptom != SYMPTOM_NONE;
        struct verdict *verdict = bisected ? LIST_PUSH(judge->pool, &judge->verdicts) : NULL;
        if (verdict)
            *verdict = sets_verdict(judge->pool, judge->run, &sets, sweep);
    }
}

static void sort_vendors(struct judge *judge)
{
    for (size_t i = 0; i < judge->run->nodes.count; i++) {
        const struct node *node = &judge->run->nodes.at[i];
        const bool amd = judge->subjects[i].amd = node_is_amd(node);
        if (amd || node->gpus.count || node->unseen_gpus.count)
            judge->nodes_for[amd ? FOR_AMD : FOR_NVIDIA]++;
    }
}

/* Each step relies on the memory of those before it, so it stops when that runs out. */
static void judge_in_steps(struct judge *judge, struct run *run)
{
    struct pool *pool = judge->pool;
    judge->subjects = pool_array(pool, run->nodes.count, sizeof *judge->subjects);
    judge->named = pool_array(pool, run->nodes.count, check_count * sizeof *judge->named);
    judge->explained = pool_array(pool, run->incidents.count, sizeof *judge->explained);
    judge->rolls = pool_array(pool, check_count, sizeof *judge->rolls);
    judge->trials = trials_find(pool, run);
    if (pool->failed)
        return;
    subjects_enrol(judge);
    sort_vendors(judge);
    classes_form(judge, run);
    if (pool->failed || run->pool.failed)
        return;
    layout_find(judge);
    judge->pairs = pair_results_find(pool, run);
    subjects_follow_jobs(judge);
    pace_weigh(pool, run, judge->trials);
    find_verdicts(judge);
    judge->across = pair_results_across(pool, run);
    judge->network = localise(pool, run, &judge->pairs, NULL);
    if (run->merges.count)
        origins_localise(pool, run, &judge->network);
    subjects_note_doubts(judge);
    jobs_appraise(judge);
    for (size_t i = 0; i < check_count && !pool->failed; i++) {
        judge->check = &checks[i];
        if (jobs_take_over(judge))
            continue;
        if (checks[i].narrow)
            checks[i].narrow(judge);
        if (checks[i].test)
            checks[i].test(judge);
        answer_ask_all(judge);
    }
    if (pool->failed)
        return;
    roll_publish(judge);
    mutes_apply(judge);
    findings_publish(judge, run);
    if (*run->history.path && !pool->failed && !run->pool.failed)
        news_publish(pool, run);
}

int judge_run(struct run *run, struct error *err)
{
    struct pool scratch = {0};
    struct judge judge = {.run = run, .output = run, .pool = &scratch};
    run_sort_nodes(run);
    run->classes.count = 0;
    run->expectations.count = 0;
    run->checks.count = 0;
    run->findings.count = 0;
    run->history.open.count = 0;
    run->history.news.count = 0;
    site_policy_complete(&run->policy.site);
    LIST_EACH (struct node, node, &run->nodes)
        site_policy_mark_ports(&run->policy.site, node);
    /* The checks of an audit rely on how it plans its jobs. Imported ones are in run->jobs. */
    const size_t measured = run->measurements.count;
    run->measurements.count = run->imported ? 0 : measured;
    judge_in_steps(&judge, run);
    run->measurements.count = measured;
    run->status = find_status(&scratch, run);
    const bool failed = scratch.failed || run->pool.failed;
    pool_release(&scratch);
    if (failed && run->status != STATUS_FAIL)
        run->status = STATUS_INCOMPLETE;
    return failed ? FAIL_NO_MEMORY(err) : 0;
}

struct strings judge_incomplete_reasons(struct pool *pool, const struct run *run)
{
    const struct omissions omissions = omissions_find(pool, run);
    struct strings reasons = {0};
    LIST_EACH (const struct omission, omission, &omissions)
        if (omission->incomplete)
            strings_add(pool, &reasons, omission_sentence(pool, omission, HOSTS_COLUMNS));
    return reasons;
}

/* A finding that does not single out its nodes carries the unsure cause instead. */
static bool singles_out(const struct finding *finding, const struct check *check)
{
    struct pool scratch = {0};
    const bool sure = str_equal(finding->cause, check->cause) ||
                      str_equal(finding->cause, vendor_amd_advice(&scratch, check->cause));
    pool_release(&scratch);
    return sure;
}

const char *judge_reason_to_sit_out(const struct run *run, const char *node)
{
    LIST_EACH (const struct finding, finding, &run->findings) {
        /* A node that hangs does so whether or not the site wants to hear of it. */
        if (finding->unmuted_severity != SEVERITY_FAIL || !hostlist_among(&finding->nodes, node))
            continue;
        const struct check *check = judge_find_check(finding->check);
        if (check && check->sits_out && singles_out(finding, check))
            return check->sits_out;
    }
    return NULL;
}
