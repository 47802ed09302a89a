/* Jobs that failed or gave wrong data, and whom their messages point to. */
#include "judge/jobs/jobs.h"

#include "model/words.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <inttypes.h>

#define FINISHES "every job finishes"
#define UNENDED "a log does not show how its job ended"
enum { FLUSHED = 5, MOST_QUOTED = 3 };

static bool has_trouble(const struct logged_job *job, enum logged_kind kind)
{
    LIST_EACH (const struct logged_message, message, &job->messages)
        if (message->kind == kind)
            return true;
    return false;
}

/* A job that failed clears nobody, whichever check tells of it. */
struct answer jobs_ended(struct judge *judge, const struct logged_job *job)
{
    (void)judge;
    return job->outcome == JOB_FINISHED
               ? PASSED
               : NOT_CHECKED(job->outcome == JOB_FAILED ? "a job did not run to its end" : UNENDED);
}

static const char *quote(struct pool *pool, const struct logged_message *message)
{
    return pool_printf(pool, "%s%s\"%s\" (%s)", words_clip(pool, message->node, NAME_COLUMNS),
                       *message->node ? " logged " : "",
                       words_clip(pool, message->text, VALUE_COLUMNS),
                       words_clip(pool, message->place, VALUE_COLUMNS));
}

/* The messages of one kind, as links between those who logged them and their peers. */
struct complaints {
    const struct logged_message *first;
    size_t count;
    const char *hub;   /* a host or an address at one end of them all, with several others; or "" */
    const char *other; /* for each end of the first, if all are between those two; or NULL */
    const char *quotes;
};

static const char *peer_of(const struct logged_message *message)
{
    return *message->peer_node ? message->peer_node : message->peer;
}

/* Once a transfer has failed, those queued behind it are flushed. */
static struct complaints gather(struct pool *pool, const struct logged_job *job,
                                enum logged_kind kind)
{
    bool primary = false;
    LIST_EACH (const struct logged_message, message, &job->messages)
        primary |= message->kind == kind && message->status != FLUSHED;
    struct complaints found = {0};
    struct strings quotes = {0};
    bool always[2] = {true, true};
    LIST_EACH (const struct logged_message, message, &job->messages) {
        if (message->kind != kind || (primary && message->status == FLUSHED))
            continue;
        found.first = found.first ? found.first : message;
        const char *ends[] = {found.first->node, peer_of(found.first)};
        for (size_t i = 0; i < 2; i++)
            always[i] &= str_equal(ends[i], message->node) || str_equal(ends[i], peer_of(message));
        if (found.count++ < MOST_QUOTED)
            strings_add(pool, &quotes, quote(pool, message));
    }
    if (found.count > MOST_QUOTED)
        strings_add(pool, &quotes, pool_printf(pool, "%zu more", found.count - MOST_QUOTED));
    found.quotes = strings_join(pool, &quotes, "; ");
    found.hub = !found.first || always[0] == always[1] ? ""
                : always[0]                            ? found.first->node
                                                       : peer_of(found.first);
    found.other = found.first && always[0] && always[1] ? peer_of(found.first) : NULL;
    return found;
}

static const char *say_peer(struct pool *pool, const struct logged_message *message)
{
    const char *peer = words_clip(pool, message->peer, NAME_COLUMNS);
    return *message->peer_node && !str_equal(message->peer_node, message->peer)
               ? pool_printf(pool, "%s (%s)", words_clip(pool, message->peer_node, NAME_COLUMNS),
                             peer)
           : *peer ? peer
                   : "a peer";
}

/* A broken link can leave a rank behind, but cannot make it call something else. */
static bool calls_differ(const struct logged_job *job)
{
    LIST_EACH (const struct logged_lag, lag, &job->lags)
        if (lag->proof == LAG_SURE && (lag->kind == LAG_SKIPPED || lag->kind == LAG_DIFFERS))
            return true;
    return false;
}

static void report_links(struct judge *judge, const struct logged_job *job,
                         const struct complaints *c, const char *what)
{
    struct pool *pool = judge->pool;
    const char *reporter = words_clip(pool, c->first->node, NAME_COLUMNS);
    struct draft draft = {.observed = c->quotes, .expected = FINISHES, .stage = STAGE_PAIRS};
    if (calls_differ(job)) {
        draft.summary = pool_printf(
            pool, "%s, probably from ranks that gave up waiting for the one out of step", what);
        draft.unsure = draft.milder = true;
        draft.confidence = CONFIDENCE_LOW;
        jobs_blame(judge, job, "", draft);
        return;
    }
    if (*c->hub) {
        draft.summary = pool_printf(pool, "%s between %s and several others", what,
                                    words_clip(pool, c->hub, NAME_COLUMNS));
        draft.confidence = CONFIDENCE_MEDIUM;
        jobs_blame(judge, job, c->hub, draft);
        return;
    }
    draft.summary = pool_printf(pool, "%s from %s to %s%s", what, *reporter ? reporter : "a rank",
                                say_peer(pool, c->first), c->other ? "" : ", and between others");
    draft.unsure = true;
    draft.confidence = CONFIDENCE_LOW;
    draft.device = c->count == 1 && !*c->first->peer_node
                       ? words_clip(pool, c->first->device, NAME_COLUMNS)
                       : "";
    jobs_blame(judge, job, c->other ? c->first->node : "", draft);
    if (c->other && judge_position(judge, c->other) != NO_NODE)
        jobs_blame(judge, job, c->other, draft);
}

static struct answer ask_completions(struct judge *judge, const struct logged_job *job)
{
    static const char *const statuses[] = {
        [1] = "local length",  [2] = "local queue",        [4] = "local protection",
        [5] = "flushed",       [9] = "invalid request",    [10] = "remote access",
        [11] = "remote fault", [12] = "retries exhausted", [13] = "receiver not ready"};
    const struct complaints c = gather(judge->pool, job, LOGGED_COMPLETION);
    const int64_t status = c.first ? c.first->status : UNKNOWN;
    const char *name = status > 0 && status < (int64_t)COUNT_OF(statuses) ? statuses[status] : NULL;
    if (c.first)
        report_links(judge, job, &c,
                     status < 0
                         ? "a completion error"
                         : pool_printf(judge->pool, "completion error %" PRId64 "%s%s%s", status,
                                       name ? " (" : "", name ? name : "", name ? ")" : ""));
    return job->source == JOB_OF_LOG && job->spans_nodes ? PASSED : NOT_APPLICABLE;
}

void check_net_completion_error(struct judge *judge)
{
    jobs_ask(judge, ask_completions);
}

struct answer jobs_unreachable(struct judge *judge, const struct logged_job *job)
{
    const struct complaints c = gather(judge->pool, job, LOGGED_CONNECT);
    if (c.first)
        report_links(judge, job, &c, "no connection");
    return jobs_stage(job) == STAGE_INTRA || job->ranks == 1 ? NOT_APPLICABLE
                                                             : jobs_ended(judge, job);
}

/* Hosts that say the same share a finding. */
static void report_own(struct judge *judge, const struct logged_job *job, enum logged_kind kind,
                       const char *expected)
{
    LIST_EACH (const struct logged_message, message, &job->messages) {
        const size_t node = judge_position(judge, message->node);
        if (message->kind == kind &&
            (node == NO_NODE || !judge_named(judge, judge->check->id, node)))
            jobs_blame(
                judge, job, message->node,
                (struct draft){.device = words_clip(judge->pool, message->device, NAME_COLUMNS),
                               .summary = words_clip(judge->pool, message->text, VALUE_COLUMNS),
                               .expected = expected});
    }
}

struct answer jobs_error(struct judge *judge, const struct logged_job *job)
{
    report_own(judge, job, LOGGED_LOCAL, FINISHES);
    return jobs_ended(judge, job);
}

static struct answer ask_port_events(struct judge *judge, const struct logged_job *job)
{
    report_own(judge, job, LOGGED_LINK, "ports that stay up");
    return job->source == JOB_OF_LOG && job->spans_nodes ? PASSED : NOT_APPLICABLE;
}

void check_net_port_event(struct judge *judge)
{
    jobs_ask(judge, ask_port_events);
}

static bool is_explained(const struct logged_job *job)
{
    return has_trouble(job, LOGGED_LOCAL) || has_trouble(job, LOGGED_COMPLETION) ||
           has_trouble(job, LOGGED_CONNECT) || job->watches.count ||
           (jobs_lag(job, LAG_SURE) && !has_trouble(job, LOGGED_OTHER));
}

/* By another run of the node, or by the log lines within this one's table. */
static bool is_told(const struct judge *judge, const struct logged_job *job)
{
    LIST_EACH (const struct logged_host, host, &job->hosts) {
        const size_t node = judge_position(judge, host->name);
        if (node != NO_NODE &&
            (judge_named(judge, "net.completion-error", node) ||
             judge_named(judge, "net.unreachable", node) || judge_named(judge, "node.error", node)))
            return true;
    }
    return false;
}

bool jobs_is_failing_pair(const struct logged_job *job)
{
    return job->source == JOB_OF_TEST && job->outcome == JOB_FAILED && job->hosts.count == 2 &&
           !is_explained(job);
}

/* A message whose peer went first, or NULL. A rank that loses a peer goes too, and is lost by the
 * next, so the first is the one that lost nobody. Through a host of several ranks the order cannot
 * be followed. */
static const struct logged_message *find_first_gone(struct pool *pool, const struct logged_job *job,
                                                    const struct complaints *gone)
{
    struct strings losers = {0};
    struct strings lost = {0};
    LIST_EACH (const struct logged_message, message, &job->messages) {
        if (message->kind != LOGGED_PEER_GONE || !*message->peer)
            continue;
        strings_add(pool, &losers, message->node);
        strings_add(pool, &lost, peer_of(message));
    }
    hostlist_settle(&losers);
    hostlist_settle(&lost);
    const struct logged_message *found = NULL;
    LIST_EACH (const struct logged_message, message, &job->messages) {
        if (message->kind != LOGGED_PEER_GONE || !*message->peer ||
            hostlist_among(&losers, peer_of(message)))
            continue;
        if (found && !str_equal(peer_of(found), peer_of(message)))
            return NULL;
        found = found ? found : message;
    }
    if (!found)
        return gone->first && *gone->first->peer &&
                       (gone->other || str_equal(gone->hub, peer_of(gone->first)))
                   ? gone->first
                   : NULL;
    LIST_EACH (const struct logged_host, host, &job->hosts)
        if (host->ranks != 1 && hostlist_among(&losers, host->name) &&
            hostlist_among(&lost, host->name))
            return NULL;
    return found;
}

/* Lines of a watchdog that could not be given to a job may be those of any. */
static bool has_stray_watchdog(const struct run *run)
{
    LIST_EACH (const struct logged_job, job, &run->jobs)
        if (!job->hosts.count && job->watches.count)
            return true;
    return false;
}

/* Whether the host may have gone only because it gave up waiting for another. */
static bool may_have_waited(const struct logged_job *job, const char *host, bool strays)
{
    LIST_EACH (const struct logged_lag, lag, &job->lags)
        if (lag->proof != LAG_OPEN && *host && str_equal(lag->node, host))
            return false;
    return jobs_lag(job, LAG_LIKELY) || (strays && job->source == JOB_OF_LOG);
}

/* Sets *host to the host that the others lost, "" if that is not to be named, or NULL. */
static struct draft describe_failure(struct pool *pool, const struct logged_job *job, bool strays,
                                     const char **host)
{
    const struct complaints other = gather(pool, job, LOGGED_OTHER);
    const struct complaints gone = gather(pool, job, LOGGED_PEER_GONE);
    const struct complaints *c = other.first ? &other : &gone;
    const struct logged_message *lost = other.first ? NULL : find_first_gone(pool, job, &gone);
    const bool waited = may_have_waited(job, lost ? lost->peer_node : "", strays);
    const char *what = job->source == JOB_OF_TEST ? logged_job_test(pool, job) : "a job";
    const struct draft draft = {
        .summary = lost ? pool_printf(pool, "a job lost its connections to %s, which %s",
                                      say_peer(pool, lost),
                                      waited ? "may only have given up waiting" : "went first")
                        : words_with_detail(
                              pool, pool_printf(pool, "%s failed", what),
                              c->first ? words_clip(pool, c->first->text, VALUE_COLUMNS) : ""),
        .observed = c->first ? c->quotes : NULL,
        .expected = FINISHES,
        .confidence = lost && !waited ? CONFIDENCE_MEDIUM : CONFIDENCE_LOW,
        /* Peers also go when a job is stopped on purpose. */
        .milder = job->source == JOB_OF_LOG && !other.first};
    *host = waited ? "" : lost ? lost->peer_node : NULL;
    return draft;
}

void jobs_failed(struct judge *judge)
{
    struct like_jobs failed[2] = {0};
    const char *lost = NULL;
    const bool strays = has_stray_watchdog(judge->run);
    LIST_EACH (const struct logged_job, job, &judge->run->jobs)
        if (job->outcome == JOB_FAILED && !is_explained(job) && !is_told(judge, job))
            jobs_add(judge->pool, &failed[job->source], job);
    for (size_t source = 0; source < COUNT_OF(failed); source++) {
        const struct like_jobs jobs = failed[source];
        const bool crowded = source == JOB_OF_TEST && jobs.count >= JOBS_CROWD;
        if (crowded)
            jobs_blame_crowd(judge, jobs, "failed",
                             describe_failure(judge->pool, jobs.at[0], strays, &lost));
        for (size_t i = 0; !crowded && i < jobs.count; i++) {
            const struct logged_job *job = jobs.at[i];
            const struct draft draft = describe_failure(judge->pool, job, strays, &lost);
            /* Naming all of a larger job's nodes would blame those that only waited. */
            if (lost || job->hosts.count > 2 || !job->hosts.count)
                jobs_blame(judge, job, lost ? lost : "", draft);
            else
                LIST_EACH (const struct logged_host, host, &job->hosts)
                    jobs_blame(judge, job, host->name, draft);
        }
    }
}
