/* A fault of the network shows only beside other pairs, and a merge takes pairs away. One that the
 * later run has not put to the test must stay open, even if the pairs that are left cannot show it.
 */
#include "plan/acceptance/merge_parts.h"

#include "util/str.h"

#include <string.h>

#define OPEN_PATH "the faulty path between them was not tested again; audit both ends together"
#define ADVICE "; once repaired, audit them all with two sound nodes"
/* A smaller one may be noise. */
#define LEAST_GAIN 1.1

static bool is_of_network(const struct finding *finding)
{
    return finding->stage == STAGE_PAIRS && finding->unmuted_severity > SEVERITY_INFO &&
           (str_starts_with(finding->check, "net.") || str_equal(finding->check, "data.corrupt"));
}

/* A fault that could not be pinned on one end of a path. */
static bool is_of_path(const struct finding *finding)
{
    static const char *const checks[] = {"net.slow-link", "net.unreachable", "net.one-way",
                                         "data.corrupt", NULL};
    return finding->nodes.count == 2 && str_lookup(checks, finding->check) >= 0;
}

/* Whether most of these nodes' slow pairs that ran again are no faster. A few nodes are poor peers
 * for each other, but a pair can always be held to its own past. */
static bool is_as_slow(const struct merging *merging, const struct strings *nodes, bool path)
{
    const struct run *later = merging->later;
    size_t again = 0;
    size_t as_slow = 0;
    LIST_EACH (const struct pair_result, now, &merging->later_pairs) {
        const char *names[] = {later->nodes.at[now->ends[0]].name,
                               later->nodes.at[now->ends[1]].name};
        const int ends = strings_contain(nodes, names[0]) + strings_contain(nodes, names[1]);
        if (ends < (path ? 2 : 1))
            continue;
        const struct node *first = merging->run->nodes.at;
        const struct node *a = run_find_node(merging->run, names[0]);
        const struct node *b = run_find_node(merging->run, names[1]);
        const struct pair_result *then =
            a && b ? pair_results_get(&merging->first_pairs, now->rail, (size_t)(a - first),
                                      (size_t)(b - first))
                   : NULL;
        if (!then || !pair_result_is_slow(then))
            continue;
        again++;
        as_slow += now->gbs < (then->gbs + then->level.typical_gbs) / 2 &&
                   now->gbs < then->gbs * LEAST_GAIN;
    }
    return 2 * as_slow > again;
}

struct faults merge_copy_faults(const struct merging *merging)
{
    struct faults faults = {0};
    LIST_EACH (const struct finding, finding, &merging->run->findings) {
        struct fault_record *fault =
            is_of_network(finding) ? LIST_PUSH(merging->pool, &faults) : NULL;
        if (!fault)
            continue;
        schema_copy(merging->pool, &finding_schema, &fault->finding, finding);
        fault->as_slow = is_as_slow(merging, &finding->nodes, is_of_path(finding));
    }
    return faults;
}

static bool still_shows(const struct run *run, const struct finding *fault)
{
    LIST_EACH (const struct finding, finding, &run->findings) {
        if (!is_of_network(finding) || finding->severity < fault->severity)
            continue;
        if (!fault->nodes.count && str_equal(finding->check, fault->check))
            return true;
        for (size_t i = 0; i < fault->nodes.count; i++)
            if (strings_contain(&finding->nodes, fault->nodes.at[i]))
                return true;
    }
    return false;
}

static bool path_ran_again(const struct merging *merging, const struct strings *ends)
{
    const struct node *nodes = merging->later->nodes.at;
    LIST_EACH (const struct pair_result, pair, &merging->later_pairs)
        if (strings_contain(ends, nodes[pair->ends[0]].name) &&
            strings_contain(ends, nodes[pair->ends[1]].name))
            return true;
    return false;
}

static bool path_still_shows(const struct run *run, const struct finding *fault)
{
    LIST_EACH (const struct finding, finding, &run->findings)
        if (str_equal(finding->check, fault->check) &&
            strings_contain(&finding->nodes, fault->nodes.at[0]) &&
            strings_contain(&finding->nodes, fault->nodes.at[1]))
            return true;
    return false;
}

static struct strings find_untested(const struct merging *merging, const struct finding *fault)
{
    /* Such a group is sound within itself. */
    if (str_equal(fault->check, "net.slow-group") &&
        merge_count_replaced(merging, &fault->nodes) == merging->later->nodes.count)
        return fault->nodes;
    struct strings untested = {0};
    LIST_EACH (const struct node, node, &merging->run->nodes)
        if (!run_find_node(merging->later, node->name) &&
            (!fault->nodes.count || strings_contain(&fault->nodes, node->name)))
            strings_add(merging->pool, &untested, node->name);
    return untested;
}

void merge_keep_faults(const struct merging *merging, const struct faults *faults)
{
    LIST_EACH (const struct fault_record, record, faults) {
        const struct finding *fault = &record->finding;
        if (is_of_path(fault) && merge_count_replaced(merging, &fault->nodes) &&
            !path_ran_again(merging, &fault->nodes) && !path_still_shows(merging->run, fault)) {
            merge_add_gap(merging->run, STAGE_PAIRS, &fault->nodes, OPEN_PATH, true);
        } else if (fault->severity > SEVERITY_INFO && !still_shows(merging->run, fault)) {
            const struct strings open =
                record->as_slow ? fault->nodes : find_untested(merging, fault);
            merge_add_gap(merging->run, STAGE_PAIRS, &open,
                          pool_printf(merging->pool, "%s (%s) %s" ADVICE, fault->check,
                                      fault->summary,
                                      record->as_slow ? "is no better in the later run"
                                                      : "was not tested again"),
                          true);
        }
    }
}

bool merge_is_open_fault(const struct gap *gap)
{
    return str_equal(gap->reason, OPEN_PATH) || strstr(gap->reason, ADVICE);
}

bool merge_tests_fault(const struct merging *merging, const struct gap *gap)
{
    const bool path = str_equal(gap->reason, OPEN_PATH);
    return merge_count_replaced(merging, &gap->nodes) == gap->nodes.count &&
           (path ? path_ran_again(merging, &gap->nodes)
                 : merging->later->nodes.count > gap->nodes.count) &&
           !is_as_slow(merging, &gap->nodes, path);
}
