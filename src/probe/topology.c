#include "probe/topology.h"

#include "probe/pci.h"
#include "probe/platform.h"
#include "probe/steps.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#if HWLOC_API_VERSION < 0x20100
#define HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM
#define SYSFS_COMPONENTS "linux,linuxio,no_os,stop"
#else
#define SYSFS_COMPONENTS "linux,no_os,stop"
#endif

struct variable {
    const char *name;
    const char *value; /* NULL for unset */
};

/* Doing it twice restores the environment. */
static void swap_variables(struct pool *pool, struct variable *variables, size_t count)
{
    for (struct variable *variable = variables; variable < variables + count; variable++) {
        const char *before = getenv(variable->name);
        before = before ? pool_string(pool, before) : NULL;
        if (variable->value)
            setenv(variable->name, variable->value, 1);
        else
            unsetenv(variable->name);
        variable->value = before;
    }
}

static int discover(hwloc_topology_t *topology, struct error *err)
{
    if (hwloc_topology_init(topology) < 0)
        return FAIL(err, "hwloc cannot start: %s", strerror(errno));
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_cache_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_BRIDGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(*topology) == 0)
        return 0;
    error_set(err, "hwloc cannot read the machine: %s", strerror(errno));
    hwloc_topology_destroy(*topology);
    return -1;
}

/* hwloc takes its root and its choice of plug-ins from the environment alone. Its other components
 * and plug-ins load and call GPU drivers, which can hang. Naming the components also makes it
 * ignore HWLOC_XMLFILE, which a site may have saved before a fault, or without the PCI devices. */
static int load(const struct probe *probe, hwloc_topology_t *topology, struct error *err)
{
    struct variable variables[] = {
        {"HWLOC_FSROOT", *probe->root ? probe->root : NULL},
        {"HWLOC_COMPONENTS", SYSFS_COMPONENTS},
        {"HWLOC_PLUGINS_PATH", "/dev/null"},
        {"HWLOC_HIDE_ERRORS", "2"},
    };
    swap_variables(probe->pool, variables, COUNT_OF(variables));
    const int result = discover(topology, err);
    swap_variables(probe->pool, variables, COUNT_OF(variables));
    return result;
}

static const char *spell_cpus(struct pool *pool, hwloc_const_bitmap_t cpus)
{
    char *text = NULL;
    const char *copy = hwloc_bitmap_list_asprintf(&text, cpus) < 0 ? "" : pool_string(pool, text);
    free(text);
    return copy;
}

static int64_t package_of(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    hwloc_obj_t package = NULL;
    while ((package = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PACKAGE, package)))
        if (!hwloc_bitmap_iszero(cpus) && hwloc_bitmap_isincluded(cpus, package->cpuset))
            return package->os_index == HWLOC_UNKNOWN_INDEX ? UNKNOWN : (int64_t)package->os_index;
    return UNKNOWN;
}

static int compare_domains(const void *left, const void *right)
{
    const struct numa_domain *a = left;
    const struct numa_domain *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static void add_numa_domains(const struct probe *probe, hwloc_topology_t topology)
{
    struct node *node = probe->node;
    hwloc_obj_t numa = NULL;
    while ((numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa))) {
        struct numa_domain *domain = LIST_PUSH(probe->pool, &node->numa_domains);
        if (domain)
            *domain = (struct numa_domain){numa->os_index, package_of(topology, numa->cpuset),
                                           spell_cpus(probe->pool, numa->cpuset),
                                           (int64_t)numa->attr->numanode.local_memory};
    }
    if (node->numa_domains.count)
        qsort(node->numa_domains.at, node->numa_domains.count, sizeof *node->numa_domains.at,
              compare_domains);
}

/* Memory with no CPUs of its own (HBM, CXL) shares those of a domain that Linux numbers lower. A
 * device that is near the CPUs of several domains is in none. */
static int64_t numa_node_of(hwloc_topology_t topology, hwloc_obj_t device)
{
    hwloc_const_bitmap_t cpus = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
    hwloc_obj_t first = NULL;
    hwloc_obj_t numa = NULL;
    while ((numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa)))
        if (hwloc_bitmap_intersects(cpus, numa->cpuset) &&
            (!first || numa->os_index < first->os_index))
            first = numa;
    return first && hwloc_bitmap_isincluded(cpus, first->cpuset) ? (int64_t)first->os_index
                                                                 : UNKNOWN;
}

static bool is_host_bridge(hwloc_obj_t object)
{
    return object->type == HWLOC_OBJ_BRIDGE &&
           object->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_HOST;
}

/* NULL for what is not a PCI function. */
static const struct hwloc_pcidev_attr_s *function_of(hwloc_obj_t object)
{
    if (object->type == HWLOC_OBJ_PCI_DEVICE)
        return &object->attr->pcidev;
    if (object->type == HWLOC_OBJ_BRIDGE && !is_host_bridge(object))
        return &object->attr->bridge.upstream.pci;
    return NULL;
}

static struct pci_identity identity_of(hwloc_obj_t object)
{
    const struct hwloc_pcidev_attr_s *pci = function_of(object);
    if (!pci)
        return (struct pci_identity){0};
    return (struct pci_identity){pci->vendor_id, pci->device_id, pci->class_id, pci->dev};
}

static const char *address_of(struct pool *pool, hwloc_obj_t object)
{
    if (is_host_bridge(object))
        return pool_printf(pool, "%04x:%02x", object->attr->bridge.downstream.pci.domain,
                           object->attr->bridge.downstream.pci.secondary_bus);
    const struct hwloc_pcidev_attr_s *pci = function_of(object);
    return pci ? pci_address(pool, pci->domain, pci->bus, pci->dev, pci->func) : "";
}

/* Adds the bridges above it first. userdata marks the objects that are in the node. */
static void add_device(const struct probe *probe, hwloc_topology_t topology, hwloc_obj_t object,
                       enum pci_kind kind)
{
    hwloc_obj_t parent = object->parent;
    if (parent->type == HWLOC_OBJ_BRIDGE && !parent->userdata)
        add_device(probe, topology, parent, is_host_bridge(parent) ? PCI_HOST_BRIDGE : PCI_BRIDGE);
    object->userdata = probe->node;
    const struct pci_identity identity = identity_of(object);
    struct pci_device *device =
        schema_push(probe->pool, &pci_device_schema, &probe->node->pci_devices);
    if (!device)
        return;
    device->pci = address_of(probe->pool, object);
    device->parent = address_of(probe->pool, parent);
    device->kind = kind;
    device->pci_id = kind == PCI_HOST_BRIDGE ? "" : pci_id(probe->pool, &identity);
    device->numa_node = numa_node_of(topology, object);
}

static void add_pci_devices(const struct probe *probe, hwloc_topology_t topology)
{
    hwloc_obj_t object = NULL;
    while ((object = hwloc_get_next_pcidev(topology, object))) {
        const struct pci_identity device = identity_of(object);
        const struct pci_identity bridge = identity_of(object->parent);
        enum pci_kind kind = PCI_BRIDGE;
        if (!pci_classify(&device, &bridge, &kind))
            continue;
        if (kind != PCI_GPU || !pci_is_virtual_function(probe, address_of(probe->pool, object)))
            add_device(probe, topology, object, kind);
    }
}

void topology_take(const struct probe *probe, struct hwloc_topology *topology)
{
    add_numa_domains(probe, topology);
    add_pci_devices(probe, topology);
}

void probe_topology(const struct probe *probe)
{
    hwloc_topology_t topology = NULL;
    struct error err;
    if (load(probe, &topology, &err) < 0) {
        node_add_unread(probe->pool, probe->node, "topology", err.text);
        return;
    }
    topology_take(probe, topology);
    hwloc_topology_destroy(topology);
    platform_read_pcie(probe);
}
