/* The localiser: what a cohort's results show to be slow, and which retests would settle the rest.
 * One pass over the evidence answers both, so that the planner asks for just what the judge needs.
 * gpuaudit-method(7) describes the method. */
#ifndef GPUAUDIT_JUDGE_LOCALISER_RULING_H
#define GPUAUDIT_JUDGE_LOCALISER_RULING_H

#include "judge/localiser/agenda.h"
#include "util/positions.h"

enum ruling_kind {
    RULING_NODE,       /* slow with every partner */
    RULING_FLAKY_NODE, /* slow with far more of its partners than others are */
    RULING_GROUP,      /* fast within, and slow to the outside */
    RULING_MAJORITY,   /* most nodes are far slower than the fastest */
    RULING_LINK,
    RULING_UNSTEADY_NODE, /* slow at some times, and not at others */
    RULING_UNSTEADY_LINK,
    RULING_SPINE, /* slow only across the spine, where nothing shows that others are faster */
};

/* The least share of its speed that a lone flow is taken to keep across a sound spine. */
#define RULING_SLOWEST_SPINE 0.6

struct ruling {
    enum ruling_kind kind;
    const struct cohort *cohort;
    struct positions nodes;      /* in run->nodes */
    struct result_refs evidence; /* the results with slow readings; never empty */
    double gbs;                  /* the median of those readings */
    double like_gbs;             /* what other leaves reach across the spine, or 0 */
    enum confidence confidence;
};

struct rulings {
    struct ruling *at;
    size_t count;
    size_t room;
};

/* One look at a cohort. agenda is NULL when only rulings are wanted. */
struct hearing {
    struct pool *pool;
    const struct cohort *cohort;
    struct rulings *rulings;
    struct agenda *agenda;
};

/* Nodes and groups that are slow with the witnesses. */
void ruling_on_outsiders(const struct hearing *hearing);
/* Its part for the groups. */
void ruling_on_islands(const struct hearing *hearing);
/* Slow pairs of witnesses, and the nodes at which those gather. */
void ruling_on_paths(const struct hearing *hearing);
/* Known leaves on which every node seems slow. */
void ruling_on_mates(const struct hearing *hearing);
/* Known leaves whose uplinks are slow even for a lone flow. */
void ruling_on_leaves(const struct hearing *hearing);
/* With known leaves, goes over the cohort's rulings, which begin at `first`, and takes back those
 * that the spine or a slow leaf explains. */
void ruling_spare_the_spine(const struct hearing *hearing, size_t first);
/* Asks for the retests that tell a tier from one slow group. */
void ruling_on_tier(const struct hearing *hearing);
/* Asks for the retests that firm up a small cohort's typical speed and noise. */
void ruling_on_norm(const struct hearing *hearing);
/* Most nodes being far slower than a few. Returns whether it asked for retests, in which case the
 * cohort is not yet ready for the other two. */
bool ruling_on_majority(const struct hearing *hearing);

/* NULL for memory. Evidence is filled in from the results' readings below slow_gbs. */
struct ruling *ruling_add(const struct hearing *hearing, enum ruling_kind kind,
                          const struct result_refs *results, double slow_gbs);
void ruling_add_node(struct pool *pool, struct ruling *ruling, size_t node);

bool contender_has_met(const struct contender *self, const struct contender *other);
/* The free witness nearest in the fabric or by name, if possible one that the contender has not
 * met; or NULL. It was in no retest of the `spent` results, which may be NULL. */
const struct contender *ruling_find_witness(const struct hearing *hearing,
                                            const struct contender *self,
                                            const struct result_refs *spent);
/* Likewise, but only one that is known to share its leaf. */
const struct contender *ruling_find_mate(const struct hearing *hearing,
                                         const struct contender *self,
                                         const struct result_refs *spent);
/* Whether there is an agenda, and it can take another retest of an outsider. */
bool ruling_has_room(const struct hearing *hearing);
/* Asks for a retest of two contenders, if there is an agenda and b is not NULL. */
bool ruling_ask(const struct hearing *hearing, const struct contender *a, const struct contender *b,
                unsigned flags);

#endif
