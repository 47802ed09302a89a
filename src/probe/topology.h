/* hwloc's tree, as a node's NUMA domains and PCI devices. */
#ifndef GPUAUDIT_PROBE_TOPOLOGY_H
#define GPUAUDIT_PROBE_TOPOLOGY_H

#include "probe/probe.h"

struct hwloc_topology;

/* The tree must be loaded with its bridges and PCI devices. Their userdata is overwritten. */
void topology_take(const struct probe *probe, struct hwloc_topology *topology);

#endif
