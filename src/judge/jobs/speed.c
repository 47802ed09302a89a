/* nccl-tests' results against what their hardware should give. */
#include "judge/jobs/jobs.h"

#include "judge/jobs/machine.h"
#include "model/words.h"
#include "util/stats.h"
#include "util/str.h"
#include "util/units.h"

#include <math.h>

#define TOO_SMALL "the sizes are too small to show the links' speed"
#define ASSUMED "it is below what the usual hardware gives, which these nodes may not have"
#define UNTELLING "it is low, but sound machines can be as slow"
#define TELLING_SHARE 0.45

static double speed_of(const struct logged_row *row)
{
    return words_quantity(row->busbw_gbs);
}

/* The fastest row, of the one size or with UNKNOWN of all; of equals, the largest. */
static const struct logged_row *find_best(const struct logged_job *job, int64_t bytes)
{
    const struct logged_row *best = NULL;
    LIST_EACH (const struct logged_row, row, &job->rows)
        if ((bytes == UNKNOWN || row->bytes == bytes) &&
            (speed_of(row) > (best ? speed_of(best) : 0) ||
             (best && speed_of(row) == speed_of(best) && row->bytes > best->bytes)))
            best = row;
    return best;
}

/* A result that is good enough passes at any size. A low one counts once the sweep has reached
 * sizes at which it should be better. */
static struct appraisal weigh(const struct judge *judge, const struct logged_job *job,
                              const struct logged_row *row, struct appraisal found)
{
    struct pool *pool = &judge->output->pool;
    const struct logged_row *top = logged_job_top(job);
    struct prospect prospect = machine_prospect(judge, job, row->bytes);
    struct estimate *estimate = &prospect.estimate;
    found.bytes = row->bytes;
    found.busbw_gbs = speed_of(row);
    found.reason = estimate->unknown;
    if (estimate->unknown)
        return found;
    estimate_allow_for(estimate, found.busbw_gbs);
    found.expected_gbs = stats_round(estimate->gbs);
    found.basis = prospect.basis;
    found.hardware = prospect.network_share > 0
                         ? pool_string(pool, prospect.hardware)
                         : pool_string(pool, bottleneck_words(judge->pool, &estimate->bottleneck));
    found.grade =
        limits_grade(estimate_limits(estimate, &judge->run->policy.site), found.busbw_gbs);
    found.reason = found.grade == GRADE_NOT_CHECKED ? "the site's policy turns this off" : "";
    found.fits = "";
    if (found.grade == GRADE_PASS && estimate->yardstick && found.busbw_gbs <= YARDSTICK_GOOD_GBS)
        found.fits = "Ring; with NVLS it would be above 400 GB/s";
    if (found.grade == GRADE_PASS && estimate->scatter == SCATTER_ROUGH &&
        found.busbw_gbs < TELLING_SHARE * estimate->ring_gbs &&
        !(judge->run->policy.site.expected_warn_percent >= 0)) {
        found.grade = GRADE_NOT_CHECKED;
        found.reason = UNTELLING;
    }
    if (found.grade < GRADE_WARN)
        return found;
    if (!estimate_is_on_plateau(
            estimate, &(struct measurement){.bytes = top->bytes, .time_us = top->time_us})) {
        found.grade = GRADE_NOT_CHECKED;
        found.reason = TOO_SMALL;
        return found;
    }
    found.fits = pool_string(pool, machine_fitting(judge->pool, &prospect, found.busbw_gbs));
    if (found.basis == HARDWARE_USUAL) {
        found.grade = found.busbw_gbs < prospect.floor_gbs ? GRADE_WARN : GRADE_NOT_CHECKED;
        found.reason = found.grade == GRADE_WARN ? "" : ASSUMED;
    }
    return found;
}

static struct appraisal appraise(const struct judge *judge, const struct logged_job *job)
{
    struct appraisal found;
    schema_init(&appraisal_schema, &found);
    const struct logged_row *best = find_best(job, UNKNOWN);
    if (job->source != JOB_OF_TEST)
        return found;
    found.bytes = best ? best->bytes : UNKNOWN;
    found.busbw_gbs = best ? speed_of(best) : NAN;
    found.reason = job->ranks == 1    ? "one rank crosses no link"
                   : job->interleaved ? "its rows cannot be told from other runs'"
                   : !job->rows.count ? "it gave no result"
                   : *job->caveat     ? job->caveat
                   : !best            ? TOO_SMALL
                   : job->ranks < 1 || !job->hosts.count ? "its ranks are not known"
                                                         : "";
    if (*found.reason || !best)
        return found;
    found = weigh(judge, job, best, found);
    const struct logged_row *headline = find_best(job, YARDSTICK_BYTES);
    if (found.grade == GRADE_NOT_CHECKED || !headline || headline == best || job->hosts.count > 1 ||
        !machine_prospect(judge, job, YARDSTICK_BYTES).estimate.yardstick)
        return found;
    const struct appraisal other = weigh(judge, job, headline, found);
    return other.grade >= found.grade ? other : found;
}

void jobs_appraise(struct judge *judge)
{
    LIST_EACH (struct logged_job, job, &judge->output->jobs)
        job->appraisal = appraise(judge, job);
}

static const char *check_of(const struct logged_job *job)
{
    const bool within = job->hosts.count == 1;
    if (job->source != JOB_OF_TEST || job->ranks == 1)
        return "";
    if (str_equal(job->test, "all_reduce"))
        return within ? "perf.all-reduce" : "perf.cluster-allreduce";
    return !within && str_equal(job->test, "sendrecv") ? "perf.cluster-sendrecv"
                                                       : "perf.collective";
}

static struct answer answer_for(struct judge *judge, const struct logged_job *job)
{
    const struct appraisal *appraisal = &job->appraisal;
    if (!str_equal(check_of(job), judge->check->id))
        return NOT_APPLICABLE;
    if (appraisal->grade == GRADE_PASS)
        return PASSED;
    if (appraisal->grade == GRADE_NOT_CHECKED)
        return NOT_CHECKED(appraisal->reason);
    return appraisal->basis == HARDWARE_USUAL ? NOT_CHECKED(ASSUMED)
           : jobs_is_singled_out(judge, job)
               ? NOT_CHECKED("another finding accounts for the low speed")
               : PASSED;
}

/* Like results that fall short alike make one finding, in the words of the lowest. */
static void report(struct judge *judge, struct like_jobs like, enum grade grade, bool usual)
{
    struct pool *pool = judge->pool;
    struct like_jobs low = {pool_array(pool, like.count, sizeof(void *)), 0, 0};
    const struct logged_job *worst = NULL;
    for (size_t i = 0; low.at && i < like.count; i++) {
        const struct logged_job *job = like.at[i];
        const struct appraisal *own = &job->appraisal;
        if (own->grade != grade || (own->basis == HARDWARE_USUAL) != usual ||
            (grade == GRADE_NOT_CHECKED && !str_equal(own->reason, ASSUMED)) ||
            jobs_is_singled_out(judge, job))
            continue;
        low.at[low.count++] = job;
        worst = worst && worst->appraisal.busbw_gbs <= own->busbw_gbs ? worst : job;
    }
    if (!worst)
        return;
    const struct appraisal *a = &worst->appraisal;
    const char *summary =
        pool_printf(pool, "%s at %s GB/s, %.0f%% of the %s %s%s%s", logged_job_test(pool, worst),
                    units_figure(pool, a->busbw_gbs), 100 * a->busbw_gbs / a->expected_gbs,
                    usual ? "usual" : "expected", units_figure(pool, a->expected_gbs),
                    *a->fits ? "; that fits " : "", a->fits);
    const struct draft draft = {.summary = summary,
                                .observed = pool_printf(pool, "%s; at %s, the lowest of %s",
                                                        summary, words_bytes(pool, a->bytes),
                                                        words_count(pool, low.count, "such run")),
                                .expected = pool_printf(pool, "about %s GB/s from %s, %s",
                                                        units_figure(pool, a->expected_gbs),
                                                        a->hardware, appraisal_basis_words(a)),
                                .confidence = usual ? CONFIDENCE_LOW : CONFIDENCE_MEDIUM,
                                .milder = grade < (usual ? GRADE_WARN : GRADE_FAIL)};
    for (size_t i = 0; i < low.count; i++)
        LIST_EACH (const struct logged_host, host, &low.at[i]->hosts)
            jobs_blame(judge, worst, host->name, draft);
}

void check_perf_collective(struct judge *judge)
{
    struct like_jobs rest = jobs_sort(judge);
    for (struct like_jobs like; (like = jobs_take_like(&rest)).count;) {
        if (str_equal(check_of(like.at[0]), judge->check->id)) {
            report(judge, like, GRADE_FAIL, false);
            report(judge, like, GRADE_WARN, false);
        }
    }
    jobs_ask(judge, answer_for);
}

static struct answer answer_usual(struct judge *judge, const struct logged_job *job)
{
    (void)judge;
    if (job->appraisal.basis != HARDWARE_USUAL)
        return NOT_APPLICABLE;
    return *job->appraisal.reason ? NOT_CHECKED(job->appraisal.reason) : PASSED;
}

void check_perf_below_usual(struct judge *judge)
{
    struct like_jobs rest = jobs_sort(judge);
    for (struct like_jobs like; (like = jobs_take_like(&rest)).count;) {
        report(judge, like, GRADE_WARN, true);
        report(judge, like, GRADE_NOT_CHECKED, true);
    }
    jobs_ask(judge, answer_usual);
}
