/* With NCCL_DEBUG_FILE, the watchdog's lines are in the job's output and NCCL's are elsewhere. The
 * former name no host and no communicator, so they join a job only if they can be of no other. */
#include "import/jobs/log.h"

#include "util/str.h"

#include <inttypes.h>

/* The files of one job, before they are put together. */
struct side {
    struct side *next;
    struct log_file *leader;
    const struct log_communicator *widest; /* NULL for a stray */
    int64_t highest;                       /* rank in its watchdog's lines, or UNKNOWN */
    int64_t sequence;                      /* the earliest work that timed out, or UNKNOWN */
    const char *version;
    bool names_hosts;
    bool open;
    struct side *match; /* of a stray */
    int64_t suitors;    /* the strays that could be its output, or a part of it */
    bool contradicted;
};

/* Every stray is held against every job. */
enum { MOST_SIDES = 256, MOST_MEMBERSHIPS = 256 };

static struct side *side_of(const struct log *log, struct log_file *file)
{
    return index_get(&log->index, log_key(SALT_SIDE, log_leader(file), 0));
}

/* NULL if there are too many. */
static struct side *find_sides(struct log *log)
{
    struct side *sides = NULL;
    size_t count = 0;
    for (struct log_file *file = log->files; file; file = file->next) {
        struct side *side = side_of(log, file);
        if (!side) {
            side = count++ < MOST_SIDES ? pool_array(&log->pool, 1, sizeof *side) : NULL;
            if (!side)
                return NULL;
            *side = (struct side){
                .next = sides, .leader = log_leader(file), .highest = UNKNOWN, .sequence = UNKNOWN};
            index_put(&log->pool, &log->index, log_key(SALT_SIDE, side->leader, 0), side);
            sides = side;
        }
        if (file->job.nccl_versions.count)
            side->version = file->job.nccl_versions.at[0];
        for (const struct log_host *host = file->hosts; host; host = host->next)
            side->names_hosts |= *host->host.name != '\0';
    }
    return log->pool.failed ? NULL : sides;
}

static void survey(struct log *log)
{
    for (const struct log_communicator *c = log->communicators; c; c = c->next) {
        struct side *side = c->members ? side_of(log, c->members->process->host->file) : NULL;
        if (side && (!side->widest || c->ranks > side->widest->ranks))
            side->widest = c;
        for (const struct log_member *m = c->members; side && m; m = m->next)
            side->open |= m->state != MEMBER_DESTROYED;
    }
    for (const struct log_watch *own = log->watches; own; own = own->next) {
        struct side *side = side_of(log, own->file);
        side->highest = MAX_OF(side->highest, own->watch.rank);
        if (own->watch.timed_out && (side->sequence < 0 || own->watch.sequence < side->sequence))
            side->sequence = own->watch.sequence;
    }
}

/* The watchdog does not tell a job's size. Its highest rank does, unless the ranks above that are
 * seen never to have made the call in which the others timed out. */
static bool has_size(const struct side *job, const struct side *stray)
{
    int64_t absent = job->widest->ranks - stray->highest - 1;
    if (absent <= 0)
        return !absent;
    for (const struct log_member *m = job->widest->members; m; m = m->next)
        absent -= m->rank > stray->highest && m->process->has_calls &&
                  m->calls + m->later_calls < stray->sequence;
    return !absent;
}

static bool is_stray(const struct side *side)
{
    return !side->widest && !side->names_hosts && side->highest != UNKNOWN;
}

static void find_match(struct log *log, struct side *sides, struct side *stray)
{
    int64_t count = 0;
    for (struct side *job = sides; job; job = job->next)
        if (job->widest && has_size(job, stray))
            stray->match = count++ ? NULL : job;
    if (count > 1)
        import_remark_on(log->import, stray->leader->input, REMARK_NOTE, stray->leader->job.line,
                         "the watchdog's lines could be of %" PRId64 " of the logged jobs, and are "
                         "judged apart; give each job's files on their own",
                         count);
    const struct side *job = stray->match;
    if (!job)
        return;
    stray->contradicted =
        job->highest != UNKNOWN || !job->open || job->widest->ambiguous ||
        (job->version && stray->version && !str_equal(job->version, stray->version));
    if (job->suitors)
        return;
    for (const struct side *other = sides; other; other = other->next)
        stray->match->suitors += is_stray(other) && other->highest < job->widest->ranks;
    for (struct log_member *m = job->widest->members; m; m = m->next)
        index_put(&log->pool, &log->index, log_key(SALT_SIDE_RANK, job, (uint64_t)m->rank), m);
}

static bool made_work(const struct log_member *member, const struct logged_watch *watch)
{
    /* Other work is several of NCCL's calls, or none. */
    static const struct {
        const char *operation;
        const char *call;
        bool sized; /* NumelIn is NCCL's count */
    } kinds[] = {
        {"ALLREDUCE", "AllReduce", true},
        {"BROADCAST", "Broadcast", true},
        {"REDUCE", "Reduce", true},
        {"_ALLGATHER_BASE", "AllGather", true},
        {"_REDUCE_SCATTER_BASE", "ReduceScatter", false},
    };
    const int64_t calls = member->calls + member->later_calls;
    if (!watch->timed_out)
        return calls >= watch->enqueued;
    const struct log_call *call = log_call_at(member, watch->sequence);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_equal(watch->operation, kinds[i].operation))
            return call ? str_equal(log_call_name(call), kinds[i].call) &&
                              (!kinds[i].sized || watch->elements < 0 ||
                               watch->elements == call->count)
                        : watch->sequence > member->calls && watch->sequence <= calls;
    return true;
}

/* The work may be of any communicator that the rank is in. */
static bool bears_out(const struct log_process *process, const struct logged_watch *watch)
{
    size_t tried = 0;
    for (const struct log_member *m = process->members; m && tried++ < MOST_MEMBERSHIPS;
         m = m->sibling)
        if (!(watch->timed_out && m->state == MEMBER_DESTROYED) &&
            (!process->has_calls || made_work(m, watch)))
            return true;
    return false;
}

static bool is_sole_suitor(const struct side *side)
{
    return side->match && side->match->suitors == 1;
}

static void compare_watches(const struct log *log)
{
    for (const struct log_watch *own = log->watches; own; own = own->next) {
        struct side *side = side_of(log, own->file);
        const struct log_member *member =
            is_sole_suitor(side) ? index_get(&log->index, log_key(SALT_SIDE_RANK, side->match,
                                                                  (uint64_t)own->watch.rank))
                                 : NULL;
        side->contradicted |= member && !bears_out(member->process, &own->watch);
    }
}

static bool is_logged(const struct log *log, const struct side *job, const struct log_message *own)
{
    return index_get(&log->index, log_key(SALT_SIDE_MESSAGE, job, own->likeness)) != NULL;
}

/* A warning that PyTorch repeats must be in the logs, if those are of all ranks. */
static void compare_quotes(struct log *log)
{
    for (struct log_message *own = log->messages; own; own = own->next)
        index_put(&log->pool, &log->index,
                  log_key(SALT_SIDE_MESSAGE, side_of(log, own->process->host->file), own->likeness),
                  own);
    for (const struct log_message *own = log->messages; own; own = own->next) {
        struct side *side = side_of(log, own->process->host->file);
        side->contradicted |= side->match && !is_logged(log, side->match, own) &&
                              side->match->widest->seen == side->match->widest->ranks;
    }
}

static void drop_quotes(const struct log *log)
{
    for (struct log_message *own = log->messages; own; own = own->next) {
        struct log_file *file = own->process->host->file;
        const struct side *side = side_of(log, file);
        if (is_sole_suitor(side) && !side->contradicted && is_logged(log, side->match, own)) {
            file->job.warnings -= own->message.count;
            own->message.count = 0;
        }
    }
}

void log_join_strays(struct log *log)
{
    struct side *sides = log->watches && log->communicators ? find_sides(log) : NULL;
    if (!sides)
        return;
    survey(log);
    for (struct side *side = sides; side; side = side->next)
        if (is_stray(side))
            find_match(log, sides, side);
    compare_watches(log);
    compare_quotes(log);
    drop_quotes(log);
    for (const struct side *side = sides; side; side = side->next) {
        if (!side->match)
            continue;
        const bool joins = is_sole_suitor(side) && !side->contradicted;
        import_remark_on(log->import, side->leader->input, REMARK_NOTE, side->leader->job.line,
                         "the watchdog's lines %s the job in %s%s",
                         joins ? "are taken to be of" : "are judged apart from",
                         import_run(log->import)->inputs.at[side->match->leader->input].path,
                         joins                  ? ", the only one that they fit"
                         : is_sole_suitor(side) ? ", whose log they do not fit"
                                                : ", since another output could be that job's");
        if (joins)
            log_join(side->leader, side->match->leader);
    }
}
