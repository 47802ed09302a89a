/* Puts the files of each job together, and the jobs and their hosts into the run. */
#include "import/jobs/log.h"

#include "import/jobs/sheet.h"
#include "util/str.h"

#include <stdlib.h>

enum { MOST_VERSIONS = 16, MOST_SETTINGS = 200, MOST_MESSAGES = 1000, MOST_BRANCHES = 4096 };

/* A log shows a setting only once NCCL has read it, and only the GPUs of its ranks. */
void log_describe_hosts(struct log *log)
{
    struct pool *pool = &import_run(log->import)->pool;
    const struct strings *versions = &log->file->job.nccl_versions;
    for (const struct log_host *host = log->file->hosts; host; host = host->next) {
        struct description *description =
            *host->host.name ? import_describe(log->import, host->host.name) : NULL;
        if (!description)
            continue;
        struct node *node = &description->node;
        /* Older versions print the banner on one rank only. */
        node->nccl_version = pool_string(
            pool, !*host->version && versions->count == 1 ? versions->at[0] : host->version);
        node->nccl_stack.rccl = log->file->rccl;
        description->whole = *host->version ? "nccl" : "";
        LIST_EACH (const struct setting, setting, &host->settings) {
            struct setting *slot = LIST_PUSH(pool, &node->settings);
            if (slot)
                schema_copy(pool, &setting_schema, slot, setting);
        }
        for (size_t i = 0; i < host->gpus.count; i++) {
            struct gpu *gpu = schema_push(pool, &gpu_schema, &node->gpus);
            if (gpu) {
                gpu->pci = pool_string(pool, host->gpus.at[i]);
                gpu->allocated = true;
            }
        }
    }
}

static void add_counts(struct log *log, struct logged_counts *to, const struct logged_counts *from)
{
    LIST_EACH (const struct logged_count, each, from)
        log_count(log, to, each->name, each->count);
}

static void add_file(struct log *log, struct log_file *leader, const struct log_file *file)
{
    struct logged_job *job = &leader->job;
    leader->garbled_line = MAX_OF(leader->garbled_line, file->garbled_line);
    leader->banner |= file->banner;
    leader->stopped |= file->stopped;
    leader->timed_out |= file->timed_out;
    job->spans_nodes |= file->job.spans_nodes;
    job->warnings += file->job.warnings;
    add_counts(log, &job->networks, &file->job.networks);
    add_counts(log, &job->transports, &file->job.transports);
    add_counts(log, &job->calls, &file->job.calls);
    for (size_t i = 0; i < file->job.nccl_versions.count; i++)
        log_note(log, &job->nccl_versions, file->job.nccl_versions.at[i], MOST_VERSIONS);
    if (!job->rings.count) {
        job->rings = file->job.rings;
        job->channels = file->job.channels;
    }
    LIST_EACH (const struct logged_branch, branch, &file->job.tree) {
        struct logged_branch *slot =
            job->tree.count < MOST_BRANCHES ? LIST_PUSH(&log->pool, &job->tree) : NULL;
        if (slot)
            *slot = *branch;
    }
}

/* The first of the job's records of a host gathers the others. */
static struct log_host *find_host(const struct log *log, const struct log_file *leader,
                                  const char *name)
{
    return index_get(&log->index, key_add_text(log_key(SALT_JOB_HOST, leader, 0), name));
}

static void add_host(struct log *log, struct log_file *leader, struct log_host *host)
{
    struct pool *pool = &log->pool;
    struct log_host *first = find_host(log, leader, host->host.name);
    if (first) {
        first->host.direct += host->host.direct;
        first->host.staged += host->host.staged;
        first->host.sockets += host->host.sockets;
        first->host.network = *first->host.network ? first->host.network : host->host.network;
    } else {
        first = host;
        index_put(pool, &log->index,
                  key_add_text(log_key(SALT_JOB_HOST, leader, 0), host->host.name), host);
    }
    /* Containers on different hosts may have one address, which then names none. */
    for (size_t i = 0; i < host->addresses.count; i++) {
        const uint64_t key = key_add_text(log_key(SALT_ADDRESS, leader, 0), host->addresses.at[i]);
        const void *known = index_get(&log->index, key);
        index_put(pool, &log->index, key, known && known != first ? (void *)leader : first);
    }
    LIST_EACH (const struct setting, setting, &host->settings) {
        struct text assignment = {0};
        text_printf(&assignment, "%s=%s", setting->name, setting->value);
        log_note(log, &leader->job.settings, text_string(&assignment), MOST_SETTINGS);
        pool->failed |= assignment.failed;
        text_release(&assignment);
    }
}

static void count_ranks(struct log *log)
{
    for (const struct log_communicator *c = log->communicators; c; c = c->next) {
        if (!c->members)
            continue;
        struct log_file *leader = log_leader(c->members->process->host->file);
        leader->job.communicators++;
        leader->job.ranks = MAX_OF(leader->job.ranks, c->ranks);
        for (const struct log_member *m = c->members; m; m = m->next) {
            leader->open |= m->state != MEMBER_DESTROYED;
            leader->job.spans_nodes |=
                !str_equal(m->process->host->host.name, c->members->process->host->host.name);
        }
    }
    /* The first of the widest stands for the whole job. */
    for (const struct log_communicator *c = log->communicators; c; c = c->next) {
        struct log_file *leader = c->members ? log_leader(c->members->process->host->file) : NULL;
        if (!leader || c->ranks != leader->job.ranks || leader->job.ranks_seen != UNKNOWN)
            continue;
        leader->job.ranks_seen = c->seen;
        for (struct log_member *m = c->members; m; m = m->next) {
            struct log_host *host = find_host(log, leader, m->process->host->host.name);
            if (host)
                host->host.ranks = MAX_OF(host->host.ranks, 0) + 1;
            if (m->rank != UNKNOWN && !c->ambiguous)
                index_put(&log->pool, &log->index,
                          log_key(SALT_JOB_RANK, leader, (uint64_t)m->rank), m);
        }
    }
}

static const char *find_peer(struct log *log, const struct log_file *leader, const char *peer)
{
    char name[LONGEST_HOST];
    const void *host = index_get(&log->index, key_add_text(log_key(SALT_ADDRESS, leader, 0), peer));
    if (!host && *peer && scan_count(peer) < 0)
        host = find_host(log, leader, scan_copy(name, sizeof name, peer, "."));
    return host && host != leader ? ((const struct log_host *)host)->host.name : "";
}

static void add_messages(struct log *log)
{
    for (struct log_message *own = log->messages; own; own = own->next) {
        struct log_file *leader = log_leader(own->process->host->file);
        own->message.kind = log_settle_kind(own);
        const uint64_t key =
            key_add_text(log_key(SALT_JOB_MESSAGE, leader, own->likeness + own->message.kind),
                         own->message.node);
        struct log_message *first = index_get(&log->index, key);
        if (first) {
            first->message.count += own->message.count;
            own->message.count = 0;
        } else {
            index_put(&log->pool, &log->index, key, own);
        }
    }
    for (const struct log_message *own = log->messages; own; own = own->next) {
        struct log_file *leader = log_leader(own->process->host->file);
        struct logged_job *job = &leader->job;
        const enum logged_kind kind = own->message.kind;
        if (kind != LOGGED_HARMLESS && kind != LOGGED_LINK)
            job->outcome = JOB_FAILED;
        leader->stopped |= kind == LOGGED_PEER_GONE;
        const size_t room = kind == LOGGED_HARMLESS ? MOST_MESSAGES : 4 * MOST_MESSAGES;
        struct logged_message *slot = own->message.count && job->messages.count < room
                                          ? LIST_PUSH(&log->pool, &job->messages)
                                          : NULL;
        if (slot) {
            *slot = own->message;
            slot->peer_node = find_peer(log, leader, slot->peer);
        }
    }
}

static void add_watches(struct log *log)
{
    for (const struct log_watch *own = log->watches; own; own = own->next) {
        struct log_file *leader = log_leader(own->file);
        const struct log_member *member =
            index_get(&log->index, log_key(SALT_JOB_RANK, leader, (uint64_t)own->watch.rank));
        struct logged_watch *slot = LIST_PUSH(&log->pool, &leader->job.watches);
        if (!slot)
            return;
        *slot = own->watch;
        slot->node = member ? member->process->host->host.name : "";
        leader->job.outcome = JOB_FAILED;
    }
}

static int compare_hosts(const void *left, const void *right)
{
    return str_compare_natural(((const struct logged_host *)left)->name,
                               ((const struct logged_host *)right)->name);
}

static int compare_branches(const void *left, const void *right)
{
    const int64_t a = ((const struct logged_branch *)left)->rank;
    const int64_t b = ((const struct logged_branch *)right)->rank;
    return (a > b) - (a < b);
}

static void publish(struct log *log, struct log_file *leader)
{
    struct run *run = import_run(log->import);
    struct logged_job *job = &leader->job;
    log_find_torch_lags(log, leader);
    if (job->hosts.count)
        qsort(job->hosts.at, job->hosts.count, sizeof *job->hosts.at, compare_hosts);
    if (job->tree.count)
        qsort(job->tree.at, job->tree.count, sizeof *job->tree.at, compare_branches);
    if (job->outcome != JOB_FAILED && job->communicators && !leader->open)
        job->outcome = JOB_FINISHED;
    if (job->lags.count && job->lags.at->proof == LAG_OPEN)
        import_remark_on(log->import, leader->input, REMARK_CUT,
                         run->inputs.at[leader->input].lines,
                         "the log ends with ranks out of step: the job hung there, or the log is "
                         "cut or still being written");
    struct logged_job *stored =
        run->jobs.count < MOST_JOBS ? LIST_PUSH(&run->pool, &run->jobs) : NULL;
    if (stored)
        schema_copy(&run->pool, &logged_job_schema, stored, job);
    else
        import_remark_on(log->import, leader->input, REMARK_REFUSED, job->line,
                         "there are more than %d jobs", MOST_JOBS);
}

void log_publish(struct log *log)
{
    const struct run *run = import_run(log->import);
    log_join_watches(log);
    log_join_strays(log);
    for (struct log_file *file = log->files; file; file = file->next) {
        struct log_file *leader = log_leader(file);
        if (file->garbled_line && !file->full && file->job.calls.count)
            import_remark_on(log->import, file->input, REMARK_CUT, file->garbled_line,
                             "the line of a collective is broken, so the ranks' calls cannot be "
                             "counted; NCCL_DEBUG_FILE gives each rank a file of its own");
        if (leader != file)
            add_file(log, leader, file);
        strings_add(&log->pool, &leader->job.files, run->inputs.at[file->input].path);
        for (struct log_host *host = file->hosts; host; host = host->next)
            add_host(log, leader, host);
    }
    count_ranks(log);
    for (struct log_file *file = log->files; file; file = file->next) {
        struct log_file *leader = log_leader(file);
        for (const struct log_host *host = file->hosts; host; host = host->next) {
            struct logged_host *slot =
                *host->host.name && find_host(log, leader, host->host.name) == host
                    ? LIST_PUSH(&log->pool, &leader->job.hosts)
                    : NULL;
            if (slot)
                *slot = host->host;
        }
    }
    add_messages(log);
    add_watches(log);
    log_find_lags(log);
    for (struct log_file *file = log->files; file && !log->pool.failed; file = file->next)
        if (!file->leader)
            publish(log, file);
}
