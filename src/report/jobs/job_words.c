#include "report/jobs/job_words.h"

#include "model/words.h"
#include "util/units.h"

#include <inttypes.h>

enum { NAME_COLUMNS = 60 };

const char *job_figure(struct pool *pool, double value)
{
    return units_figure(pool, words_quantity(value));
}

const char *job_counts(struct pool *pool, const struct logged_counts *counts)
{
    struct strings parts = {0};
    LIST_EACH (const struct logged_count, each, counts)
        strings_add(pool, &parts,
                    pool_printf(pool, "%s x%s", words_clip(pool, each->name, NAME_COLUMNS),
                                words_whole(pool, each->count, "-")));
    return strings_join(pool, &parts, ", ");
}

const char *job_verdict(const struct logged_job *job)
{
    static const char *const grades[] = {"not judged", "pass", "LOW", "LOW"};
    bool wrong = job->out_of_bounds > 0;
    LIST_EACH (const struct logged_row, row, &job->rows)
        wrong |= row->wrong > 0 || row->in_place_wrong > 0;
    if (wrong || job->outcome == JOB_FAILED)
        return wrong ? "WRONG DATA" : "FAILED";
    if (job->appraisal.grade == GRADE_NOT_CHECKED && *job->appraisal.fits)
        return "below usual";
    return job->outcome == JOB_CUT && job->appraisal.grade < GRADE_WARN
               ? "cut short"
               : grades[job->appraisal.grade];
}

const char *job_assumption(struct pool *pool, const struct logged_job *job)
{
    return pool_printf(pool, "Expected of %s, %s", words_plain(pool, job->appraisal.hardware),
                       appraisal_basis_words(&job->appraisal));
}

const char *job_log_words(struct pool *pool, const struct logged_job *job)
{
    static const char *const endings[] = {[JOB_OUTCOME_UNKNOWN] = "its end is not shown",
                                          [JOB_FINISHED] = "it finished",
                                          [JOB_FAILED] = "it failed",
                                          [JOB_CUT] = "it is cut short"};
    struct strings parts = {0};
    if (job->nccl_versions.count)
        strings_add(pool, &parts,
                    pool_printf(pool, "NCCL %s", strings_join(pool, &job->nccl_versions, ", ")));
    const char *nodes = words_count(pool, job->hosts.count, "node");
    if (job->ranks > 0 && job->ranks_seen < job->ranks)
        strings_add(pool, &parts,
                    pool_printf(pool, "%s of %" PRId64 " ranks, on %s",
                                words_whole(pool, job->ranks_seen, "-"), job->ranks, nodes));
    else if (job->ranks > 0)
        strings_add(pool, &parts,
                    pool_printf(pool, "%s%s on %s", words_count(pool, (size_t)job->ranks, "rank"),
                                job->ranks == 1 && job->communicators > 1 ? " at a time" : "",
                                nodes));
    if (job->transports.count)
        strings_add(pool, &parts, job_counts(pool, &job->transports));
    else if (job->networks.count && job->spans_nodes)
        strings_add(pool, &parts, pool_printf(pool, "network %s", job->networks.at->name));
    if (job->compared > 0 && !job->lags.count)
        strings_add(pool, &parts,
                    job->ranks_seen < job->ranks ? "the collectives of those agree"
                                                 : "the ranks' collectives agree");
    strings_add(pool, &parts, endings[job->outcome]);
    return words_plain(pool, strings_join(pool, &parts, "; "));
}
