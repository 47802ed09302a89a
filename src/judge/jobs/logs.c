/* What a log shows of a job's progress and of the ways that its data took. */
#include "judge/jobs/jobs.h"

#include "model/words.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <inttypes.h>

#define IN_STEP "every rank makes the same collective calls"
#define PORTS_UNTOLD                                                                               \
    "NCCL used TCP sockets. That is right for nodes without RDMA, but NCCL logs the same where "   \
    "the ports are down or hidden from the job; ibstat on the node tells which"
enum { MOST_NAMED_RANKS = 8 };

static struct draft describe_lag(struct pool *pool, const struct logged_lag *lag)
{
    const char *summary = logged_lag_words(pool, lag);
    return (struct draft){.summary = summary,
                          .observed = pool_printf(pool, "%s, of %s; %s", summary,
                                                  words_clip(pool, lag->group, NAME_COLUMNS),
                                                  words_clip(pool, lag->evidence, VALUE_COLUMNS)),
                          .expected = IN_STEP};
}

static struct answer ask_lags(struct judge *judge, const struct logged_job *job)
{
    LIST_EACH (const struct logged_lag, lag, &job->lags) {
        if (lag->proof == LAG_OPEN)
            continue;
        struct draft draft = describe_lag(judge->pool, lag);
        draft.device = words_clip(judge->pool, lag->device, NAME_COLUMNS);
        draft.unsure = draft.milder = lag->proof == LAG_LIKELY;
        jobs_blame(judge, job, lag->node, draft);
    }
    if (job->source != JOB_OF_LOG || job->ranks == 1)
        return NOT_APPLICABLE;
    if (job->compared > 0 && !job->lags.count && job->ranks_seen < job->ranks)
        return NOT_CHECKED("the log lacks some of the job's ranks");
    if (job->compared > 0 && (!job->lags.count || jobs_lag(job, LAG_SURE)))
        return PASSED;
    return NOT_CHECKED(job->calls.count
                           ? "the log does not let the ranks' calls be compared"
                           : "the log has no COLL lines (NCCL_DEBUG_SUBSYS=INIT,COLL)");
}

void check_node_rank_behind(struct judge *judge)
{
    jobs_ask(judge, ask_lags);
}

static struct answer ask_open_lags(struct judge *judge, const struct logged_job *job)
{
    size_t count = 0;
    LIST_EACH (const struct logged_lag, lag, &job->lags) {
        if (lag->proof != LAG_OPEN || count++ >= MOST_NAMED_RANKS)
            continue;
        struct draft draft = describe_lag(judge->pool, lag);
        draft.summary =
            pool_printf(judge->pool, "if the job hung where the log ends: %s", draft.summary);
        draft.confidence = CONFIDENCE_LOW;
        jobs_blame(judge, job, "", draft);
    }
    return job->compared > 0 || count ? PASSED : NOT_APPLICABLE;
}

void check_node_out_of_step(struct judge *judge)
{
    jobs_ask(judge, ask_open_lags);
}

static const char *say_ranks(struct pool *pool, const struct strings *ranks)
{
    return pool_printf(pool, "rank%s %s", ranks->count > 1 ? "s" : "",
                       words_clip(pool, hostlist_fold(pool, ranks), HOSTS_COLUMNS));
}

/* The watchdog also stops a rank whose call has failed. */
static const char *say_stop(struct pool *pool, const struct logged_job *job, const char *who)
{
    LIST_EACH (const struct logged_message, message, &job->messages)
        if (message->kind != LOGGED_HARMLESS && !jobs_lag(job, LAG_SURE))
            return pool_printf(pool, "the watchdog stopped %s; NCCL said: %s", who,
                               words_clip(pool, message->text, VALUE_COLUMNS));
    return pool_printf(pool, "the watchdog stopped %s", who);
}

/* The timeout goes to the nodes that were waited for. Returns whether any is known. */
static bool blame_laggards(struct judge *judge, const struct logged_job *job, struct draft draft)
{
    struct pool *pool = judge->pool;
    struct strings ranks = {0};
    struct strings nodes = {0};
    LIST_EACH (const struct logged_lag, lag, &job->lags) {
        if (lag->proof != LAG_SURE || lag->rank < 0)
            continue;
        strings_add_unique(pool, &ranks, pool_printf(pool, "%" PRId64, lag->rank));
        if (judge_position(judge, lag->node) != NO_NODE)
            strings_add_unique(pool, &nodes, lag->node);
    }
    if (!ranks.count)
        return false;
    draft.summary =
        pool_printf(pool, "%s, after %s fell out of step", draft.summary, say_ranks(pool, &ranks));
    draft.confidence = CONFIDENCE_MEDIUM;
    for (size_t i = 0; i < MAX_OF(nodes.count, 1); i++)
        jobs_blame(judge, job, nodes.count ? nodes.at[i] : "", draft);
    return true;
}

static struct answer ask_timeouts(struct judge *judge, const struct logged_job *job)
{
    struct pool *pool = judge->pool;
    const struct logged_watch *first = NULL;
    struct strings ranks[2] = {0};
    LIST_EACH (const struct logged_watch, watch, &job->watches) {
        strings_add(pool, &ranks[watch->timed_out], pool_printf(pool, "%" PRId64, watch->rank));
        if (watch->timed_out && (!first || watch->sequence < first->sequence))
            first = watch;
    }
    if (!job->watches.count)
        return job->source == JOB_OF_LOG && job->outcome == JOB_FINISHED ? PASSED : NOT_APPLICABLE;
    const char *who = say_ranks(pool, &ranks[first != NULL]);
    const char *summary =
        first
            ? pool_printf(
                  pool, "%s timed out, waiting in %s%s", who,
                  words_clip(pool, first->operation, NAME_COLUMNS),
                  first->sequence < 0 ? "" : pool_printf(pool, " number %" PRId64, first->sequence))
            : say_stop(pool, job, who);
    struct draft draft = {
        .summary = summary, .expected = "every collective finishes", .confidence = CONFIDENCE_LOW};
    if (blame_laggards(judge, job, draft))
        return PASSED;
    if (job->ranks > 1 && (int64_t)ranks[true].count == job->ranks)
        draft.observed = pool_printf(
            pool,
            "%s; that is every rank, which points to a stalled link or GPU, or calls that differ",
            summary);
    jobs_blame(judge, job, "", draft);
    return PASSED;
}

void check_node_timeout(struct judge *judge)
{
    jobs_ask(judge, ask_timeouts);
}

static struct answer ask_warnings(struct judge *judge, const struct logged_job *job)
{
    const struct logged_message *most = NULL;
    double count = 0;
    LIST_EACH (const struct logged_message, message, &job->messages) {
        if (message->kind != LOGGED_HARMLESS)
            continue;
        count += (double)message->count;
        most = most && most->count >= message->count ? most : message;
    }
    if (most)
        jobs_blame(judge, job, "",
                   (struct draft){.summary = pool_printf(
                                      judge->pool, "%.0f warning%s that stopped nothing: %s", count,
                                      count > 1 ? "s" : "",
                                      words_clip(judge->pool, most->text, VALUE_COLUMNS))});
    return job->source == JOB_OF_LOG ? PASSED : NOT_APPLICABLE;
}

void check_node_nccl_warning(struct judge *judge)
{
    jobs_ask(judge, ask_warnings);
}

static struct answer ask_gpudirect(struct judge *judge, const struct logged_job *job)
{
    bool direct = false;
    bool any = false;
    LIST_EACH (const struct logged_host, host, &job->hosts) {
        direct |= host->direct > 0;
        any |= host->direct > 0 || host->staged > 0;
    }
    LIST_EACH (const struct logged_host, host, &job->hosts)
        if (host->staged > 0 && host->direct <= 0)
            jobs_blame(
                judge, job, host->name,
                (struct draft){.summary = direct ? "RDMA without GPUDirect, unlike the other nodes"
                                                 : "RDMA without GPUDirect, through host memory",
                               .expected = "connections via NET that end in /GDRDMA",
                               .milder = !direct});
    return any ? PASSED : NOT_APPLICABLE;
}

void check_net_no_gpudirect(struct judge *judge)
{
    jobs_ask(judge, ask_gpudirect);
}

static bool is_on_sockets(const struct logged_job *job, const struct logged_host *host)
{
    return host->sockets > 0 || (job->spans_nodes && host->direct <= 0 && host->staged <= 0 &&
                                 str_equal(host->network, "Socket"));
}

/* Only other files can show that there is nothing better. */
static bool lacks_rdma(const struct node *node)
{
    bool active = false;
    for (size_t i = 0; node && i < node->ports.count; i++)
        active |= node->ports.at[i].state == PORT_ACTIVE || node->ports.at[i].state == PORT_UNKNOWN;
    return node && !active && !node_find_unread(node, "rdma");
}

static const char *say_why(struct pool *pool, const struct logged_job *job)
{
    static const char *const switches[] = {"NCCL_IB_DISABLE=1", "NCCL_NET=Socket", NULL};
    for (size_t i = 0; i < job->settings.count; i++)
        if (str_lookup(switches, job->settings.at[i]) >= 0)
            return pool_printf(pool, ", because of %s", job->settings.at[i]);
    return "";
}

struct answer jobs_sockets(struct judge *judge, const struct logged_job *job)
{
    bool shown = false;
    /* Ranks of one host also talk through the network when P2P and shared memory are off. */
    const bool local = job->hosts.count == 1 && job->ranks > 0 && job->ranks_seen == job->ranks;
    LIST_EACH (const struct logged_host, host, &job->hosts) {
        shown |= host->direct > 0 || host->staged > 0 || (job->spans_nodes && *host->network);
        const struct node *node = run_find_node(judge->run, host->name);
        const bool untold =
            !local && node && node_find_unread(node, "rdma") && !*say_why(judge->pool, job);
        if (is_on_sockets(job, host))
            jobs_blame(judge, job, host->name,
                       (struct draft){.summary = pool_printf(
                                          judge->pool, "NCCL used TCP sockets %s%s",
                                          local ? "within the node" : "between nodes, not RDMA",
                                          say_why(judge->pool, job)),
                                      .observed = untold ? PORTS_UNTOLD : NULL,
                                      .expected = "NET/IB, or a network plugin, between nodes",
                                      .stage = STAGE_PAIRS,
                                      .milder = local || lacks_rdma(node)});
    }
    return shown ? PASSED : NOT_APPLICABLE;
}
