#include "report/page.h"

#include "report/profile/profile.h"
#include "util/str.h"
#include "util/units.h"

#include <math.h>

bool page_open(struct page *page, struct pool *pool, const struct run *run)
{
    *page = (struct page){
        .run = run,
        .pool = pool,
        /* Imported results are shown with their jobs. */
        .peaks = run->imported ? (struct peaks){0} : peaks_find(pool, run),
        .pairs = run->imported ? (struct pair_results){.seating = seating_find(pool, run)}
                               : pair_results_find(pool, run),
        .omissions = omissions_find(pool, run),
        .worst = pool_array(pool, run->nodes.count, sizeof(const struct finding *)),
    };
    LIST_EACH (const struct finding, finding, &run->findings) {
        for (size_t i = 0; finding->severity != SEVERITY_INFO && i < finding->nodes.count; i++) {
            const struct node *node = run_find_node(run, finding->nodes.at[i]);
            if (node && page->worst && !page->worst[node - run->nodes.at])
                page->worst[node - run->nodes.at] = finding;
        }
    }
    return !pool->failed;
}

const char *page_name(const struct page *page, size_t node)
{
    return words_clip(page->pool, page->run->nodes.at[node].name, NAME_COLUMNS);
}

const char *page_severity(enum severity severity)
{
    static const char *const names[] = {
        [SEVERITY_INFO] = "info", [SEVERITY_WARN] = "WARN", [SEVERITY_FAIL] = "FAIL"};
    return names[severity];
}

const char *page_tally(const struct page *page, size_t first)
{
    static const char *const nouns[] = {
        [SEVERITY_INFO] = "note", [SEVERITY_WARN] = "warning", [SEVERITY_FAIL] = "failure"};
    size_t counts[COUNT_OF(nouns)] = {0};
    for (size_t i = first; i < page->run->findings.count; i++)
        counts[page->run->findings.at[i].severity]++;
    struct strings parts = {0};
    for (size_t i = COUNT_OF(nouns); i-- > 0;)
        if (counts[i])
            strings_add(page->pool, &parts, words_count(page->pool, counts[i], nouns[i]));
    return parts.count ? strings_join(page->pool, &parts, ", ") : "no findings";
}

const char *page_verdict(const struct page *page)
{
    static const char *const names[] = {[STATUS_INCOMPLETE] = "INCOMPLETE",
                                        [STATUS_PASS] = "PASS",
                                        [STATUS_WARN] = "WARN",
                                        [STATUS_FAIL] = "FAIL"};
    return pool_printf(page->pool, "%s (%s)", names[page->run->status], page_tally(page, 0));
}

const char *page_finding(const struct page *page, const struct finding *finding, size_t columns)
{
    const char *summary =
        words_plain(page->pool, *finding->summary ? finding->summary : finding->observed);
    if (!finding->nodes.count)
        return summary;
    return pool_printf(page->pool, "%s: %s", words_hosts(page->pool, &finding->nodes, columns),
                       summary);
}

void page_heading(const struct page *page, const char *title)
{
    text_printf(page->out, "%s: %s\n", title, page_verdict(page));
    page_scope(page);
}

void page_scope(const struct page *page)
{
    struct pool *pool = page->pool;
    const struct run *run = page->run;
    if (run->simulated)
        text_add(page->out, SIMULATED_NOTICE "\n");
    if (run->anonymized)
        text_add(page->out, ANONYMIZED_NOTICE "\n");
    size_t gpus = 0;
    LIST_EACH (const struct node, node, &run->nodes)
        gpus += node->gpus.count;
    struct strings parts = {0};
    strings_add(pool, &parts, words_count(pool, run->nodes.count, "node"));
    if (gpus || !run->imported)
        strings_add(pool, &parts, words_count(pool, gpus, "GPU"));
    strings_add(pool, &parts,
                profile_is_given(&run->profile) ? profile_scope(page)
                : run->imported
                    ? pool_printf(pool, "from %s", words_count(pool, run->inputs.count, "file"))
                : soak_is_asked(&run->soak) ? "soak"
                : tuning_is_asked(&run->tuning)
                    ? "tuning"
                    : pool_printf(pool, "%s level", level_names[run->policy.level]));
    if (*run->started)
        strings_add(pool, &parts, words_clip(pool, run->started, NAME_COLUMNS));
    if (!isnan(words_quantity(run->seconds)))
        strings_add(pool, &parts, units_seconds(pool, words_quantity(run->seconds)));
    page_paragraph(page, "", strings_join(pool, &parts, ", "));
    LIST_EACH (const struct merge, merge, &run->merges)
        page_paragraph(page, "With ", merged_words(pool, merge));
}

void page_section(const struct page *page, const char *title)
{
    text_printf(page->out, "\n%s\n", title);
    for (size_t i = MIN_OF(words_width(title), PAGE_COLUMNS); i > 0; i--)
        text_add(page->out, "=");
    text_add(page->out, "\n");
}

size_t page_wrap(const struct page *page, const char *lead, const char *text, size_t most_lines)
{
    return words_wrap(page->pool, page->out, lead, text, most_lines);
}

void page_paragraph(const struct page *page, const char *lead, const char *text)
{
    page_wrap(page, lead, text, SIZE_MAX);
}

void page_comment(const struct page *page, const char *text)
{
    struct text folded = {0};
    words_wrap(page->pool, &folded, "  ", words_plain(page->pool, text), SIZE_MAX);
    const struct strings lines = strings_split(page->pool, text_finish(&folded, page->pool), "\n");
    for (size_t i = 0; i < lines.count; i++)
        text_printf(page->out, "#%s\n", lines.at[i] + 1);
}

void page_more(const struct page *page, size_t count, size_t shown)
{
    if (count > shown)
        text_printf(page->out, "  ... and %zu more in report.json\n", count - shown);
}

void page_comment_heading(const struct page *page, const char *title)
{
    struct text heading = {0};
    struct page inner = *page;
    inner.out = &heading;
    page_heading(&inner, title);
    const struct strings lines = strings_split(page->pool, text_finish(&heading, page->pool), "\n");
    for (size_t i = 0; i < lines.count; i++)
        page_comment(page, lines.at[i]);
}

struct strings page_lines(const struct page *page, void (*write)(const struct page *page))
{
    struct text text = {0};
    struct page inner = *page;
    inner.out = &text;
    write(&inner);
    return strings_split(page->pool, text_finish(&text, page->pool), "\n");
}

struct skips page_skips(const struct page *page, bool with_unrecorded)
{
    struct skips skips = {0};
    for (int i = 0; i < STAGE_COUNT; i++) {
        const struct stage *stage = run_find_stage(page->run, (enum stage_name)i);
        if (stage ? stage->status != STAGE_SKIPPED : !with_unrecorded)
            continue;
        const char *reason = stage ? words_plain(page->pool, stage->reason) : "";
        size_t place = 0;
        while (place < skips.count && !str_equal(skips.at[place].reason, reason))
            place++;
        skips.count = MAX_OF(skips.count, place + 1);
        skips.at[place].reason = reason;
        strings_add(page->pool, &skips.at[place].stages, stage_name_names[i]);
    }
    return skips;
}

const struct node *page_specimen(const struct page *page, const struct node_class *class)
{
    const struct node *best = NULL;
    size_t best_merit = 0;
    for (size_t i = 0; i < class->nodes.count; i++) {
        const struct node *node = run_find_node(page->run, class->nodes.at[i]);
        if (!node)
            continue;
        const bool sound = !page->worst[node - page->run->nodes.at] && !omission_of_node(node);
        const size_t merit = 1 + 2 * node->gpus.count + sound;
        best = merit > best_merit ? node : best;
        best_merit = MAX_OF(merit, best_merit);
    }
    return best;
}
