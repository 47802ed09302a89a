/* What gpuaudit tune tried and found. A time of "the mix" is that of one step of the workload: each
 * call's time, by its count. A gain is the share of a time that is saved, so a loss is negative. */
#ifndef GPUAUDIT_MODEL_TUNING_H
#define GPUAUDIT_MODEL_TUNING_H

#include "model/profile.h"
#include "model/workload.h"

/* No smaller gain is worth a setting. */
#define TUNING_LEAST_GAIN_PERCENT 3.0

enum trial_outcome {
    TRIAL_UNTRIED,   /* or not to the end: the budget ran out, or the run was stopped */
    TRIAL_SKIPPED,   /* it cannot matter here, or is not a matter of speed */
    TRIAL_NO_EFFECT, /* NCCL did not take it up */
    TRIAL_NO_GAIN,   /* none beyond the noise and 3% */
    TRIAL_HARMFUL,   /* it gains, but slows a collective outside the workload too much */
    TRIAL_KEPT,      /* at the time: a later trial or the confirmation may undo it */
    /* Do not use here. */
    TRIAL_FAILED,
    TRIAL_CRASHED,
    TRIAL_HUNG,
    TRIAL_CORRUPTED,
};

/* One change, against the settings that stood at the time. */
struct tuning_trial {
    struct strings changes; /* "NAME=value", or "NAME" for one that is dropped */
    const char *why;
    enum trial_outcome outcome;
    const char *evidence; /* how NCCL showed that it took the change up */
    const char *detail;   /* on the outcome */
    int64_t pairs;        /* of interleaved repeats behind the figures; 0 for a first look alone */
    double before_us;     /* of the mix */
    double after_us;
    double gain_percent;
    double noise_percent; /* a gain up to this could be chance */
    double seconds;
};

/* A difference between the site's settings and the result. */
struct tuning_setting {
    const char *name;
    bool dropped;
    /* Of a dropped one, the value that undoes a file's line, if `masks`; else it is unset. */
    const char *value;
    bool masks;
    const char *why;
    double gain_percent; /* unknown where the site's settings did not work */
};

/* One size of one collective, with the site's settings and with the result. */
struct tuning_size {
    const char *collective;
    int64_t bytes;
    int64_t nodes;
    int64_t ranks;
    double calls; /* in the mix; 0 for one that is only checked, or is on the all-reduce curve */
    double before_us;
    double after_us;           /* unknown when nothing is changed */
    const char *before_choice; /* "Ring/LL", or "" where NCCL does not tell */
    const char *after_choice;
};

/* A row of the tuner plugin's table. */
struct tuning_rule {
    const char *collective;
    int64_t min_bytes; /* both are included */
    int64_t max_bytes;
    int64_t nodes;
    int64_t ranks;
    const char *algorithm; /* as NCCL_ALGO and NCCL_PROTO spell them */
    const char *protocol;
    double gain_percent; /* at those sizes, over NCCL's own choice */
};

struct tuning_rules {
    struct tuning_rule *at;
    size_t count;
    size_t room;
};

/* The kinds of candidate, in the order of the search. */
enum trial_family {
    FAMILY_DROP,
    FAMILY_INTERFACE,
    FAMILY_PORTS,
    FAMILY_TOPOLOGY,
    FAMILY_RECIPES,
    FAMILY_P2P,
    FAMILY_OFFLOAD,
    FAMILY_GPUDIRECT,
    FAMILY_ALGORITHMS,
    FAMILY_CHANNELS,
    FAMILY_QUEUE_PAIRS,
    FAMILY_SOCKETS,
    FAMILY_BUFFERS,
    FAMILY_THREADS,
    FAMILY_COUNT
};

enum search_scope { SEARCH_WITHIN_NODE, SEARCH_BETWEEN_NODES };

enum search_verdict {
    SEARCH_UNFINISHED, /* under way or cut short, so nothing is recommended */
    SEARCH_UNCHANGED,  /* keep the defaults, or the site's settings */
    SEARCH_IMPROVED,
    SEARCH_BROKEN, /* the workload fails with the site's settings, and without them */
};

/* The search for jobs on one node, or for jobs on all. Each starts from the site's settings. */
struct tuning_search {
    enum search_scope scope;
    struct strings nodes;
    int64_t ranks;
    bool shared; /* a GPU served several ranks */
    enum search_verdict verdict;
    const char *site_failure; /* how the site's own settings failed, or "" */
    struct strings notes;
    /* Of the mix, from the confirmation; without one, only before_us is known. */
    int64_t pairs;
    double before_us;
    double after_us;
    double gain_percent;
    double noise_percent;
    int64_t bucket_bytes; /* the knee of the all-reduce curve, where it has one */
    LIST(struct tuning_trial) trials;
    LIST(struct tuning_setting) settings; /* empty unless improved */
    LIST(struct tuning_size) sizes;
    struct tuning_rules rules; /* likewise */
};

struct tuning {
    struct call_mix workload;
    double budget_s;         /* unknown in any run but gpuaudit tune's */
    struct strings families; /* those to try; empty for all */
    const char *folder;      /* the absolute path at which the settings name the run's own files */
    const char *plugin;      /* the tuner plugin's path, or "" */
    /* How NCCL's view of that node differs from the inventory's, a sentence each. */
    const char *topology_node;
    struct strings topology_differences;
    LIST(struct tuning_search) searches; /* the widest is the last */
    struct verification verification;    /* of the widest, by the user's own job */
};

extern const char *const trial_outcome_names[];
extern const char *const family_names[];
extern const struct schema tuning_trial_schema, tuning_setting_schema, tuning_size_schema,
    tuning_rule_schema, tuning_search_schema, tuning_schema;

#define TUNING_TOPOLOGY_FILE "nccl-topo.xml"
/* The `why` of the last trial of a search that has kept anything. */
#define TUNING_CONFIRMATION "The final set, confirmed afresh against the start."

bool tuning_is_asked(const struct tuning *tuning);
/* Whether it is the plain name of a variable of NCCL's or RCCL's kind. */
bool tuning_covers(const char *name);
/* Whether the outcome means "do not use here". */
bool trial_outcome_is_fault(enum trial_outcome outcome);

/* The last search, or NULL. */
const struct tuning_search *tuning_widest(const struct tuning *tuning);
/* "NAME=value", or "NAME" for one that is to be unset. */
const char *tuning_setting_assignment(struct pool *pool, const struct tuning_setting *setting);
/* The most noise in the kept trials that its gain rests on, or NAN. */
double tuning_setting_noise_percent(const struct tuning_search *search,
                                    const struct tuning_setting *setting);
/* A row in the grammar of plugin/table.h, with the separator between its words. */
const char *tuning_rule_row(struct pool *pool, const struct tuning_rule *rule, char separator);

/* These give printable text. "NCCL_ALGO=Ring, drop NCCL_PROTO". */
const char *tuning_trial_words(struct pool *pool, const struct tuning_trial *trial);
const char *tuning_setting_words(struct pool *pool, const struct tuning_setting *setting);
/* "no gain", "crashed: do not use here". */
const char *trial_outcome_words(enum trial_outcome outcome);
/* "within a node (n1, 8 ranks)", "between 4 nodes (32 ranks)". */
const char *tuning_search_words(struct pool *pool, const struct tuning_search *search);
/* "12.5%", or "-" for one that is unknown. */
const char *tuning_percent_words(struct pool *pool, double percent);
/* "keep the defaults", "4.10 ms a step, from 48.2 ms: 91.5% less (noise 0.4%, 5 pairs)". */
const char *tuning_verdict_words(struct pool *pool, const struct tuning_search *search);
const char *tuning_verification_words(struct pool *pool, const struct verification *verification);

#endif
