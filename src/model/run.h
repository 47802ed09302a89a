/* The run document: all that an audit saw and concluded. report.json is this struct, and every
 * other output is made from it alone. Members' names are JSON keys that scripts rely on: add to
 * them freely, and never rename or remove one. gpuaudit-report(5) describes each. */
#ifndef GPUAUDIT_MODEL_RUN_H
#define GPUAUDIT_MODEL_RUN_H

#include "model/attendance.h"
#include "model/baseline.h"
#include "model/expectation.h"
#include "model/fabric.h"
#include "model/input.h"
#include "model/load.h"
#include "model/logged_job.h"
#include "model/merged.h"
#include "model/profile.h"
#include "model/scaling.h"
#include "model/setting_log.h"
#include "model/site_policy.h"
#include "model/soak.h"
#include "model/tuning.h"

enum { RUN_FORMAT = 1 };

enum run_status { STATUS_INCOMPLETE, STATUS_PASS, STATUS_WARN, STATUS_FAIL };
enum level { LEVEL_STANDARD, LEVEL_INVENTORY, LEVEL_QUICK, LEVEL_ACCEPTANCE };
enum engine_kind { ENGINE_AUTO, ENGINE_NCCL, ENGINE_TCP, ENGINE_VERBS, ENGINE_RCCL };
enum launcher { LAUNCHER_NONE, LAUNCHER_MPIRUN, LAUNCHER_SRUN };
enum stage_name { STAGE_INVENTORY, STAGE_GPU, STAGE_INTRA, STAGE_PAIRS, STAGE_CLUSTER };
enum { STAGE_COUNT = STAGE_CLUSTER + 1 };
enum stage_status { STAGE_SKIPPED, STAGE_DONE, STAGE_FAILED };
enum severity { SEVERITY_INFO, SEVERITY_WARN, SEVERITY_FAIL };

enum collective {
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_SENDRECV,
    COLLECTIVE_COPY_TO_GPU,
    COLLECTIVE_COPY_FROM_GPU,
    COLLECTIVE_COPY_WITHIN_GPU,
    COLLECTIVE_COPY_TO_PEER, /* two GPUs write into each other at once, without NCCL */
    COLLECTIVE_SEND,         /* one way, from the first of two ranks to the second */
    COLLECTIVE_SEND_BACK,    /* the other way; stored as a send with its ranks swapped */
    COLLECTIVE_COMPUTE_LOAD, /* only in an incident: the load makes no measurement */
    COLLECTIVE_ALLTOALL,     /* every rank sends an equal share of its buffer to every rank */
    /* Only bench runs these. */
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_OTHER, /* read from a file: none of these, or not known for sure */
};
enum { COLLECTIVE_COUNT = COLLECTIVE_OTHER + 1 };

/* How sure a finding is of the part that it names. */
enum confidence { CONFIDENCE_HIGH, CONFIDENCE_MEDIUM, CONFIDENCE_LOW };

/* An error counter that rose during a test. */
struct counter {
    const char *node;
    const char *device; /* "mlx5_0:1", "eth0" or "GPU0" */
    const char *name;
    int64_t rise;
};

struct counters {
    struct counter *at;
    size_t count;
    size_t room;
};

/* What the user asked for, and the thresholds to judge by. */
struct policy {
    enum level level;
    enum engine_kind engine;
    struct strings stages; /* empty for all that the level has */
    bool all_pairs;
    int64_t min_bytes; /* these two and the timeouts are unknown unless the user set them */
    int64_t max_bytes;
    double step_timeout_s;
    double timeout_s;
    int64_t ranks_per_gpu;
    int64_t seed;         /* of the pairings */
    double slow_percent;  /* nothing above this share of its peers' speed is called slow */
    double drift_percent; /* no smaller loss against a baseline is a finding */
    double stale_s;       /* a history's node that has gone untested for this long is reported */
    struct site_policy site;
    struct attendance attendance;
};

struct stage {
    enum stage_name name;
    enum stage_status status; /* failed: some of its jobs gave no result */
    const char *reason;
    double seconds;
    int64_t rounds;
};

/* One size of one job. Time, algbw and busbw are as nccl-tests defines them. */
struct measurement {
    enum stage_name stage;
    enum collective collective;
    enum engine_kind engine;
    int64_t round; /* from 1 within the stage; jobs of one round ran at the same time */
    bool retest;   /* made to confirm, clear or explain a suspect */
    /* Of a path that a sound cluster may lack: across rails, or a spare interface. In the cluster
     * stage, also a job on a part of the nodes, which shows how the speed scales. */
    bool survey;
    int64_t merge; /* the place in the run's merges, from 1, that brought it; or UNKNOWN */
    struct strings settings; /* "NAME=value" that a retest changed on purpose */
    struct strings nodes;    /* each once, in the order of the ranks */
    /* "GPU0" or "eth0" for each rank of a job of one or two ranks; otherwise empty. */
    struct strings devices;
    struct strings ports; /* likewise, where each rank is known to have used one RDMA port */
    /* In the pairs stage, the rail: results of one rail are comparable. Otherwise UNKNOWN. */
    int64_t rail;
    int64_t peer_rail; /* the second rank's, where it is another */
    int64_t ranks;
    bool shared; /* a GPU served several ranks, so this is not the hardware's speed */
    int64_t bytes;
    int64_t calls; /* timed */
    /* The blocks of calls behind the estimate, and their median distance from it. */
    int64_t samples;
    double spread_percent;
    double time_us; /* per call, averaged over the ranks */
    double algbw_gbs;
    double busbw_gbs;
    int64_t wrong;              /* 4-byte elements that arrived wrong, over all ranks */
    struct strings wrong_nodes; /* where they arrived */
    /* "P2P", "SHM", "NET/IB", "NET/IB/GDRDMA", "NET/Socket", "NET/<plugin>", "TCP" or "RDMA". */
    struct strings transports;
    /* The PCIe link just after a copy to or from a GPU, while it is awake. */
    int64_t pcie_gen;
    int64_t pcie_width;
    struct counters counters;
};

enum incident_kind {
    INCIDENT_ERROR,      /* a worker reported a failure */
    INCIDENT_CRASH,      /* a worker died */
    INCIDENT_HANG,       /* a job made no progress before its deadline */
    INCIDENT_SILENCE,    /* a rank stopped answering */
    INCIDENT_UNKILLABLE, /* a worker outlived SIGKILL, and is still there */
};

/* A job that did not finish. The job is described as in a measurement. */
struct incident {
    enum stage_name stage;
    enum collective collective; /* the first that it was to run */
    enum engine_kind engine;
    int64_t round;
    bool retest;
    bool survey;
    struct strings settings;
    enum incident_kind kind;
    struct strings nodes;
    struct strings devices;
    struct strings ports; /* that its ranks were held to */
    int64_t rail;
    int64_t peer_rail;
    struct counters counters;
    /* Where it happened, when the evidence tells. A peer that only waited or lost its connection
     * is never named. */
    const char *node;
    const char *device;
    const char *detail;
};

/* Something the audit should have covered and did not. It is never counted as passed. */
struct gap {
    enum stage_name stage;
    struct strings nodes;
    const char *reason;
    bool incomplete; /* it makes the run incomplete */
};

struct finding {
    const char *check;
    enum severity severity;
    enum confidence confidence;
    enum stage_name stage; /* the one that retests it */
    struct strings nodes;
    const char *device;
    const char *summary; /* one line without the nodes: "eth0 MTU 1400, the other 31 have 1500" */
    const char *observed;
    const char *expected;
    const char *cause;
    const char *fix;
    const char *retest; /* a shell command */
    const char *muted;  /* why the site lowered it to info, or "" */
    enum severity unmuted_severity;
};

/* Never a pass while some node that the check applies to went unchecked. */
enum check_result {
    RESULT_NOT_CHECKED,
    RESULT_NOT_APPLICABLE,
    RESULT_PASS,
    RESULT_WARN,
    RESULT_FAIL
};

struct unchecked {
    struct strings nodes; /* empty for all */
    const char *reason;
};

struct check_outcome {
    const char *check;
    enum check_result result; /* mutes do not change it */
    LIST(struct unchecked) unchecked;
};

/* Nodes with the same GPU model, which are compared with each other. */
struct node_class {
    const char *name; /* the model, or "no GPU" */
    struct strings nodes;
};

/* A finding on one node, as a history follows it from run to run. */
struct concern {
    const char *check; /* "incomplete" for a run that was */
    enum severity severity;
    enum severity worst; /* that it has had while open */
    enum stage_name stage;
    const char *node; /* "" for the whole run */
    const char *peer; /* the others, as a host list, where it takes several nodes to show */
    const char *device;
    const char *summary;
    const char *since; /* when the first and the last run that found it started */
    const char *seen;
    int64_t runs; /* that found it */
    bool carried; /* this run neither found nor cleared it */
    /* What a job must have to clear it: so many nodes, and no lower --max-bytes. */
    int64_t job_nodes;
    int64_t max_bytes;
};

struct concerns {
    struct concern *at;
    size_t count;
    size_t room;
};

enum news_kind { NEWS_NEW, NEWS_WORSE, NEWS_CLEARED };

/* Like concerns that came or went together. */
struct news {
    enum news_kind kind;
    const char *check;
    enum severity severity;
    struct strings nodes;
    const char *device;
    const char *summary;
    const char *since;
};

struct news_list {
    struct news *at;
    size_t count;
    size_t room;
};

struct visit {
    const char *node;
    const char *tested; /* when the last run to test it started, or else the first to miss it */
    bool loaded;        /* by more than an inventory */
};

struct past_speed {
    enum stage_name stage;
    enum collective collective;
    int64_t bytes;    /* the largest */
    double busbw_gbs; /* the median */
};

/* An earlier run of a history, in brief. */
struct past_run {
    const char *started;
    enum run_status status;
    int64_t nodes;
    int64_t failures;
    int64_t warnings;
    LIST(struct past_speed) speeds;
};

struct history {
    const char *path;           /* of the folder; "" for a run outside a history */
    struct concerns earlier;    /* open when the run began */
    struct news_list untold;    /* of earlier runs, which could not hand it over */
    LIST(struct visit) visits;  /* before this run, in natural order */
    LIST(struct past_run) past; /* oldest first */
    /* The judge makes these. */
    struct concerns open; /* by node, in natural order */
    struct news_list news;
};

struct run {
    int64_t format;
    bool simulated;
    struct strings simulation; /* the arguments of `gpuaudit simulate` that make that cluster */
    bool imported;             /* gpuaudit explain made it from files, and ran nothing */
    bool anonymized;           /* its names, addresses and serial numbers are aliases */
    enum run_status status;
    bool finished;           /* false in a report saved on the way, or cut short */
    const char *stop_reason; /* why it was cut short */
    const char *version;
    const char *started; /* UTC: "2026-01-31T12:00:00Z" */
    double seconds;
    enum launcher launcher;
    const char *program; /* the path that retest commands call */
    struct policy policy;
    LIST(struct node) nodes; /* in natural order of their names */
    LIST(struct stage) stages;
    LIST(struct measurement) measurements;
    LIST(struct incident) incidents;
    LIST(struct gap) gaps;
    LIST(struct load) loads;
    LIST(struct reference) references; /* those that the run is judged by */
    struct soak soak;
    struct tuning tuning;
    struct profile profile;
    struct baseline baseline;
    struct history history;
    struct setting_log setting_log;
    LIST(struct merge) merges; /* in the order made */
    /* Pairs that a merge took out. They remain the background of the others of their run. */
    LIST(struct measurement) superseded;
    LIST(struct input) inputs;
    LIST(struct logged_job) jobs;
    struct fabric fabric;
    /* The judge makes these, and the status, from the rest. */
    LIST(struct node_class) classes;
    LIST(struct expectation) expectations;
    LIST(struct scaling_step) scaling; /* from the fewest nodes up */
    LIST(struct check_outcome) checks;
    LIST(struct finding) findings;

    struct pool pool; /* owns all of the above */
};

extern const char *const run_status_names[];
extern const char *const level_names[];
extern const char *const engine_kind_names[];
extern const char *const launcher_names[];
extern const char *const stage_name_names[];
extern const char *const stage_status_names[];
extern const char *const severity_names[];
extern const char *const confidence_names[];
extern const char *const collective_names[];
extern const char *const check_result_names[];
extern const char *const news_kind_names[];

extern const struct schema counter_schema, policy_schema, stage_schema, measurement_schema,
    incident_schema, gap_schema, finding_schema, concern_schema, news_schema, past_run_schema,
    run_schema;

/* An empty, unfinished run with the default policy. */
void run_init(struct run *run);
void run_release(struct run *run);
void policy_init(struct policy *policy);

/* Puts the nodes in the order that run_find_node relies on. */
void run_sort_nodes(struct run *run);
/* These give NULL when there is none. */
const struct node *run_find_node(const struct run *run, const char *name);
const struct stage *run_find_stage(const struct run *run, enum stage_name name);

/* Whether it is nccl or rccl, which move data between GPUs. */
bool engine_uses_gpus(enum engine_kind engine);
/* Whether it moves data between hosts' memories, and so audits the network alone. ENGINE_AUTO is
 * of neither kind. */
bool engine_uses_hosts(enum engine_kind engine);

/* Whether it is a plain copy by a GPU, which no network engine has. */
bool collective_is_copy(enum collective collective);

/* Whether the tcp and verbs engines, which only pass data round a ring, can do it. */
bool collective_suits_hosts(enum collective collective);

/* Whether its size is that of one share for each rank. */
bool collective_has_shares(enum collective collective);
/* Bus bandwidth over algorithm bandwidth. */
double collective_bus_factor(enum collective collective, int64_t ranks);

/* The size that nccl-tests runs when asked for `bytes`: each rank's share is rounded down to a
 * multiple of 16 bytes, which may leave 0. */
int64_t collective_fit_bytes(enum collective collective, int64_t bytes, int64_t ranks);
/* Doubles a size until that leaves something to move. */
int64_t collective_least_bytes(enum collective collective, int64_t bytes, int64_t ranks);

/* Whether a job, by its measurement or incident, is the cluster stage's all-reduce and sendrecv
 * over the nodes that passed, or a retest of that. */
bool job_is_cluster_sweep(enum stage_name stage, enum collective collective, bool survey);

/* Sets time_us, algbw_gbs and busbw_gbs from the collective, ranks and bytes. */
void measurement_set_time(struct measurement *measurement, double seconds_per_call);

#endif
