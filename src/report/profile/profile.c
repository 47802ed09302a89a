#include "report/profile/profile.h"

#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>

enum { SUMMARY_ROWS = 5, SUMMARY_NOTES = 2, MOST_COMMUNICATORS = 32 };

static const char *say_ms(struct pool *pool, double ms)
{
    return ms >= 0 && isfinite(ms) ? units_seconds(pool, ms / 1e3) : "";
}

static const char *say_percent(struct pool *pool, double percent)
{
    return isnan(percent) ? "" : pool_printf(pool, "%.1f%%", percent);
}

const char *profile_scope(const struct page *page)
{
    const struct profile *profile = &page->run->profile;
    return pool_printf(page->pool, "%s of %s",
                       words_count(page->pool, profile->ranks.count, "rank"),
                       *profile->program ? words_clip(page->pool, profile->program, NAME_COLUMNS)
                                         : "a profiled job");
}

static void write_pace(const struct page *page)
{
    struct pool *pool = page->pool;
    const struct profile *profile = &page->run->profile;
    if (profile->steps > 0)
        text_printf(page->out, "  step           %s (median of %" PRId64 "), with %s\n",
                    say_ms(pool, profile->step_ms), profile->steps,
                    words_count(pool, (size_t)MAX_OF(profile->step_calls, 0), "call"));
    else if (profile->source > PROFILE_LOG && profile->mix.count)
        text_add(page->out, "  step           none found: the calls repeat no pattern\n");
    if (isfinite(profile->communication_percent))
        text_printf(page->out, "  communication  %s of the time, with waiting and overlap\n",
                    say_percent(pool, profile->communication_percent));
    if (!isnan(profile_drift_percent(profile)))
        text_printf(page->out, "  drift          %+.1f%%: %s at the start, %s at the end\n",
                    profile_drift_percent(profile), say_ms(pool, profile->start.step_ms),
                    say_ms(pool, profile->end.step_ms));
}

/* In bytes, where a rounded size could be taken for another row's. */
static const char *say_size(struct pool *pool, const struct profile *profile,
                            const struct profile_call *call)
{
    if (call->mixed_sizes)
        return pool_printf(pool, "~%s", words_bytes(pool, call->bytes));
    LIST_EACH (const struct profile_call, other, &profile->mix)
        if (other->bytes != call->bytes &&
            fabs((double)other->bytes - (double)call->bytes) <= (double)call->bytes / 100 &&
            str_equal(other->collective, call->collective))
            return pool_printf(pool, "%" PRId64 " B", call->bytes);
    return words_bytes(pool, call->bytes);
}

static void write_mix(const struct page *page, size_t most, bool with_choices)
{
    struct pool *pool = page->pool;
    const struct profile *profile = &page->run->profile;
    const size_t count = MIN_OF(profile->mix.count, most);
    struct table table = {.pool = pool, .align = "lrrrrrrrl"};
    bool mixed = false;
    table_row(&table, "collective", "size", "ranks", "nodes", "calls", "in all", "each", "time",
              "choice", NULL);
    for (size_t i = 0; i < count; i++) {
        const struct profile_call *call = &profile->mix.at[i];
        const char *choice = pool_printf(pool, "%s/%s", call->algorithm, call->protocol);
        mixed |= call->mixed_sizes;
        table_row(
            &table, words_clip(pool, call->collective, NAME_COLUMNS), say_size(pool, profile, call),
            words_whole(pool, call->ranks, "-"), words_whole(pool, call->nodes, "-"),
            words_whole(pool, call->calls, "-"), words_bytes(pool, call->total_bytes),
            say_ms(pool, call->time_us / 1e3), say_percent(pool, call->time_percent),
            with_choices && *call->algorithm ? words_clip(pool, choice, NAME_COLUMNS) : "", NULL);
    }
    if (count)
        table_write(&table, page->out);
    if (count < profile->mix.count)
        text_printf(page->out, "  ... and %zu more in " PROFILE_FILE "\n",
                    profile->mix.count - count);
    if (mixed)
        text_add(page->out, "  ~ the mean of sizes within a factor of two\n");
}

static void write_caveats(const struct page *page, size_t most_notes)
{
    const struct profile *profile = &page->run->profile;
    if (profile->source == PROFILE_EMPTY)
        page_paragraph(page, "No records: ",
                       "the job did not use NCCL between ranks, or cannot see the plugin or this "
                       "folder, or has an NCCL before 2.23 and needs --method log.");
    if (profile->source == PROFILE_LOG)
        page_paragraph(page, "Sizes only: ",
                       "this is from NCCL's log, which has no times and no replays of CUDA graphs. "
                       "The plugin needs NCCL 2.23 or later.");
    if (profile->source == PROFILE_HOST_TIME && profile->mix.count)
        page_paragraph(page, "No GPU times: ",
                       "steps are by when the calls were made. They need NCCL 2.28, or 2.27 and "
                       "--method times.");
    if (profile->signal > 0)
        text_printf(page->out, "The job was ended by signal %" PRId64 "\n", profile->signal);
    else if (profile->exit_status > 0)
        text_printf(page->out, "The job exited with status %" PRId64 "\n", profile->exit_status);
    for (size_t i = 0; i < MIN_OF(profile->notes.count, most_notes); i++)
        page_paragraph(page, "Note: ", words_plain(page->pool, profile->notes.at[i]));
}

void profile_write_summary(const struct page *page)
{
    const struct profile *profile = &page->run->profile;
    const size_t before = page->out->length;
    if (!profile_is_given(profile))
        return;
    write_pace(page);
    text_add(page->out, page->out->length > before ? "\n" : "");
    write_mix(page, SUMMARY_ROWS, false);
    text_add(page->out, profile->mix.count ? "\n" : "");
    write_caveats(page, SUMMARY_NOTES);
}

static void write_course(const struct page *page)
{
    struct pool *pool = page->pool;
    struct table table = {.pool = pool, .align = "r"};
    if (page->run->profile.course.count < 2)
        return;
    page_section(page, "Steps over time");
    table_row(&table, "from", "steps", "step", "in NCCL", NULL);
    LIST_EACH (const struct profile_stretch, stretch, &page->run->profile.course)
        table_row(&table, say_ms(pool, 1e3 * stretch->at_s), words_whole(pool, stretch->steps, "-"),
                  say_ms(pool, stretch->step_ms), say_ms(pool, stretch->communication_ms), NULL);
    table_write(&table, page->out);
}

static void write_ranks(const struct page *page)
{
    struct pool *pool = page->pool;
    struct table table = {.pool = pool, .align = "rllr"};
    page_section(page, "Ranks");
    table_row(&table, "rank", "node", "GPU", "pid", "calls", "step", "in NCCL", "others wait",
              NULL);
    LIST_EACH (const struct profile_rank, rank, &page->run->profile.ranks)
        table_row(&table, words_whole(pool, rank->rank, "-"),
                  words_clip(pool, rank->node, NAME_COLUMNS),
                  words_clip(pool, rank->pci, NAME_COLUMNS), words_whole(pool, rank->pid, "-"),
                  words_whole(pool, rank->calls, "-"), say_ms(pool, rank->step_ms),
                  say_percent(pool, rank->communication_percent),
                  say_percent(pool, rank->held_percent), NULL);
    table_write(&table, page->out);
}

static void write_communicators(const struct page *page)
{
    struct pool *pool = page->pool;
    const struct profile *profile = &page->run->profile;
    struct table table = {.pool = pool, .align = "lr"};
    page_section(page, "Communicators");
    table_row(&table, "id", "ranks", "recorded", "nodes", "calls", NULL);
    for (size_t i = 0; i < MIN_OF(profile->communicators.count, MOST_COMMUNICATORS); i++) {
        const struct profile_communicator *each = &profile->communicators.at[i];
        table_row(&table, words_clip(pool, each->id, NAME_COLUMNS),
                  words_whole(pool, each->ranks, "-"), words_whole(pool, each->recorded, "-"),
                  words_whole(pool, each->nodes, "-"), words_whole(pool, each->calls, "-"), NULL);
    }
    table_write(&table, page->out);
    page_more(page, profile->communicators.count, MOST_COMMUNICATORS);
}

void profile_write(const struct page *page)
{
    const struct profile *profile = &page->run->profile;
    if (!profile_is_given(profile))
        return;
    page_heading(page, "gpuaudit profile");
    text_add(page->out, "\n");
    LIST_EACH (const struct finding, finding, &page->run->findings)
        page_paragraph(page, pool_printf(page->pool, "%s  ", page_severity(finding->severity)),
                       page_finding(page, finding, NAME_COLUMNS));
    if (*page->run->stop_reason)
        page_paragraph(page, "Incomplete: ", words_plain(page->pool, page->run->stop_reason));
    write_pace(page);
    write_caveats(page, SIZE_MAX);
    if (profile->mix.count) {
        page_section(page, "Calls");
        page_paragraph(page, "",
                       "Calls and bytes are those of the rank that made most. Sizes are as "
                       "nccl-tests counts them. To tune for this mix: gpuaudit tune "
                       "--workload " PROFILE_WORKLOAD_FILE);
        text_add(page->out, "\n");
        write_mix(page, SIZE_MAX, true);
    }
    write_course(page);
    if (!profile->ranks.count)
        return;
    write_ranks(page);
    write_communicators(page);
}
