/* What the run does not vouch for. */
#include "report/runbook/book.h"

#include "report/outputs.h"
#include "report/reach.h"
#include "util/str.h"

enum { HOSTS_COLUMNS = 40 };

static void write_item(const struct page *page, const char *text)
{
    page_paragraph(page, "  - ", text);
}

static void write_omissions(const struct page *page, bool incomplete)
{
    LIST_EACH (const struct omission, omission, &page->omissions)
        if (omission->incomplete == incomplete)
            write_item(page, omission_sentence(page->pool, omission, SIZE_MAX));
}

static void write_skipped(const struct page *page)
{
    struct pool *pool = page->pool;
    const struct skips skips = page_skips(page, true);
    for (const struct skip *skip = skips.at; skip < skips.at + skips.count; skip++) {
        const bool several = skip->stages.count > 1;
        write_item(page, words_with_detail(pool,
                                           pool_printf(pool, "the %s stage%s %s",
                                                       strings_join(pool, &skip->stages, ", "),
                                                       several ? "s" : "",
                                                       !*skip->reason ? "did not run"
                                                       : several      ? "were skipped"
                                                                      : "was skipped"),
                                           skip->reason));
    }
}

static bool is_same_gap(const struct unchecked *a, const struct unchecked *b)
{
    return str_equal(a->reason, b->reason) && strings_equal(&a->nodes, &b->nodes);
}

/* Checks that were not made on the same nodes for the same reason share an item. */
static void write_unchecked(const struct page *page)
{
    struct pool *pool = page->pool;
    struct item {
        const struct unchecked *unchecked;
        struct strings checks;
    };
    LIST(struct item) items = {0};
    LIST_EACH (const struct check_outcome, outcome, &page->run->checks) {
        LIST_EACH (const struct unchecked, unchecked, &outcome->unchecked) {
            struct item *found = NULL;
            LIST_EACH (struct item, item, &items)
                found = !found && is_same_gap(item->unchecked, unchecked) ? item : found;
            found = found ? found : LIST_PUSH(pool, &items);
            if (!found)
                return;
            found->unchecked = unchecked;
            strings_add(pool, &found->checks, outcome->check);
        }
    }
    LIST_EACH (const struct item, item, &items) {
        const struct omission omission = {item->unchecked->nodes,
                                          words_plain(pool, item->unchecked->reason), false};
        write_item(page, pool_printf(pool, "%s (%s)", omission_sentence(pool, &omission, SIZE_MAX),
                                     strings_join(pool, &item->checks, ", ")));
    }
}

/* Read slow, and no finding names either end. */
static void write_suspects(const struct page *page)
{
    struct pool *pool = page->pool;
    const struct run *run = page->run;
    size_t *counts = pool_array(pool, run->nodes.count, sizeof *counts);
    size_t results = 0;
    size_t most = 0;
    LIST_EACH (const struct pair_result, result, &page->pairs) {
        if (!counts || !pair_result_is_slow(result) || page->worst[result->ends[0]] ||
            page->worst[result->ends[1]])
            continue;
        results++;
        for (size_t end = 0; end < 2; end++) {
            counts[result->ends[end]]++;
            most = MAX_OF(most, counts[result->ends[end]]);
        }
    }
    struct strings commonest = {0};
    for (size_t i = 0; results && i < run->nodes.count; i++)
        if (counts[i] == most)
            strings_add(pool, &commonest, run->nodes.at[i].name);
    if (results)
        write_item(page, pool_printf(pool,
                                     "%s between nodes that read slow, but without a retest or not "
                                     "clearly enough to blame; most often with %s",
                                     words_count(pool, results, "result"),
                                     words_hosts(pool, &commonest, HOSTS_COLUMNS)));
}

static void write_pair_limits(const struct page *page)
{
    struct pool *pool = page->pool;
    size_t peerless = 0;
    LIST_EACH (const struct pair_result, result, &page->pairs)
        peerless += result->measurement && !(result->level.typical_gbs > 0);
    if (peerless)
        write_item(page, pool_printf(pool, "the speed of %s of nodes: no like pair to compare with",
                                     words_count(pool, peerless, "pair")));
    write_suspects(page);
    if (page->pairs.count && page->pairs.at[0].rail != page->pairs.at[page->pairs.count - 1].rail)
        write_item(page, pair_results_across(pool, page->run).count
                             ? "most paths from one rail to another: they are only sampled"
                             : "the paths from one rail to another");
    const size_t nodes = page->run->nodes.count;
    const size_t tried = reach_count_pairs(page);
    /* A merged run has a gap for the pairs that it lacks. */
    const bool told = page->run->merges.count && page->run->policy.level == LEVEL_ACCEPTANCE;
    if (!told && tried && tried < nodes * (nodes - 1) / 2)
        write_item(page,
                   pool_printf(pool, "%zu of the %zu pairs of nodes; --all-pairs tests them all",
                               nodes * (nodes - 1) / 2 - tried, nodes * (nodes - 1) / 2));
}

void runbook_write_incomplete(const struct page *page)
{
    write_omissions(page, true);
}

void runbook_write_unchecked(const struct page *page)
{
    page_section(page, "Not checked");
    write_omissions(page, false);
    if (page->run->imported && profile_is_given(&page->run->profile) && !page->run->inputs.count) {
        write_item(page, "the nodes' hardware, settings and links: a profile only records the job, "
                         "and it takes an audit to check them");
        return;
    }
    write_skipped(page);
    if (page->run->nodes.count == 1)
        write_item(page, pool_printf(page->pool, "%s: no node of the same class to compare with",
                                     page_name(page, 0)));
    write_pair_limits(page);
    write_unchecked(page);
}

void runbook_write_limits(const struct page *page)
{
    if (page->omissions.count && page->omissions.at[0].incomplete) {
        page_section(page, "Why the audit is incomplete");
        runbook_write_incomplete(page);
    }
    runbook_write_unchecked(page);
}
