/* The first screen: the verdict, what to act on, and the bandwidths against what is expected. */
#include "report/html/sections.h"

#include "report/acceptance/acceptance.h"
#include "report/jobs/job_words.h"
#include "report/machines/machines.h"
#include "report/switches/switches.h"
#include "util/str.h"
#include "util/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The share of the expected figure at which a bar ends. */
#define FULL_BAR 1.25
/* A result below this share of the median, or of what is expected, is pointed out. */
#define APART 0.8

enum { MOST_ACTIONS = 6, MOST_REASONS = 3, MOST_TESTS = 8, MOST_FIXES = 2 };
enum { SUMMARY_COLUMNS = 150, FIX_COLUMNS = 400 };

static const char *say_tuned(const struct tuning *tuning)
{
    bool unchanged = true;
    LIST_EACH (const struct tuning_search, search, &tuning->searches) {
        if (search->verdict == SEARCH_IMPROVED)
            return "The search found faster settings";
        unchanged &= search->verdict == SEARCH_UNCHANGED;
    }
    return unchanged ? "Keep the settings as they are" : "The search gave no result";
}

/* What a pass was of, where that is less than a reader would think. */
static const char *say_narrowly(const struct run *run)
{
    if (soak_is_asked(&run->soak))
        return " the soak";
    if (!run->measurements.count)
        return " the inventory, with no load";
    if (engine_uses_hosts(run->policy.engine))
        return " a test of the network alone";
    return run->policy.stages.count ? " the stages that were chosen" : "";
}

static const char *say_verdict(const struct scene *scene)
{
    struct pool *pool = scene->page->pool;
    const struct run *run = scene->page->run;
    const size_t all = scene->members.count;
    const size_t bad = scene->counts[STATE_FAIL] + scene->counts[STATE_ABSENT];
    if (run->status == STATUS_INCOMPLETE)
        return run->finished ? "The run could not check all that it should"
                             : "The run has not finished";
    if (run->status == STATUS_FAIL && !bad)
        return run->findings.count && run->findings.at->nodes.count
                   ? "There is a fault to mend"
                   : "There is a fault that no single node explains";
    if (run->status == STATUS_FAIL && all == 1)
        return pool_printf(pool, "%s needs action",
                           words_clip(pool, scene->members.at->name, NAME_COLUMNS));
    if (run->status == STATUS_FAIL)
        return pool_printf(pool, "%zu of %zu nodes need%s action", bad, all, bad == 1 ? "s" : "");
    if (run->status == STATUS_WARN)
        return "Nothing failed, but something deserves a look";
    if (run->tuning.searches.count)
        return say_tuned(&run->tuning);
    if (run->imported || tuning_is_asked(&run->tuning) || !scene->counts[STATE_PASS])
        return run->inputs.count && run->imported ? "Nothing stood out in the files"
                                                  : "Nothing stood out";
    const char *what = say_narrowly(run);
    if (scene->counts[STATE_PASS] < all)
        return pool_printf(pool, "%zu of %zu nodes passed%s", scene->counts[STATE_PASS], all, what);
    return all == 1 ? pool_printf(pool, "The node passed%s", what)
                    : pool_printf(pool, "All %zu nodes passed%s", all, what);
}

static void write_heading(const struct scene *scene)
{
    const struct page *page = scene->page;
    const struct look *look = look_of_status(page->run->status);
    /* The notices have a banner here, and the time is written for people. */
    struct run shown = *page->run;
    struct page inner = *page;
    shown.simulated = shown.anonymized = false;
    shown.started = html_moment(page->pool, shown.started);
    inner.run = &shown;
    const struct strings scope = page_lines(&inner, page_scope);
    if (page->run->simulated || page->run->anonymized)
        markup(page, "<p class='notice'><span>%s</span> <span>%s</span></p>\n",
               page->run->simulated ? SIMULATED_NOTICE : "",
               page->run->anonymized ? ANONYMIZED_NOTICE : "");
    markup(page,
           "<div class='verdict'><p class='stamp %s'>%s %s</p><div><h1>%s</h1>\n<p>%s · %s</p>",
           look->style, look->sign, look->word, say_verdict(scene), page_tally(page, 0),
           strings_join(page->pool, &scope, " "));
    struct acceptance acceptance;
    if (acceptance_find(page, &acceptance))
        markup(page, "<p>Acceptance: <a href='#acceptance'><b>%s</b></a></p>", acceptance.result);
    markup(page, "</div></div>\n");
}

static bool has_same_nodes(const struct finding *a, const struct finding *b)
{
    return a->nodes.count && strings_equal(&a->nodes, &b->nodes);
}

struct action {
    size_t finding; /* the worst of those on the same nodes */
    size_t others;
};

static void write_action(const struct scene *scene, struct action action, bool with_fix)
{
    const struct page *page = scene->page;
    const struct finding *finding = &page->run->findings.at[action.finding];
    markup(page, "<li>");
    html_sign(page, look_of_severity(finding->severity));
    markup(page, "<div>");
    html_node_brief(scene, &finding->nodes);
    markup(page, " <code>%s</code>", finding->check);
    if (action.others)
        markup(page, " <span class='small'>and %s</span>",
               words_count(page->pool, action.others, "more finding"));
    markup(page, "<br>");
    html_finding_link(page, action.finding,
                      words_clip(page->pool, html_summary_of(finding), SUMMARY_COLUMNS));
    html_note(page, with_fix ? words_clip(page->pool, finding->fix, FIX_COLUMNS) : "");
    markup(page, "</div>\n");
}

static bool write_actions(const struct scene *scene)
{
    const struct page *page = scene->page;
    const struct finding *findings = page->run->findings.at;
    struct action actions[MOST_ACTIONS];
    size_t count = 0;
    size_t rest = 0;
    for (size_t i = 0; i < page->run->findings.count; i++) {
        size_t k = 0;
        while (k < count && !has_same_nodes(&findings[actions[k].finding], &findings[i]))
            k++;
        if (findings[i].severity == SEVERITY_INFO)
            continue;
        if (k < count)
            actions[k].others++;
        else if (count < MOST_ACTIONS)
            actions[count++] = (struct action){i, 0};
        else
            rest++;
    }
    if (!count)
        return false;
    markup(page, "<h2>Act on these</h2><ul class='actions'>\n");
    for (size_t i = 0; i < count; i++)
        write_action(scene, actions[i], count <= MOST_FIXES);
    markup(page, "</ul>\n");
    if (rest)
        markup(page, "<p><a href='#findings'>%s</a></p>\n",
               words_count(page->pool, rest, "more finding"));
    return true;
}

static bool write_reasons(const struct page *page)
{
    size_t count = 0;
    LIST_EACH (const struct omission, omission, &page->omissions) {
        if (!omission->incomplete || count++ >= MOST_REASONS)
            continue;
        markup(page, count == 1 ? "<h2>Why it is incomplete</h2><ul class='actions'><li>" : "<li>");
        html_sign(page, look_of_state(STATE_UNTESTED));
        markup(page, "<div>%s</div>\n", omission_sentence(page->pool, omission, NAME_COLUMNS));
    }
    if (count)
        markup(page, "</ul>\n");
    if (count > MOST_REASONS)
        markup(page, "<p><a href='#coverage'>%zu more</a></p>\n", count - MOST_REASONS);
    return count > 0;
}

static void write_point(const struct page *page, const struct look *look, const char *section,
                        const char *text)
{
    markup(page, "<li>");
    html_sign(page, look);
    markup(page, "<div><a class='quiet' href='#%s'>%s</a></div>\n", section, text);
}

/* A pass is worth only what was looked at. */
static void write_all_clear(const struct scene *scene)
{
    const struct page *page = scene->page;
    struct pool *pool = page->pool;
    const struct look *open = look_of_state(STATE_UNTESTED);
    size_t counts[RESULT_FAIL + 1] = {0};
    LIST_EACH (const struct check_outcome, outcome, &page->run->checks)
        counts[outcome->result]++;
    markup(page, "<h2>No fault to act on</h2><ul class='actions'>\n");
    write_point(page, counts[RESULT_PASS] ? look_of_state(STATE_PASS) : open, "coverage",
                pool_printf(pool, "%s passed", words_count(pool, counts[RESULT_PASS], "check")));
    if (counts[RESULT_NOT_CHECKED])
        write_point(page, open, "coverage",
                    pool_printf(pool, "%s could not be made in full",
                                words_count(pool, counts[RESULT_NOT_CHECKED], "check")));
    const size_t pairs = page->run->nodes.count * (page->run->nodes.count - 1) / 2;
    const size_t tried = reach_count_pairs(page);
    if (scene->heat.rails.count)
        write_point(page, tried < pairs ? open : look_of_state(STATE_PASS), "network",
                    pool_printf(pool, "%zu of %s of nodes tested", tried,
                                words_count(pool, pairs, "pair")));
    size_t muted = 0;
    LIST_EACH (const struct finding, finding, &page->run->findings)
        muted += *finding->muted && finding->unmuted_severity != SEVERITY_INFO;
    if (muted)
        write_point(page, look_of_severity(SEVERITY_WARN), "findings",
                    pool_printf(pool, "%s muted by the site, and counted as a note",
                                words_count(pool, muted, "fault")));
    if (page->run->findings.count)
        write_point(page, look_of_severity(SEVERITY_INFO), "findings", page_tally(page, 0));
    markup(page, "</ul>\n");
}

/* The bar is the result, and the line across it what was expected. */
static void write_bar(const struct page *page, double share, const char *words, enum grade grade)
{
    markup(page, "<td class='against'>");
    if (!(share > 0))
        return;
    markup(page, "<span class='bar'><span class='%s' style='width:%g%%'></span></span> ",
           grade == GRADE_NOT_CHECKED ? "unjudged" : "", 100 * fmin(share / FULL_BAR, 1));
    markup(page, share < APART && grade != GRADE_NOT_CHECKED ? "<b>%s</b>" : "%s", words);
}

/* Unlike paths differ in speed by design, so it takes a finding in that stage, too. */
static bool stands_apart(const struct page *page, const struct headline *row)
{
    bool faulted = row->grade >= GRADE_WARN;
    LIST_EACH (const struct finding, finding, &page->run->findings)
        faulted |= finding->stage == row->stage && finding->severity != SEVERITY_INFO &&
                   !strchr(row->cells.expected, '-');
    return faulted && row->lowest_gbs < APART * row->median_gbs;
}

static void write_headline(const struct page *page, const struct headline *row)
{
    struct pool *pool = page->pool;
    const bool lone = isnan(row->lowest_gbs);
    const bool apart = stands_apart(page, row);
    markup(page, "<tr><td>%s <span class='small'>%s</span><td class='r'>", row->name, row->size);
    if (lone && row->grade >= GRADE_WARN)
        html_sign(page, look_of_grade(row->grade));
    markup(page, " <b>%s</b><td class='r'>", units_figure(pool, row->median_gbs));
    if (!lone && row->grade >= GRADE_WARN)
        html_sign(page, look_of_grade(row->grade));
    markup(page, " <span class='%s'>%s%s</span>", apart ? "apart" : "",
           apart && row->grade < GRADE_WARN ? "▼" : "", html_figure(pool, row->lowest_gbs));
    markup(page, "<td class='r'>%s", *row->cells.expected ? row->cells.expected : "–");
    write_bar(page, strtod(row->cells.percent, NULL) / 100, row->cells.percent, row->grade);
    markup(page, "\n");
}

/* A short bar with no finding would leave the reader to guess why. */
static void write_leeway(const struct page *page, const struct headline *row)
{
    struct pool *pool = page->pool;
    double warn_gbs = NAN;
    LIST_EACH (const struct expectation, each, &page->run->expectations)
        if (str_equal(each->stage, stage_name_names[row->stage]) &&
            str_equal(each->collective, collective_names[row->collective]))
            warn_gbs = fmin(warn_gbs, words_quantity(each->warn_gbs));
    if (row->grade == GRADE_PASS && strtod(row->cells.percent, NULL) / 100 < APART &&
        row->median_gbs >= warn_gbs)
        html_note(page, pool_printf(pool, "%s is low, but warns only below %s GB/s", row->name,
                                    units_figure(pool, warn_gbs)));
}

static void write_headlines(struct scene *scene)
{
    const struct page *page = scene->page;
    if (!scene->headlines.count)
        return;
    markup(page, "<h2>Bus bandwidth, GB/s</h2>\n");
    html_table_open(page, "headlines", "Test|>Median|>Lowest|>Expected|Of expected");
    const char *route = "";
    LIST_EACH (const struct headline, row, &scene->headlines) {
        write_headline(page, row);
        route = row->stage == STAGE_PAIRS ? row->route : route;
    }
    html_table_close(page);
    LIST_EACH (const struct headline, row, &scene->headlines)
        write_leeway(page, row);
    struct strings notes = headlines_notes(page, &scene->headlines);
    if (*route)
        strings_add(page->pool, &notes, pool_printf(page->pool, "between nodes over %s", route));
    html_note(page, strings_join(page->pool, &notes, " · "));
}

static void write_tests(struct scene *scene)
{
    const struct page *page = scene->page;
    struct pool *pool = page->pool;
    struct strings notes = {0};
    size_t count = 0;
    LIST_EACH (const struct logged_job, job, &page->run->jobs) {
        const struct appraisal *own = &job->appraisal;
        if (job->source != JOB_OF_TEST || count++ >= MOST_TESTS)
            continue;
        if (count == 1) {
            markup(page, "<h2>Bus bandwidth in the files, GB/s</h2>\n");
            html_table_open(page, "headlines", "Test|>Result|>Expected|Of expected|Verdict");
        }
        const double share = words_quantity(own->busbw_gbs) / words_quantity(own->expected_gbs);
        markup(page, "<tr><td>%s <span class='small'>%s ranks, %s</span><td class='r'><b>%s</b>",
               logged_job_test(pool, job), words_whole(pool, job->ranks, "-"),
               words_bytes(pool, own->bytes), job_figure(pool, own->busbw_gbs));
        markup(page, "<td class='r'>%s", job_figure(pool, own->expected_gbs));
        write_bar(page, share, pool_printf(pool, "%.0f%%", 100 * share), own->grade);
        markup(page, "<td>%s\n", job_verdict(job));
        if (*own->hardware)
            strings_add_unique(pool, &notes, job_assumption(pool, job));
    }
    if (count)
        html_table_close(page);
    if (count > MOST_TESTS)
        strings_add(pool, &notes, pool_printf(pool, "%zu more are below.", count - MOST_TESTS));
    html_notes(page, &notes);
}

/* The summary's lines, each of which has a short lead before a colon or goes on from the last. */
static void write_contents(struct scene *scene)
{
    const struct page *page = scene->page;
    struct strings lines = page_lines(page, machines_write_summary);
    struct page terse = *page;
    terse.terse = true;
    const struct strings fabric = page_lines(&terse, switches_write_summary);
    LIST_EACH (const char *, line, &fabric)
        strings_add(page->pool, &lines, *line);
    LIST_EACH (const struct logged_job, job, &page->run->jobs)
        if (job->source == JOB_OF_LOG && lines.count < MOST_TESTS)
            strings_add(page->pool, &lines,
                        pool_printf(page->pool, "Log: %s", job_log_words(page->pool, job)));
    if (!lines.count || !page->run->imported)
        return;
    markup(page, "<h2>What the files show</h2><dl>");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.at[i];
        const char *colon = *line == ' ' ? NULL : strstr(line, ": ");
        if (colon)
            markup(page, "<dt>%s<dd>", pool_substring(page->pool, line, (size_t)(colon - line)));
        markup(page, "%s\n", colon ? colon + 1 : line);
    }
    markup(page, "</dl>\n");
}

void html_verdict(struct scene *scene)
{
    static html_section *const briefs[] = {html_tuning_brief, html_workload_brief, html_soak_brief,
                                           write_headlines,   write_tests,         write_contents};
    const struct page *page = scene->page;
    markup(page, "<header id='top'>\n");
    write_heading(scene);
    markup(page, "<div class='columns'><div>\n");
    const bool acted = write_actions(scene);
    if (!write_reasons(page) && !acted)
        write_all_clear(scene);
    markup(page, "</div><div>\n");
    const size_t before = page->out->length;
    for (size_t i = 0; i < COUNT_OF(briefs) && page->out->length == before; i++)
        briefs[i](scene);
    if (page->out->length == before)
        markup(page, "<h2>Bandwidth</h2><p>None was measured.</p>\n");
    markup(page, "</div></div></header>\n");
}
