/* Which findings make a case for draining a node. */
#ifndef GPUAUDIT_REPORT_DRAIN_CASE_H
#define GPUAUDIT_REPORT_DRAIN_CASE_H

#include "report/page.h"

struct drain_case {
    const struct finding *finding; /* the first that makes the case, or NULL */
    const char *support;           /* of a speed finding: "in 2 runs", "symbol_error +40"; or "" */
    size_t findings;               /* that make it */
};

/* A warning, a failure or a muted one that makes no case against some of its nodes. */
struct reprieve {
    const struct finding *finding;
    struct strings nodes;
    const char *why;
};

struct drain_cases {
    struct drain_case *nodes; /* by position in run->nodes */
    LIST(struct reprieve) reprieves;
};

/* Whether it names a node only for what a user's program did there. */
bool drain_is_programs_doing(const struct finding *finding);
/* False when memory is out. */
bool drain_cases_find(const struct page *page, struct drain_cases *cases);

#endif
