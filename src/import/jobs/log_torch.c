/* PyTorch's watchdog. It names the ranks that waited, and the one at fault is mostly another. */
#include "import/jobs/log.h"

#include "util/str.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 64, TAG_BYTES = 160, SILENT_SHARE = 4 };
#define WHOLE_JOB "0"

/* "[PG ID 1 PG GUID 4(tp) Rank 3]", "[PG 0 (default_pg) Rank 3]" or "[Rank 3]". Of the two numbers,
 * only the GUID is the same on all ranks. */
static int64_t read_tag(const char *text, char group[NAME_BYTES])
{
    char tag[TAG_BYTES];
    const char *start = scan_after(text, "[PG ");
    scan_copy(tag, sizeof tag, start, "]");
    const char *guid = scan_after(tag, "PG GUID ");
    scan_copy(group, NAME_BYTES, guid ? guid : tag, "( ");
    return scan_count(start ? scan_after(tag, "Rank ") : scan_after(text, "[Rank "));
}

static int64_t read_work(const char *text, const char *marker)
{
    const char *rest = scan_after(text, marker);
    const char *number = scan_past(rest, "NCCL work: ");
    number = number ? number : scan_past(rest, "work: ");
    /* Before the first, it is -1. */
    return scan_past(number, "-1") ? 0 : scan_count(number);
}

static struct log_watch *find_watch(struct log *log, const char *text, int64_t group_rank)
{
    const int64_t global = scan_count(scan_after(text, "[rank"));
    const int64_t rank = global >= 0 ? global : group_rank;
    if (rank >= MOST_RANKS || !log_open_file(log))
        return NULL;
    const uint64_t key = log_key(SALT_WATCH, log->file, (uint64_t)rank);
    struct log_watch *own = index_get(&log->index, key);
    if (own || !(own = log_make(log, key, sizeof *own)))
        return own;
    schema_init(&logged_watch_schema, &own->watch);
    own->file = log->file;
    own->watch.rank = rank;
    LOG_APPEND(log->watches, log->last_watch, own);
    return own;
}

/* What a rank says first counts: the rest follows from it. */
static bool take_report(struct log *log, const char *text)
{
    const char *work = scan_after(scan_after(text, "collective operation timeout"), "WorkNCCL(");
    const int64_t enqueued = read_work(text, "ast enqueued ");
    const int64_t completed = read_work(text, "ast completed ");
    const bool counted = enqueued >= 0 && completed >= 0 && !strstr(text, "periodically");
    const bool stuck = strstr(text, "watchdog got stuck for ");
    char group[NAME_BYTES];
    char operation[NAME_BYTES];
    const int64_t rank = work || counted || stuck ? read_tag(text, group) : UNKNOWN;
    struct log_watch *own = rank >= 0 ? find_watch(log, text, rank) : NULL;
    if (!own)
        return false;
    struct logged_watch *watch = &own->watch;
    log->file->timed_out |=
        work || strstr(text, "collective timeout") || strstr(text, "Timeout at");
    log->file->stopped = true;
    if (work && !watch->timed_out) {
        watch->timed_out = true;
        watch->sequence = scan_count(scan_after(work, "SeqNum="));
        watch->elements = scan_count(scan_after(work, "NumelIn="));
        watch->operation = log_keep(
            log, scan_copy(operation, sizeof operation, scan_after(work, "OpType="), ",)"));
        watch->enqueued = watch->completed = UNKNOWN;
        watch->group = "";
    }
    if (!*watch->group)
        watch->group = log_keep(log, group);
    if (counted && watch->enqueued == UNKNOWN && str_equal(watch->group, group)) {
        watch->enqueued = enqueued;
        watch->completed = completed;
    }
    return true;
}

/* Ranks time out together, and their messages often share a line. */
bool log_take_watchdog(struct log *log, const char *text)
{
    bool taken = false;
    for (const char *end; (end = scan_after(text, " before timing out.")); text = end) {
        char report[MESSAGE_BYTES];
        const size_t length = MIN_OF((size_t)(end - text), sizeof report - 1);
        memcpy(report, end - length, length);
        report[length] = '\0';
        taken |= take_report(log, report);
    }
    return take_report(log, text) || taken;
}

/* Files without communicators are of one job if they lie in one folder and no rank is in two. */
void log_join_watches(struct log *log)
{
    for (struct log_watch *own = log->watches; own; own = own->next) {
        const uint64_t folder = log_key(SALT_FOLDER, NULL, own->file->folder);
        const uint64_t seat = key_add_number(folder, (uint64_t)own->watch.rank);
        if (own->file->has_members)
            continue;
        if (index_get(&log->index, seat))
            index_put(&log->pool, &log->index, ~folder, own);
        index_put(&log->pool, &log->index, seat, own);
        index_put(&log->pool, &log->index, folder, own->file);
    }
    for (struct log_watch *own = log->watches; own; own = own->next) {
        const uint64_t folder = log_key(SALT_FOLDER, NULL, own->file->folder);
        struct log_file *other = index_get(&log->index, folder);
        if (other && !own->file->has_members && !index_get(&log->index, ~folder))
            log_join(other, own->file);
    }
}

static int compare_watches(const void *left, const void *right)
{
    const struct logged_watch *a = left;
    const struct logged_watch *b = right;
    const int order = str_compare_natural(a->group, b->group);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

/* The watches of one process group. */
struct party {
    struct log *log;
    struct log_file *leader;
    const struct logged_watch *at;
    size_t count;
};

static const char *say_work(struct pool *pool, const struct logged_watch *watch)
{
    return watch->elements < 0
               ? watch->operation
               : pool_printf(pool, "%s of %" PRId64, watch->operation, watch->elements);
}

static void name(const struct party *party, int64_t rank, const struct logged_watch *model,
                 struct logged_lag draft)
{
    struct log *log = party->log;
    const struct log_member *member =
        index_get(&log->index, log_key(SALT_JOB_RANK, party->leader, (uint64_t)rank));
    struct logged_lag *lag = log_add_lag(log, party->leader);
    if (!lag)
        return;
    *lag = draft;
    lag->rank = rank;
    lag->node = member ? member->process->host->host.name : "";
    lag->device = member ? member->pci : "";
    lag->group = *model->group ? pool_printf(&log->pool, "process group %s", model->group)
                               : "a process group";
    lag->position = model->sequence;
    lag->operation = draft.kind == LAG_DIFFERS ? say_work(&log->pool, model) : model->operation;
}

/* Only some collectives must have one size on all ranks. */
static bool is_same_work(const struct logged_watch *a, const struct logged_watch *b)
{
    return str_equal(a->operation, b->operation) &&
           (a->elements == b->elements ||
            (!strstr(a->operation, "ALLREDUCE") && !strstr(a->operation, "_BASE")) ||
            strstr(a->operation, "ALLTOALL"));
}

/* Of the ranks that timed out in the earliest work, one that is like most; NULL if that work is a
 * send or a receive, which are numbered apart. */
static const struct logged_watch *find_model(const struct party *party)
{
    const struct logged_watch *model = NULL;
    size_t lead = 0;
    LIST_EACH (const struct logged_watch, watch, party) {
        if (!watch->timed_out || watch->sequence < 0 ||
            (model && watch->sequence > model->sequence))
            continue;
        lead = model && watch->sequence < model->sequence ? 0 : lead;
        model = lead ? model : watch;
        lead = is_same_work(model, watch) ? lead + 1 : lead - 1;
    }
    static const char *const apart[] = {"SEND", "RECV", "RECVANYSOURCE", "COALESCED", NULL};
    return model && str_lookup(apart, model->operation) < 0 ? model : NULL;
}

/* The launcher kills the rest once one rank has timed out, so only a few silent ones stand out. */
static void name_silent(const struct party *party, const struct logged_watch *model,
                        int64_t waiting)
{
    const struct logged_job *job = &party->leader->job;
    const int64_t ranks = MAX_OF(job->ranks, party->at[party->count - 1].rank + 1);
    const int64_t silent = ranks - (int64_t)party->count;
    if (party->count != job->watches.count || waiting != (int64_t)party->count ||
        (silent * SILENT_SHARE > ranks && silent > 1) || (party->count < 2 && job->ranks != 2))
        return;
    size_t next = 0;
    for (int64_t rank = 0; rank < ranks; rank++) {
        if (next < party->count && party->at[next].rank == rank)
            next++;
        else
            name(party, rank, model,
                 (struct logged_lag){.kind = LAG_SILENT,
                                     .proof = LAG_LIKELY,
                                     .own_operation = "",
                                     .others = waiting,
                                     .evidence = "it never made the call, or was killed before its "
                                                 "own timeout, or its lines are not in the files"});
    }
}

static void judge_party(const struct party *party)
{
    struct pool *pool = &party->log->pool;
    const struct logged_watch *model = find_model(party);
    if (!model)
        return;
    int64_t waiting = 0;
    int64_t alike = 0;
    LIST_EACH (const struct logged_watch, watch, party) {
        waiting += watch->timed_out && watch->sequence == model->sequence;
        alike +=
            watch->timed_out && watch->sequence == model->sequence && is_same_work(model, watch);
    }
    /* Older versions number groups by the order in which a rank joined them. */
    const bool whole = str_equal(model->group, WHOLE_JOB);
    const size_t before = party->leader->job.lags.count;
    LIST_EACH (const struct logged_watch, watch, party) {
        if (!watch->timed_out && watch->enqueued >= 0 && watch->enqueued < model->sequence)
            name(party, watch->rank, model,
                 (struct logged_lag){
                     .kind = LAG_BEHIND,
                     .proof = whole ? LAG_SURE : LAG_LIKELY,
                     .own_operation = "",
                     .others = waiting,
                     .evidence = pool_printf(pool, "the last work that it enqueued is %" PRId64,
                                             watch->enqueued)});
        else if (watch->timed_out && watch->sequence == model->sequence && 2 * alike > waiting &&
                 !is_same_work(model, watch))
            name(party, watch->rank, model,
                 (struct logged_lag){.kind = LAG_DIFFERS,
                                     .proof = whole ? LAG_SURE : LAG_LIKELY,
                                     .own_operation = say_work(pool, watch),
                                     .others = alike,
                                     .evidence = "it timed out in work of the same number"});
    }
    if (party->leader->job.lags.count == before)
        name_silent(party, model, waiting);
}

void log_find_torch_lags(struct log *log, struct log_file *leader)
{
    struct logged_watch *watches = leader->job.watches.at;
    const size_t count = leader->job.watches.count;
    const char *group = "";
    bool one_group = true;
    for (size_t i = 0; i < count; i++) {
        one_group &= !*group || !*watches[i].group || str_equal(group, watches[i].group);
        group = *watches[i].group ? watches[i].group : group;
    }
    /* The line that says which group a timeout was in may be missing. */
    for (size_t i = 0; one_group && i < count; i++)
        watches[i].group = group;
    if (count)
        qsort(watches, count, sizeof *watches, compare_watches);
    const bool told = leader->job.lags.count;
    for (size_t first = 0, end = 0; !told && first < count; first = end) {
        while (end < count && str_equal(watches[end].group, watches[first].group))
            end++;
        judge_party(&(struct party){log, leader, watches + first, end - first});
    }
}
