#include "report/drain_case.h"

#include "model/history.h"
#include "report/census.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <inttypes.h>
#include <string.h>

/* A sound link has a stray error now and then. */
enum { STRAY_ERRORS = 10 };

/* The tables hold the beginnings of names. */
static const char *const speed_checks[] = {
    "net.slow", "net.one-way", "net.uneven", "net.intermittent",
    "gpu.slow", "perf.",       "drift.",     NULL,
};
/* These name every member of a job, or every node on a switch. */
static const char *const joint_checks[] = {
    "net.failing-set", "node.drill", "site.contract", "perf.cluster-", "perf.rail", NULL,
};
/* These can be the doing of the audit's own environment, limits or config. */
static const char *const job_checks[] = {
    "env.", "host.memlock", "node.error", "rdma.verbs", "site.", NULL,
};
/* These name the node of a rank that was out of step. */
static const char *const program_checks[] = {"node.rank-behind", "node.timeout", NULL};
/* Counters of damaged signals. Drops, retries and timeouts are not here: congestion causes them. */
static const char *const signal_counters[] = {
    "symbol_error", "port_rcv_errors", "rx_crc_errors",          "rx_icrc_encapsulated",
    "nvlink",       "pcie_replays",    "aer_rootport_total_err", NULL,
};
/* Of these, one is already too many. */
static const char *const grave_counters[] = {
    "link_downed", "link_error_recovery", "local_link_integrity_errors", "carrier_down_count", NULL,
};

struct inquiry {
    const struct page *page;
    struct counters *errors; /* for each node, summed over the run */
    size_t *named;           /* for each node, the last finding seen to name it, counted from 1 */
    size_t inventories;      /* the nodes that gave one */
    bool everywhere;         /* of the check at hand */
};

static bool is_among(const char *const *beginnings, const char *name)
{
    for (; *beginnings; beginnings++)
        if (str_starts_with(name, *beginnings))
            return true;
    return false;
}

bool drain_is_programs_doing(const struct finding *finding)
{
    return is_among(program_checks, finding->check);
}

static void add_error(const struct inquiry *inquiry, const struct counter *counter)
{
    const struct run *run = inquiry->page->run;
    const struct node *node = run_find_node(run, counter->node);
    if (!node || counter->rise <= 0 ||
        !(is_among(signal_counters, counter->name) || is_among(grave_counters, counter->name)))
        return;
    struct counters *sums = &inquiry->errors[node - run->nodes.at];
    LIST_EACH (struct counter, sum, sums) {
        if (str_equal(sum->name, counter->name) && str_equal(sum->device, counter->device)) {
            sum->rise += MIN_OF(counter->rise, INT64_MAX - sum->rise);
            return;
        }
    }
    struct counter *sum = LIST_PUSH(inquiry->page->pool, sums);
    if (sum)
        *sum = *counter;
}

/* A finding's devices read "GPU3 mlx5_3:1, GPU4 mlx5_4:1" or "GPU[0-3]". A RoCE port has some of
 * its counters on its interface. */
static bool concerns(struct pool *pool, const struct finding *finding, const struct node *node,
                     const char *device)
{
    if (!*finding->device)
        return str_starts_with(finding->check, "drift.") ||
               str_starts_with(finding->check, "net.") != str_starts_with(device, "GPU");
    const struct strings lists = strings_split(pool, finding->device, " ");
    for (size_t i = 0; i < lists.count; i++) {
        if (hostlist_has(lists.at[i], device))
            return true;
        LIST_EACH (const struct port, port, &node->ports)
            if (str_equal(port->interface, device) &&
                hostlist_has(lists.at[i], port_label(pool, port)))
                return true;
    }
    return false;
}

/* What shows that a loss of speed is not another tenant's doing, or NULL. */
static const char *find_support(const struct inquiry *inquiry, const struct finding *finding,
                                const struct node *node)
{
    struct pool *pool = inquiry->page->pool;
    const struct run *run = inquiry->page->run;
    LIST_EACH (const struct counter, sum, &inquiry->errors[node - run->nodes.at])
        if ((sum->rise > STRAY_ERRORS || is_among(grave_counters, sum->name)) &&
            concerns(pool, finding, node, sum->device))
            return pool_printf(pool, "%s +%" PRId64, words_clip(pool, sum->name, NAME_COLUMNS),
                               sum->rise);
    const int64_t runs = history_count_runs(run, finding, node->name);
    return runs >= 2 ? pool_printf(pool, "in %" PRId64 " runs", runs) : NULL;
}

/* Whether the findings from this one on that share its check fail every node that could be read.
 * Findings are sorted by severity and check. */
static bool is_everywhere(const struct inquiry *inquiry, const struct finding *first)
{
    const struct run *run = inquiry->page->run;
    const struct finding *end = run->findings.at + run->findings.count;
    const size_t stamp = (size_t)(first - run->findings.at) + 1;
    size_t count = 0;
    for (const struct finding *each = first;
         each < end && each->severity == SEVERITY_FAIL && str_equal(each->check, first->check);
         each++) {
        for (size_t i = 0; i < each->nodes.count; i++) {
            const struct node *node = run_find_node(run, each->nodes.at[i]);
            if (!node || omission_of_node(node) || inquiry->named[node - run->nodes.at] == stamp)
                continue;
            inquiry->named[node - run->nodes.at] = stamp;
            count++;
        }
    }
    return count == inquiry->inventories && count >= (is_among(job_checks, first->check) ? 1 : 2);
}

/* Below high confidence, a finding of several nodes means "one of these". A mute of one of them
 * splits the finding, and makes the others no surer. */
static bool is_unsure(const struct run *run, const struct finding *finding)
{
    if (finding->confidence != CONFIDENCE_MEDIUM)
        return finding->confidence == CONFIDENCE_LOW;
    for (size_t i = 0; run->policy.site.mutes.count && i < run->findings.count; i++) {
        const struct finding *other = &run->findings.at[i];
        if (*other->muted && str_equal(other->check, finding->check) &&
            str_equal(other->observed, finding->observed))
            return true;
    }
    return finding->nodes.count > 1;
}

/* Why the finding makes no case against any node, or NULL. */
static const char *find_objection(const struct inquiry *inquiry, const struct finding *finding)
{
    if (*finding->muted)
        return pool_printf(inquiry->page->pool, "muted %s", finding->muted);
    if (str_equal(finding->check, "node.absent"))
        return "an absent node was not tested";
    if (finding->severity != SEVERITY_FAIL)
        return "it is only a warning";
    if (!finding->nodes.count)
        return "it names no node";
    if (drain_is_programs_doing(finding))
        return "a rank out of step is mostly the program's doing, and not its node's";
    if (is_among(joint_checks, finding->check) || is_unsure(inquiry->page->run, finding))
        return "it does not tell which node is at fault";
    if (inquiry->everywhere)
        return "every node fails this check, so look first at the job's settings and at what the "
               "nodes share";
    return NULL;
}

static void reprieve(struct pool *pool, struct drain_cases *cases, struct reprieve reprieve)
{
    struct reprieve *added = LIST_PUSH(pool, &cases->reprieves);
    if (added)
        *added = reprieve;
}

static void charge(const struct inquiry *inquiry, const struct finding *finding,
                   struct drain_cases *cases)
{
    struct pool *pool = inquiry->page->pool;
    const struct run *run = inquiry->page->run;
    const bool of_speed = is_among(speed_checks, finding->check);
    struct reprieve strange = {finding, {0}, "Slurm would not read the name as one tested node's"};
    struct reprieve once = {finding,
                            {0},
                            "other traffic could explain it, until it repeats in a history "
                            "(--history) or error counters back it"};
    for (size_t i = 0; i < finding->nodes.count; i++) {
        const struct node *node = run_find_node(run, finding->nodes.at[i]);
        if (!node || !census_is_host_name(node->name)) {
            strings_add(pool, &strange.nodes, finding->nodes.at[i]);
            continue;
        }
        const char *support = of_speed ? find_support(inquiry, finding, node) : "";
        struct drain_case *own = &cases->nodes[node - run->nodes.at];
        if (!support)
            strings_add(pool, &once.nodes, node->name);
        else if (own->finding)
            own->findings++;
        else
            *own = (struct drain_case){finding, support, 1};
    }
    if (strange.nodes.count)
        reprieve(pool, cases, strange);
    if (once.nodes.count)
        reprieve(pool, cases, once);
}

bool drain_cases_find(const struct page *page, struct drain_cases *cases)
{
    struct pool *pool = page->pool;
    const struct run *run = page->run;
    struct inquiry inquiry = {
        .page = page,
        .errors = pool_array(pool, run->nodes.count, sizeof *inquiry.errors),
        .named = pool_array(pool, run->nodes.count, sizeof *inquiry.named),
    };
    *cases =
        (struct drain_cases){.nodes = pool_array(pool, run->nodes.count, sizeof *cases->nodes)};
    if (!inquiry.errors || !inquiry.named || !cases->nodes)
        return false;
    LIST_EACH (const struct node, node, &run->nodes)
        inquiry.inventories += !omission_of_node(node);
    LIST_EACH (const struct measurement, measurement, &run->measurements)
        LIST_EACH (const struct counter, counter, &measurement->counters)
            add_error(&inquiry, counter);
    LIST_EACH (const struct soak_counter, sum, &run->soak.counters)
        add_error(&inquiry, &(struct counter){sum->node, sum->device, sum->name, sum->rise});
    LIST_EACH (const struct finding, finding, &run->findings) {
        if (finding->severity == SEVERITY_INFO && !*finding->muted)
            continue;
        if (finding == run->findings.at || !str_equal(finding[-1].check, finding->check))
            inquiry.everywhere = is_everywhere(&inquiry, finding);
        const char *objection = find_objection(&inquiry, finding);
        if (objection)
            reprieve(pool, cases, (struct reprieve){finding, finding->nodes, objection});
        else
            charge(&inquiry, finding, cases);
    }
    return !pool->failed;
}
