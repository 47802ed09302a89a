/* The calls that a profile recorded, or that a tuning run was for. */
#include "report/html/sections.h"

#include "util/keyed.h"

#include <math.h>

enum { MOST_CALLS = 20, MOST_RANKS = 16 };

static void write_entry(const struct page *page, const char *label, const char *figure,
                        const char *unit)
{
    if (*figure)
        markup(page, "<dt>%s<dd>%s%s\n", label, figure, unit);
}

void html_workload_brief(struct scene *scene)
{
    const struct page *page = scene->page;
    struct pool *pool = page->pool;
    const struct profile *profile = &page->run->profile;
    if (!profile_is_given(profile))
        return;
    markup(page, "<h2>The job</h2><dl>\n");
    write_entry(page, "Program", profile->program, "");
    write_entry(page, "Recorded", words_count(pool, profile->ranks.count, "rank"), "");
    write_entry(page, "Step", html_figure(pool, profile->step_ms), " ms");
    write_entry(page, "In NCCL", html_figure(pool, profile->communication_percent),
                "% of the time");
    write_entry(page, "End vs start", html_change(pool, profile_drift_percent(profile)), " a step");
    if (profile->mix.count)
        write_entry(page, "Main call", profile->mix.at->collective,
                    pool_printf(pool, " of %s", words_bytes(pool, profile->mix.at->bytes)));
    markup(page, "</dl>\n");
}

static void write_mix(const struct page *page, const struct profile *profile)
{
    struct pool *pool = page->pool;
    double all_bytes = 0;
    LIST_EACH (const struct profile_call, call, &profile->mix)
        all_bytes += (double)MAX_OF(call->total_bytes, 0);
    if (!profile->mix.count)
        return;
    const bool timed = profile->mix.at->time_percent >= 0;
    html_table_open(page, "",
                    timed ? "Call|>Size|>Ranks|>Nodes|>Calls|>Mean, µs|Share of the time|NCCL chose"
                          : "Call|>Size|>Ranks|>Nodes|>Calls| |Share of the bytes|NCCL chose");
    for (size_t i = 0; i < MIN_OF(profile->mix.count, MOST_CALLS); i++) {
        const struct profile_call *call = &profile->mix.at[i];
        const double percent =
            timed ? call->time_percent : 100 * (double)call->total_bytes / all_bytes;
        markup(page, "<tr><td>%s<td class='r'>%s%s", call->collective,
               call->mixed_sizes ? "about " : "", words_bytes(pool, call->bytes));
        markup(page, "<td class='r'>%s<td class='r'>%s<td class='r'>%s<td class='r'>%s",
               words_whole(pool, call->ranks, ""), words_whole(pool, call->nodes, ""),
               words_whole(pool, call->calls, ""), html_figure(pool, call->time_us));
        markup(page, "<td class='against'>");
        if (percent >= 0 && percent <= 100)
            markup(page, "<span class='bar plain'><span style='width:%g%%'></span></span> %g%%",
                   percent, percent);
        markup(page, "<td>%s %s\n", call->algorithm, call->protocol);
    }
    html_table_close(page);
    html_note(page, profile->mix.count > MOST_CALLS ? "The lesser calls are in report.json." : "");
}

static void write_course(struct scene *scene, const struct profile *profile)
{
    struct chart chart = {
        "Steps of the first rank over time", "ms", SCALE_SECONDS,
        .curves = {{.name = "whole step"}, {.name = "in NCCL", .pen = PEN_FIRST + 1}}};
    LIST_EACH (const struct profile_stretch, stretch, &profile->course) {
        curve_add(scene->page->pool, &chart.curves[0], stretch->at_s, stretch->step_ms, NULL);
        curve_add(scene->page->pool, &chart.curves[1], stretch->at_s, stretch->communication_ms,
                  NULL);
    }
    chart_draw(scene, &chart);
}

/* Those that the others waited for most come first. */
static void write_ranks(const struct page *page, const struct profile *profile)
{
    struct pool *pool = page->pool;
    struct keyed_list ranks = {0};
    LIST_EACH (const struct profile_rank, rank, &profile->ranks)
        keyed_add(pool, &ranks,
                  (struct keyed){
                      {-llround(fmin(fmax(rank->held_percent, 0), 100)), rank - profile->ranks.at},
                      rank});
    keyed_sort(&ranks);
    struct table table = {.pool = pool, .align = "rlr"};
    table_row(&table, "Rank", "Node", "Calls", "Step, ms", "In NCCL, %", "Waited for, %", NULL);
    for (size_t i = 0; i < MIN_OF(ranks.count, MOST_RANKS); i++) {
        const struct profile_rank *rank = ranks.at[i].item;
        table_row(&table, words_whole(pool, rank->rank, ""), rank->node,
                  words_whole(pool, rank->calls, ""), html_figure(pool, rank->step_ms),
                  html_figure(pool, rank->communication_percent),
                  html_figure(pool, rank->held_percent < 0 ? 0 : rank->held_percent), NULL);
    }
    markup(page, "<div>");
    html_table(page, &table);
    html_note(page, ranks.count > MOST_RANKS ? "The other ranks were waited for less." : "");
    markup(page, "</div>\n");
}

static void write_tuned_mix(const struct page *page, const struct call_mix *mix)
{
    struct pool *pool = page->pool;
    struct table table = {.pool = pool, .align = "lrrl"};
    table_row(&table, "Call", "Size", "In one step", "Span", NULL);
    LIST_EACH (const struct workload_call, call, &mix->calls)
        table_row(&table, call->collective, words_bytes(pool, call->bytes),
                  pool_printf(pool, "%g", words_quantity(call->calls)), call_span_names[call->span],
                  NULL);
    if (mix->calls.count)
        html_note(page, words_with_detail(pool, pool_printf(pool, "Tuned for \"%s\"", mix->name),
                                          mix->description));
    html_table(page, &table);
}

void html_workload(struct scene *scene)
{
    const struct page *page = scene->page;
    const struct profile *profile = &page->run->profile;
    write_tuned_mix(page, &page->run->tuning.workload);
    if (!profile_is_given(profile))
        return;
    write_mix(page, profile);
    markup(page, "<div class='charts'>\n");
    write_course(scene, profile);
    write_ranks(page, profile);
    markup(page, "</div>\n");
    html_notes(page, &profile->notes);
}
