/* A run on a few nodes has no peers to retest its suspects with, and the merged run cannot make up
 * for that. What either sees wrong without a finding to show for it must not become a pass. */
#include "plan/acceptance/merge_parts.h"

#include "model/pairs/result.h"
#include "util/keyed.h"
#include "util/stats.h"
#include "util/str.h"

#include <math.h>

#define ADVICE "; audit them again together with two sound nodes"

/* Whether the merged run tells of any of these nodes, or with none, of the same check. */
static bool is_told(const struct run *run, const struct strings *nodes, const char *check,
                    enum severity severity)
{
    LIST_EACH (const struct finding, finding, &run->findings) {
        if (finding->unmuted_severity < severity)
            continue;
        if (!nodes->count && str_equal(finding->check, check))
            return true;
        for (size_t i = 0; finding->stage != STAGE_INVENTORY && i < nodes->count; i++)
            if (strings_contain(&finding->nodes, nodes->at[i]))
                return true;
    }
    return false;
}

/* The inventory is judged as well in the merged run, and a site's rules are the first run's. */
static bool is_measured(const struct finding *finding)
{
    return finding->stage != STAGE_INVENTORY && !str_starts_with(finding->check, "site.") &&
           !str_starts_with(finding->check, "drift.") && finding->severity > SEVERITY_INFO;
}

/* Where a slow group is most of a run, that run blames the sound nodes instead. */
static bool mirrors_a_group(const struct merging *merging, const struct finding *finding)
{
    if (!str_equal(finding->check, "net.slow-group"))
        return false;
    LIST_EACH (const struct finding, group, &merging->run->findings)
        if (str_equal(group->check, finding->check) &&
            merge_count_replaced(merging, &group->nodes) + finding->nodes.count ==
                merging->later->nodes.count)
            return true;
    return false;
}

static void keep_findings(const struct merging *merging)
{
    struct run *run = merging->run;
    const struct strings *all = &run->merges.at[run->merges.count - 1].nodes;
    LIST_EACH (const struct finding, finding, &merging->later->findings)
        if (is_measured(finding) && !mirrors_a_group(merging, finding) &&
            merge_count_replaced(merging, &finding->nodes) == finding->nodes.count &&
            !is_told(run, &finding->nodes, finding->check, finding->severity))
            merge_add_gap(run, finding->stage, finding->nodes.count ? &finding->nodes : all,
                          pool_printf(merging->pool, "the later run by itself found %s (%s)" ADVICE,
                                      finding->check, finding->summary),
                          true);
}

static bool is_later(const struct run *run, const struct pair_result *pair)
{
    return pair->measurement && merged_origin_of(pair->measurement) == run->merges.count;
}

/* The share of their typical speed that the earlier far pairs reach, which a spine may lower. */
static double find_far_share(const struct merging *merging, const struct pair_results *pairs)
{
    double *shares = pool_array(merging->pool, pairs->count, sizeof *shares);
    size_t count = 0;
    LIST_EACH (const struct pair_result, pair, pairs)
        if (shares && !is_later(merging->run, pair) && !pair_result_is_near(pair) &&
            pair->gbs / pair->level.typical_gbs > 0)
            shares[count++] = pair->gbs / pair->level.typical_gbs;
    return count ? fmin(stats_median(shares, count), 1) : 1;
}

/* Doubts a node that was slow with every partner on some rail. */
static void doubt_slow_pairs(const struct merging *merging)
{
    struct pool *pool = merging->pool;
    struct run *run = merging->run;
    const struct pair_results pairs = pair_results_find(pool, run);
    const double far_share = find_far_share(merging, &pairs);
    struct keyed_list ends = {0};
    struct strings slow = {0};
    double lowest_share = 1;
    LIST_EACH (const struct pair_result, pair, &pairs)
        for (size_t end = 0; end < 2 && is_later(run, pair); end++)
            keyed_add(pool, &ends, (struct keyed){{(int64_t)pair->ends[end], pair->rail}, pair});
    keyed_sort(&ends);
    for (struct keyed_list own; (own = keyed_take(&ends, 2)).count;) {
        const char *name = run->nodes.at[own.at->key[0]].name;
        bool always = true;
        double best_share = 0;
        LIST_EACH (const struct keyed, entry, &own) {
            const struct pair_result *pair = entry->item;
            always &=
                pair->gbs < pair->level.slow_gbs * (pair_result_is_near(pair) ? 1 : far_share);
            best_share = fmax(best_share, pair->gbs / pair->level.typical_gbs);
        }
        if (!always || is_told(run, &(struct strings){&name, 1, 1}, "", SEVERITY_FAIL))
            continue;
        strings_add_unique(pool, &slow, name);
        lowest_share = fmin(lowest_share, best_share);
    }
    merge_add_gap(run, STAGE_PAIRS, &slow,
                  pool_printf(pool,
                              "no retest of pairs that reach only %.0f%% of the cluster's "
                              "typical speed" ADVICE,
                              100 * lowest_share),
                  true);
}

void merge_add_doubts(const struct merging *merging)
{
    keep_findings(merging);
    doubt_slow_pairs(merging);
}
