/* The pairs stage, boiled down to one result for each pair of nodes on each rail. */
#ifndef GPUAUDIT_MODEL_PAIRS_RESULT_H
#define GPUAUDIT_MODEL_PAIRS_RESULT_H

#include "model/pairs/seating.h"

/* One job of a pair. Speeds are NAN where there is none. */
struct attempt {
    int64_t round;
    bool retest;
    bool host_only; /* by verbs or tcp in a run on NCCL, to tell the fabric from the GPU's path */
    double gbs;
    double one_way_gbs[2];                 /* sent by each of the result's ends */
    const struct measurement *measurement; /* behind gbs, or NULL */
    const struct incident *incident;       /* or NULL */
    struct counters counters;
    /* The jobs of that round on that rail, and those of them between nodes that are not near. */
    size_t crowd;
    size_t far_crowd;
    bool neighboured; /* another of those jobs may have shared an uplink with this one */
};

/* What is normal among results that share their rail, classes and engine. */
struct pair_level {
    size_t id;
    double typical_gbs; /* of a sound pair; NAN for a pair without peers */
    double noise;       /* the deviation of one sound reading, as a share */
    size_t readings;    /* the sound ones, on which those two rest */
    bool off_spine;     /* they are all of near pairs, since there were enough such */
    double slow_gbs;    /* a reading below this is slow */
    double peak_gbs;    /* the best reading */
};

/* Speeds and times are NAN where there is none. Attempts that are host_only count for none of the
 * summary members. */
struct pair_result {
    size_t ends[2]; /* positions in run->nodes, the lower first */
    int64_t rail;   /* of the first end */
    int64_t peer_rail;
    bool near;      /* the two are taken to share a leaf switch */
    bool by_fabric; /* that is from the run's fabric, and no guess from their names */
    LIST(struct attempt) attempts; /* in the order made */
    double first_gbs;
    double retest_gbs; /* the best */
    double gbs;        /* the retest where there is one, and otherwise the first reading */
    double latency_us;
    const struct measurement *measurement; /* behind gbs, or NULL */
    const struct measurement *corrupt;     /* one whose data arrived wrong, or NULL */
    const struct incident *incident;       /* a job of the pair that failed, or NULL */
    bool retested;                         /* whatever came of it */
    struct pair_level level;               /* id is 0 without a measurement */
};

struct pair_results {
    struct pair_result *at;
    size_t count;
    size_t room;
    struct seating seating;
};

/* Results along one rail, sorted by rail and then ends. The classes are taken from run->classes. */
struct pair_results pair_results_find(struct pool *pool, const struct run *run);
/* Results from one rail to another, likewise. All cross the spine, so they are seated by name. */
struct pair_results pair_results_across(struct pool *pool, const struct run *run);

/* The result of two nodes on a rail, in a list from pair_results_find, or NULL. */
const struct pair_result *pair_results_get(const struct pair_results *results, int64_t rail,
                                           size_t a, size_t b);

bool pair_result_is_slow(const struct pair_result *result);
bool pair_result_is_near(const struct pair_result *result);
/* The end that is not this node. */
size_t pair_result_other(const struct pair_result *result, size_t node);
/* The GPU or interface, and the RDMA port, that one of the two nodes used; or "". */
const char *pair_result_device(const struct run *run, const struct pair_result *result,
                               size_t node);
const char *pair_result_port(const struct run *run, const struct pair_result *result, size_t node);

/* Each node's position in run->classes, or run->classes.count. NULL when memory is out. */
size_t *pair_result_classes(struct pool *pool, const struct run *run);

#endif
