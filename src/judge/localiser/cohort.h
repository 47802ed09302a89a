/* A cohort is the results of like pairs on one rail, with what they show of the fabric as a whole.
 * It is the background against which a node or a path can stand out. */
#ifndef GPUAUDIT_JUDGE_LOCALISER_COHORT_H
#define GPUAUDIT_JUDGE_LOCALISER_COHORT_H

#include "model/pairs/result.h"
#include "util/stats.h"

struct result_refs {
    const struct pair_result **at;
    size_t count;
    size_t room;
};

void result_refs_add(struct pool *pool, struct result_refs *refs, const struct pair_result *result);

/* The RDMA port that one end of a result used, or NULL. */
const struct port *result_find_port(struct pool *pool, const struct run *run,
                                    const struct pair_result *result, size_t end);

/* A node in a cohort. */
struct contender {
    size_t node; /* its position in run->nodes */
    struct result_refs results;
    double level_gbs; /* its speed at its best, averaged over the readings that come close */
    bool sound;       /* that speed is not slow */
    /* Sound nodes that reach each other at normal speed form an island, named by a contender. */
    size_t island;
    bool witness;       /* sound, and on the mainland if there is one: a known-good partner */
    size_t fast_island; /* its island before a tier made more speeds normal */
    /* The fabric round it carried whole pairings at full speed, so retests cannot crowd it. */
    bool roomy;
    /* Its place in the cohort's seats; and where the leaves are known, the seats of its own. */
    size_t seat;
    size_t first_mate;
    size_t mates; /* with itself */
};

struct cohort {
    const struct run *run;
    int64_t rail;
    struct pair_level level;
    struct result_refs results;
    struct contender *contenders; /* in the order of the nodes */
    size_t count;
    const struct seating *seating;
    size_t *seats; /* the contenders, leaf by leaf */

    /* Between witnesses, sorted: first readings of near and of far pairs, and all retests. */
    struct reals near;
    struct reals far;
    struct reals retests;
    /* In a tiered fabric most far pairs are slower, as across a spine, and that is no fault. */
    bool tiered;
    bool scattered; /* the fast pairs alone make no mainland */
    double tier_gbs;
    double tier_share; /* of the far pairs, in the lower tier; 1 for a mild one */
    double normal_gbs; /* a pair at or above this is no suspect, be it of either tier */
    /* Pairs that were slow and then well, sharing no node, and the slowest that any was. */
    size_t cured;
    double lowest_cured_gbs;
    double loaded_gbs; /* the median first reading */
    bool crowded;      /* our own tests may slow each other, so only a quiet retest confirms */
    bool names_tell;   /* near pairs are mostly fast, so they stay off the spine */
    /* Where names do not tell: pairs that crossed the spine in a quiet retest, and the slowest that
     * any was, or INFINITY. */
    size_t lone_flows;
    double lowest_lone_gbs;
    /* What witnesses reach with no GPU involved, or NAN; and whether a retest could still tell. */
    double host_only_gbs;
    bool host_only_open;
};

/* Below this share of the typical speed, a reading without the GPU is slow whatever its like. */
#define COHORT_PLAINLY_SLOW 0.75

struct cohorts {
    struct cohort *at;
    size_t count;
    size_t room;
};

/* Only cohorts of three or more nodes, since fewer have no peers. */
struct cohorts cohorts_find(struct pool *pool, const struct run *run,
                            const struct pair_results *results);

/* The contender at the other end of one of a contender's results. */
const struct contender *cohort_partner(const struct cohort *cohort, const struct contender *self,
                                       const struct pair_result *result);
const struct contender *cohort_contender(const struct cohort *cohort, size_t node);
/* The position among the contenders of a node that is one. */
size_t cohort_index(const struct cohort *cohort, size_t node);
/* How far the other's host number lies above a contender's, as hostlist_distance has it. */
int64_t cohort_step(const struct cohort *cohort, const struct contender *self,
                    const struct contender *other);

bool cohort_between_witnesses(const struct cohort *cohort, const struct pair_result *result);
/* Whether a slow reading with the other counts against a contender: the other is a witness, or is
 * sound and known to share its leaf. */
bool contender_is_tried_by(const struct contender *self, const struct contender *other);

/* Whether the run's fabric says which pairs share a leaf, and the speeds bear it out. */
bool cohort_knows_leaves(const struct cohort *cohort);
/* The speed from which on a pair is no suspect. A tier does not excuse one within a leaf. */
double cohort_normal_gbs(const struct cohort *cohort, const struct pair_result *result);

/* The chance that a sound node would have read about this slow, as the witnesses' pairs do. */
double cohort_chance(const struct cohort *cohort, const struct pair_result *result,
                     const struct attempt *attempt);
/* A steady fault repeats and noise does not, so blame takes several retests that agree with the
 * best of them. It takes more where the readings differ, or even near pairs are often slow. */
struct agreement {
    size_t agreeing;
    size_t wanted;
};

enum { COHORT_MOST_WANTED = 4 };
struct agreement cohort_agreement(const struct cohort *cohort, const struct result_refs *results);

/* The most jobs that may cross the fabric at once in a quiet round. */
size_t cohort_quiet_jobs(const struct cohort *cohort);
bool cohort_was_quiet(const struct cohort *cohort, const struct pair_result *result,
                      const struct attempt *attempt);
/* Whether a pair of witnesses first read as slow as the lower tier, and so crosses the spine. */
bool cohort_shows_tier(const struct cohort *cohort, const struct pair_result *result);
/* A pair's slowest quiet retest, or NAN. */
double cohort_lone_gbs(const struct cohort *cohort, const struct pair_result *result);
/* The share of sorted readings that is below a speed; 0 for none. */
double readings_share_below(const struct reals *readings, double gbs);

/* An attempt with a speed by the run's own engine. */
bool attempt_counts(const struct attempt *attempt);

#endif
