/* What the parts of the reader of NCCL's and PyTorch's logs share.
 *
 * Lines are boiled down as they come, to files, hosts, processes and the members of communicators.
 * At the end, files that share a communicator become one job, so a log may be one file or one for
 * each rank. */
#ifndef GPUAUDIT_IMPORT_JOBS_LOG_H
#define GPUAUDIT_IMPORT_JOBS_LOG_H

#include "import/jobs/call_line.h"
#include "import/jobs/index.h"
#include "import/jobs/scan.h"
#include "import/nccl_log.h"
#include "import/reader.h"

/* The most that is read of one message. */
enum { MESSAGE_BYTES = 1200 };

struct log_file {
    size_t input;
    uint64_t folder;
    struct log_file *next;
    struct log_file *leader; /* towards the first file of its job; NULL for that one */
    struct logged_job job;   /* its own counts; in a leader, at the end, the whole job */
    int64_t garbled_line;    /* where a call may have been lost, or 0 */
    bool banner;             /* so the log starts at the start */
    bool rccl;
    bool stopped; /* the job was killed, or a communicator aborted */
    bool timed_out;
    bool open; /* a communicator was not destroyed */
    bool full; /* a remark has said that it overflowed */
    bool has_members;
    bool quotes;             /* its warnings are only those that PyTorch repeats */
    const void *ring_source; /* the process whose rings are kept */
    struct log_host *hosts;
};

/* A host, as one file shows it. */
struct log_host {
    struct log_file *file;
    struct log_host *next;
    struct logged_host host;
    const char *version;
    LIST(struct setting) settings;
    struct strings gpus; /* PCI addresses */
    struct strings addresses;
};

struct log_process {
    struct log_host *host;
    int64_t pid;
    int64_t working_line;        /* the last that shows it carrying on */
    int64_t closing_line;        /* the last that shows it finishing in good order */
    struct log_message *message; /* its latest */
    int64_t messages;
    struct log_member *members;
    bool has_calls;
    bool waits; /* for another rank, so that its being late elsewhere is no fault of its own */
};

/* Like warnings of one process. */
struct log_message {
    struct log_message *next;
    struct log_process *process;
    struct logged_message message;
    uint64_t likeness;
    int64_t line; /* of the last */
    bool traced;  /* an error was passed up from it */
};

struct log_call {
    uint64_t digest; /* of this and all the calls before it */
    int64_t count;
    int32_t root;
    uint8_t name;
    uint8_t type;
};

/* One rank of a communicator. */
struct log_member {
    struct log_member *next;
    struct log_member *sibling; /* the next of its process */
    struct log_communicator *communicator;
    struct log_process *process;
    int64_t rank; /* UNKNOWN where only its calls are logged */
    int64_t device;
    const char *pci;
    enum member_state state;
    int64_t splits;
    int64_t calls; /* up to its communicator's horizon */
    int64_t later_calls;
    struct log_call *recent; /* a ring, once it has grown to the communicator's depth */
    size_t room;
    uint64_t description; /* of its communicator */
};

struct log_communicator {
    struct log_communicator *next;
    struct log_member *members;
    int64_t ranks;
    int64_t seen;
    size_t depth;
    const struct log_member *furthest;
    int64_t horizon; /* once calls differ, later ones must not push them out; or 0 */
    bool named;      /* by an id, where others are known only by their size */
    bool ambiguous;  /* its members may be those of several */
    bool blind;      /* there was no room for some member's calls */
};

struct log_watch {
    struct log_watch *next;
    struct log_file *file;
    struct logged_watch watch;
};

struct log {
    struct import *import;
    struct pool pool;
    struct index index; /* of everything, each kind under a salt of its own */
    int64_t spent_bytes;
    int64_t call_bytes;
    int64_t line;
    struct log_file *file; /* in hand; NULL until a line of it is claimed */
    /* The lists are in the order of the lines. */
    struct log_file *files, *last_file;
    struct log_communicator *communicators, *last_communicator;
    struct log_message *messages, *last_message;
    struct log_watch *watches, *last_watch;
    bool after_last_error;
    /* A warning whose end may be on the next line. */
    struct log_process *wrapped;
    int64_t wrapped_line;
    char wrapped_text[MESSAGE_BYTES];
};

#define LOG_APPEND(first, last, item)                                                              \
    (*((last) ? &(last)->next : &(first)) = (item), (last) = (item))

enum salt {
    SALT_TEXT,
    SALT_HOST,
    SALT_PROCESS,
    SALT_MEMBER,
    SALT_ORDINAL,
    SALT_COMMUNICATOR,
    SALT_SEAT,
    SALT_MESSAGE,
    SALT_WATCH,
    SALT_BRANCH,
    SALT_JOB_HOST,
    SALT_JOB_MESSAGE,
    SALT_JOB_RANK,
    SALT_ADDRESS,
    SALT_FOLDER,
    SALT_SIDE,
    SALT_SIDE_RANK,
    SALT_SIDE_MESSAGE,
};

/* log_store.c. Memory has a limit: past it these give NULL, false or "", with a remark. */
uint64_t log_key(enum salt salt, const void *owner, uint64_t part);
bool log_afford(struct log *log, size_t bytes);
void *log_make(struct log *log, uint64_t key, size_t bytes);
const char *log_keep(struct log *log, const char *text);
void log_note(struct log *log, struct strings *list, const char *text, size_t most);
void log_count(struct log *log, struct logged_counts *counts, const char *name, int64_t count);
/* Makes log->file if need be. */
struct log_file *log_open_file(struct log *log);
struct log_file *log_leader(struct log_file *file);
void log_join(struct log_file *a, struct log_file *b);
/* `word` ends in the host's name. If `glued`, it may start with other output. */
struct log_process *log_find_process(struct log *log, const char *word, int64_t pid, bool glued);

/* log_facts.c: any INFO message that the two below do not take, and "NCCL version 2.28.3". */
void log_take_fact(struct log *log, struct log_process *process, const char *text, bool whole);
const char *log_take_version(struct log *log, const char *text);

/* log_members.c. These return whether the message was theirs. */
bool log_take_identity(struct log *log, struct log_process *process, const char *text);
bool log_take_call(struct log *log, struct log_process *process, int64_t device, const char *text,
                   bool last);
/* Counting from 1; NULL if it was not made, or is forgotten. */
const struct log_call *log_call_at(const struct log_member *member, int64_t position);
const char *log_call_name(const struct log_call *call);
const char *log_say_call(struct pool *pool, const struct log_call *call);

/* log_warnings.c */
void log_take_warning(struct log *log, struct log_process *process, const char *text, int64_t line);
enum logged_kind log_settle_kind(const struct log_message *own);

/* log_torch.c */
bool log_take_watchdog(struct log *log, const char *text);
void log_join_watches(struct log *log);
void log_find_torch_lags(struct log *log, struct log_file *leader);

/* log_strays.c: joins output with only the watchdog's lines to the job that it plainly is of. */
void log_join_strays(struct log *log);

/* log_lags.c */
void log_find_lags(struct log *log);
/* NULL once the job has many. */
struct logged_lag *log_add_lag(struct log *log, struct log_file *leader);

/* log_publish.c */
void log_describe_hosts(struct log *log);
void log_publish(struct log *log);

#endif
