/* The nodes of a run that can bear witness on an earlier finding: those that neither have the same
 * kind of fault open nor are found to have it now. */
#ifndef GPUAUDIT_JUDGE_HISTORY_PANEL_H
#define GPUAUDIT_JUDGE_HISTORY_PANEL_H

#include "judge/history/clearance.h"

/* What a check compares with the peers. */
enum measure { MEASURE_NONE, MEASURE_FACTS, MEASURE_GPUS, MEASURE_COMPUTE, MEASURE_PAIRS };

struct seat {
    bool present;   /* it is comparable, and the check ran on it */
    bool suspected; /* a fault of the kind was open on it */
    bool accused;   /* this run finds one */
    bool fellow;    /* the same finding named it */
    bool linked;    /* it is an end of a slow link, open or found */
    bool witness;
};

struct panel {
    const struct concern *concern; /* the first of its finding's that was asked about */
    enum measure measure;
    size_t group;       /* its class, as a position in run->classes */
    struct seat *seats; /* by position in run->nodes */
    size_t present;
    size_t witnesses;
    size_t fellows; /* that are present, and not accused */
    bool whole;     /* no run on other nodes could do better */
    bool *shown;    /* by node, for whoever judges the pairs of all at once */
};

enum measure panel_measure(const char *check);
/* Whether an inventory's finding names all that were compared, and so leaves no witness. */
bool panel_is_tied(const struct run *run, const struct finding *finding);

/* One for all the concerns of a finding. The node is in the run. NULL when memory is out. */
struct panel *panel_find(struct clearance *clearance, const struct concern *concern, size_t node);
/* Whether a node, in the run or not, had a fault of the concern's kind open. */
bool panel_suspects(const struct clearance *clearance, const struct concern *concern,
                    const char *node);

#endif
