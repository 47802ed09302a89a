/* What the nodes are fitted with, in words. */
#ifndef GPUAUDIT_REPORT_EQUIPMENT_H
#define GPUAUDIT_REPORT_EQUIPMENT_H

#include "report/page.h"

/* Printable text, or "" for "not known". */
typedef const char *equipment_trait(struct pool *pool, const struct node *node);

equipment_trait equipment_gpus, equipment_ports, equipment_driver, equipment_nccl, equipment_shm;

/* Whether a finding about the node's way to the network lies at this interface: it names it, or it
 * names none and the node's traffic goes through it, for lack of an RDMA port. */
bool equipment_is_at_interface(const struct node *node, const struct interface *interface,
                               const struct finding *finding);

/* A line for each value that the trait has: "580.65.06 on n[1-7]". */
struct strings equipment_survey(const struct page *page, equipment_trait *trait);

/* The sections of versions and of serial numbers. */
void equipment_write(const struct page *page);

/* Sorts them, and counts each: "1 x A100, 7 x H100". */
const char *equipment_count_kinds(struct pool *pool, struct strings *kinds);

#endif
