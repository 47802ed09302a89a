/* Who is in which communicator, and the collectives that each has called. */
#include "import/jobs/log.h"

#include "util/str.h"

#include <inttypes.h>
#include <string.h>

/* Ranks that disagree stall within as many calls as can be queued, so only the latest are kept. */
#define MOST_CALL_BYTES (48 * MIB)
enum { CALLS_OF_A_COMMUNICATOR = 65536, LEAST_DEPTH = 64, MOST_DEPTH = 4096, GROWTH = 8 };
enum { MOST_GPUS = 64, NAME_BYTES = 40 };

/* Every rank calls these in one order, which is not so for Send and Recv. */
static const char *const collectives[] = {"AllReduce", "AllGather", "ReduceScatter",
                                          "AlltoAll",  "Broadcast", "Reduce",
                                          "Gather",    "Scatter",   NULL};
enum { FIRST_ROOTED = 4 };

static uint64_t member_key(const struct log_process *process, const char *text, const char *marker)
{
    return log_key(SALT_MEMBER, process, scan_hex(scan_after(text, marker)));
}

/* The first, second ... communicator of one description that a GPU has joined. */
static uint64_t add_ordinal(struct log *log, const struct log_member *member, uint64_t key)
{
    const uint64_t own =
        key_add_number(log_key(SALT_ORDINAL, member->process, key), (uint64_t)member->device);
    uint64_t *ordinal = index_get(&log->index, own);
    ordinal = ordinal ? ordinal : log_make(log, own, sizeof *ordinal);
    return log_key(SALT_COMMUNICATOR, NULL, key_add_number(key, ordinal ? ++*ordinal : 0));
}

/* A rank that is already there shows that another communicator has the same description. */
static bool enrol(struct log *log, struct log_member *member, uint64_t key, int64_t ranks,
                  bool named)
{
    key = add_ordinal(log, member, key_add_number(key, (uint64_t)ranks));
    struct log_communicator *own = index_get(&log->index, key);
    struct log_communicator *twin = NULL;
    if (own && (own->seen == ranks ||
                (member->rank != UNKNOWN &&
                 index_get(&log->index, log_key(SALT_SEAT, own, (uint64_t)member->rank))))) {
        twin = own;
        twin->ambiguous |= !named || twin->seen < ranks;
        own = NULL;
    }
    if (!own && (own = log_make(log, key, sizeof *own))) {
        *own = (struct log_communicator){
            .ranks = ranks, .named = named, .ambiguous = twin && twin->ambiguous};
        own->depth =
            (size_t)MIN_OF(MAX_OF(CALLS_OF_A_COMMUNICATOR / ranks, LEAST_DEPTH), MOST_DEPTH);
        LOG_APPEND(log->communicators, log->last_communicator, own);
    }
    if (!own || !log_make(log, log_key(SALT_SEAT, own, (uint64_t)member->rank), 1))
        return false;
    if (own->members)
        log_join(own->members->process->host->file, log->file);
    log->file->has_members = true;
    member->communicator = own;
    member->next = own->members;
    own->members = member;
    own->seen++;
    member->sibling = member->process->members;
    member->process->members = member;
    return true;
}

static const char *read_bus(struct log *log, struct log_host *host, const char *text)
{
    char pci[MEMBER_PCI_BYTES];
    if (!member_line_pci(text, pci))
        return "";
    log_note(log, &host->gpus, pci, MOST_GPUS);
    return log_keep(log, pci);
}

static void add_member(struct log *log, struct log_process *process, const char *text,
                       struct log_member draft, int64_t ranks)
{
    struct log_member *parent = index_get(&log->index, member_key(process, text, " parent "));
    const char *id = scan_after(text, " commId ");
    const char *colour = scan_after(text, " color ");
    uint64_t key = log->file->folder;
    bool named = false;
    if (colour && parent && parent->communicator) {
        /* A rank that takes no part in a split logs nothing of it. */
        const int64_t count = scan_count(scan_after(text, "Count "));
        char word[NAME_BYTES];
        named = count >= 0 && !parent->communicator->ambiguous;
        key = log_key(SALT_COMMUNICATOR, parent->communicator,
                      (uint64_t)(count >= 0 ? count : parent->splits++));
        key = key_add_text(key, scan_copy(word, sizeof word, colour, " "));
    } else if (!colour && scan_hex(id)) {
        named = true;
        key = scan_hex(id);
    }
    draft.description = key_add_number(key_add_number(key, (uint64_t)ranks), (uint64_t)draft.rank);
    /* The same again takes no more room, unless there are calls to keep apart. */
    struct log_member *member = index_get(&log->index, member_key(process, text, "comm "));
    if (member && member->description == draft.description && !process->has_calls) {
        member->state = draft.state;
        return;
    }
    member = log_make(log, member_key(process, text, "comm "), sizeof *member);
    if (!member)
        return;
    *member = draft;
    member->pci = read_bus(log, process->host, text);
    enrol(log, member, key, ranks, named);
}

bool log_take_identity(struct log *log, struct log_process *process, const char *text)
{
    struct member_line line;
    if (!member_line_read(text, &line))
        return false;
    const struct log_member draft = {
        .process = process, .rank = line.rank, .device = line.device, .state = line.state};
    struct log_member *member = index_get(&log->index, member_key(process, text, "comm "));
    if (member && member->state < draft.state &&
        (member->rank == draft.rank || draft.state > MEMBER_READY))
        member->state = draft.state;
    else if (draft.state <= MEMBER_READY)
        add_member(log, process, text, draft, line.ranks);
    log->file->stopped |= draft.state == MEMBER_ABORTED;
    if (draft.state == MEMBER_READY)
        process->working_line = log->line;
    if (draft.state == MEMBER_DESTROYED)
        process->closing_line = log->line;
    return true;
}

/* With NCCL_DEBUG_SUBSYS=COLL alone, nothing tells the rank, nor whether these are its first calls
 * unless they count from 0. */
static struct log_member *add_stranger(struct log *log, struct log_process *process, int64_t device,
                                       const char *text, int64_t ranks)
{
    struct log_member *member = log_make(log, member_key(process, text, " comm "), sizeof *member);
    if (!member)
        return NULL;
    *member = (struct log_member){
        .process = process, .rank = UNKNOWN, .device = device, .pci = "", .state = MEMBER_READY};
    if (enrol(log, member, ~log->file->folder, ranks, false))
        member->communicator->ambiguous |= scan_hex(scan_after(text, ": opCount ")) != 0;
    return member;
}

static void grow_ring(struct log *log, struct log_member *member, size_t room)
{
    struct log_call *calls =
        log->call_bytes < MOST_CALL_BYTES ? pool_array(&log->pool, room, sizeof *calls) : NULL;
    if (calls && member->room)
        memcpy(calls, member->recent, member->room * sizeof *calls);
    log->call_bytes += calls ? (int64_t)(room * sizeof *calls) : 0;
    member->recent = calls;
    member->room = calls ? room : 0;
}

const struct log_call *log_call_at(const struct log_member *member, int64_t position)
{
    const int64_t depth = (int64_t)member->communicator->depth;
    return member->recent && position > MAX_OF(member->calls - depth, 0) &&
                   position <= member->calls
               ? &member->recent[(position - 1) % depth]
               : NULL;
}

static void remember(struct log *log, struct log_member *member, struct log_call call)
{
    struct log_communicator *own = member->communicator;
    if (own->horizon && member->calls >= own->horizon) {
        member->later_calls++;
        return;
    }
    const struct log_call *before = log_call_at(member, member->calls);
    call.digest = key_add_number(before ? before->digest : 0,
                                 (uint64_t)call.root << 16 | (uint64_t)call.name << 8 | call.type);
    call.digest = key_add_number(call.digest, (uint64_t)call.count);
    const size_t at = (size_t)member->calls++;
    if (at == member->room && at < own->depth)
        grow_ring(log, member, MIN_OF(MAX_OF(GROWTH * at, GROWTH), own->depth));
    own->blind |= !member->room;
    if (!member->room)
        return;
    member->recent[at % member->room] = call;
    if (!own->furthest || own->furthest->calls < member->calls)
        own->furthest = member;
    const struct log_call *other = log_call_at(own->furthest, member->calls);
    if (!own->horizon && other && other->digest != call.digest)
        own->horizon = MAX_OF(own->furthest->calls, member->calls + (int64_t)own->depth / 2);
}

/* opCount is no sequence number, so the calls are counted. */
bool log_take_call(struct log *log, struct log_process *process, int64_t device, const char *text,
                   bool last)
{
    char name[NAME_BYTES];
    const char *rest = text + strlen(scan_copy(name, sizeof name, text, ": "));
    const int collective = *rest == ':' || !*rest ? str_lookup(collectives, name) : -1;
    const bool begun = strncmp(rest, ": opCount ", MIN_OF(strlen(rest), strlen(": opCount "))) == 0;
    if (!begun || (collective < 0 && !scan_past(rest, ": opCount ")))
        return false;
    struct call_line call;
    if (!call_line_read(rest, &call)) {
        if (collective >= 0 && !last)
            log->file->garbled_line = log->line;
        return true;
    }
    log_count(log, &log->file->job.calls, name, 1);
    process->has_calls = true;
    process->working_line = log->line;
    if (collective < 0 || call.ranks == 1)
        return true;
    struct log_member *member = index_get(&log->index, log_key(SALT_MEMBER, process, call.comm));
    if (!member || member->state > MEMBER_READY)
        member = add_stranger(log, process, device, text, call.ranks);
    const int64_t peer = collective >= FIRST_ROOTED ? MAX_OF(call.root, 0) : 0;
    if (member && member->communicator)
        remember(log, member,
                 (struct log_call){.count = call.count,
                                   .root = (int32_t)MIN_OF(peer, MOST_RANKS),
                                   .name = (uint8_t)collective,
                                   .type = (uint8_t)MIN_OF(call.type, UINT8_MAX)});
    return true;
}

const char *log_call_name(const struct log_call *call)
{
    return collectives[call->name];
}

const char *log_say_call(struct pool *pool, const struct log_call *call)
{
    static const char *const types[] = {"int8",    "uint8",    "int32",   "uint32",
                                        "int64",   "uint64",   "float16", "float32",
                                        "float64", "bfloat16", "float8",  "float8"};
    if (!call)
        return "";
    return pool_printf(pool, "%s of %" PRId64 " %s%s", collectives[call->name], call->count,
                       call->type < COUNT_OF(types) ? types[call->type] : "elements",
                       call->name < FIRST_ROOTED ? ""
                                                 : pool_printf(pool, ", root %d", (int)call->root));
}
