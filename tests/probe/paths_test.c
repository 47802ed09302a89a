#include "../lib/tap.h"

#include "model/paths.h"
#include "probe/pci.h"
#include "probe/topology.h"

#include <hwloc.h>
#include <stdlib.h>
#include <unistd.h>

static struct node tree(void)
{
    static struct pci_device devices[] = {
        {.pci = "host0", .parent = "", .kind = PCI_HOST_BRIDGE, .numa_node = 0},
        {.pci = "root0", .parent = "host0", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "up", .parent = "root0", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "down0", .parent = "up", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "gpu", .parent = "down0", .kind = PCI_GPU, .numa_node = 0},
        {.pci = "function", .parent = "down0", .kind = PCI_NIC, .numa_node = 0},
        {.pci = "down1", .parent = "up", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "neighbour", .parent = "down1", .kind = PCI_NIC, .numa_node = 0},
        {.pci = "down2", .parent = "up", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "inner up", .parent = "down2", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "inner down", .parent = "inner up", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "nested", .parent = "inner down", .kind = PCI_GPU, .numa_node = 0},
        {.pci = "root1", .parent = "host0", .kind = PCI_BRIDGE, .numa_node = 0},
        {.pci = "slot", .parent = "root1", .kind = PCI_GPU, .numa_node = 0},
        {.pci = "flat0", .parent = "host0", .kind = PCI_GPU, .numa_node = 0},
        {.pci = "flat1", .parent = "host0", .kind = PCI_NIC, .numa_node = 0},
        {.pci = "host1", .parent = "", .kind = PCI_HOST_BRIDGE, .numa_node = 0},
        {.pci = "near", .parent = "host1", .kind = PCI_GPU, .numa_node = 0},
        {.pci = "host2", .parent = "", .kind = PCI_HOST_BRIDGE, .numa_node = 1},
        {.pci = "far", .parent = "host2", .kind = PCI_GPU, .numa_node = 1},
        {.pci = "host3", .parent = "", .kind = PCI_HOST_BRIDGE, .numa_node = UNKNOWN},
        {.pci = "adrift", .parent = "host3", .kind = PCI_GPU, .numa_node = UNKNOWN},
        {.pci = "orphan", .parent = "", .kind = PCI_GPU, .numa_node = 0},
        {.pci = "loop", .parent = "loop", .kind = PCI_BRIDGE, .numa_node = 0},
    };
    return (struct node){.pci_devices = {devices, COUNT_OF(devices), COUNT_OF(devices)}};
}

static void each_kind_of_pcie_path(struct tap *t)
{
    static const char *const cases[][3] = {
        {"gpu", "function", "PIX"}, {"gpu", "neighbour", "PIX"}, {"gpu", "nested", "PXB"},
        {"gpu", "slot", "PHB"},     {"flat0", "flat1", "PHB"},   {"gpu", "near", "NODE"},
        {"gpu", "far", "SYS"},      {"gpu", "adrift", ""},       {"gpu", "orphan", ""},
        {"gpu", "absent", ""},      {"gpu", "loop", ""},         {"gpu", "", ""},
    };
    const struct node node = tree();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_STRING(t, paths_over_pcie(&node, cases[i][0], cases[i][1]), cases[i][2]);
        CHECK_STRING(t, paths_over_pcie(&node, cases[i][1], cases[i][0]), cases[i][2]);
    }
}

static void only_active_links_between_gpus_count(struct tap *t)
{
    struct nvlink links[] = {
        {0, true, NVLINK_PEER_CPU, ""},    {1, true, NVLINK_PEER_GPU, "far"},
        {2, true, NVLINK_PEER_GPU, "far"}, {3, false, NVLINK_PEER_GPU, "near"},
        {4, true, NVLINK_PEER_SWITCH, ""},
    };
    struct gpu gpus[] = {
        {.pci = "gpu", .nvlinks = {links, 5, 5}},
        {.pci = "near", .nvlinks = {links, 1, 1}},
        {.pci = "far"},
    };
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        gpus[i].xgmi.hive = "";
    struct node node = tree();
    node.gpus.at = gpus;
    node.gpus.count = COUNT_OF(gpus);
    paths_derive(&t->pool, &node);
    CHECK_STRING(t, strings_join(&t->pool, &gpus[0].gpu_paths, " "), "X NODE NV2");
    CHECK_STRING(t, strings_join(&t->pool, &gpus[2].gpu_paths, " "), "NV2 SYS X");
}

static bool is_gpu(struct pci_identity device, struct pci_identity bridge)
{
    enum pci_kind kind = PCI_BRIDGE;
    return pci_classify(&device, &bridge, &kind) && kind == PCI_GPU;
}

static void display_adapters_are_not_gpus(struct tap *t)
{
    const struct pci_identity none = {0};
    const struct pci_identity ryzen = {0x1022, 0x150c, 0x0604, 8};
    const struct pci_identity radeon = {0x1002, 0x1479, 0x0604, 0};
    CHECK(t, is_gpu((struct pci_identity){0x10de, 0x2684, 0x0300, 0}, none));
    CHECK(t, is_gpu((struct pci_identity){0x1002, 0x740f, 0x0380, 0}, none));
    CHECK(t, is_gpu((struct pci_identity){0x1002, 0x744c, 0x0300, 0}, radeon));
    CHECK(t, !is_gpu((struct pci_identity){0x10de, 0x22ba, 0x0403, 0}, none));
    CHECK(t, !is_gpu((struct pci_identity){0x8086, 0x4680, 0x0300, 2}, none));
    CHECK(t, !is_gpu((struct pci_identity){0x1002, 0x164e, 0x0300, 0}, ryzen));
    CHECK(t, !is_gpu((struct pci_identity){0x1002, 0x150e, 0x0380, 0}, ryzen));
}

static bool load(struct tap *t, const char *file, struct node *node)
{
    schema_init(&node_schema, node);
    if (access(file, R_OK) < 0)
        return false;
    /* hwloc's plug-ins load GPU drivers. */
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
    hwloc_topology_t topology = NULL;
    if (!CHECK_INT(t, hwloc_topology_init(&topology), 0))
        return false;
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    const bool loaded = CHECK_INT(t, hwloc_topology_set_xml(topology, file), 0) &&
                        CHECK_INT(t, hwloc_topology_load(topology), 0);
    if (loaded)
        topology_take(&(struct probe){&t->pool, node, "/nonexistent"}, topology);
    hwloc_topology_destroy(topology);
    return loaded;
}

/* The paths from the first GPU to the others. */
static const char *first_row(struct tap *t, const struct node *node)
{
    const char *first = NULL;
    struct strings row = {0};
    LIST_EACH (const struct pci_device, device, &node->pci_devices) {
        if (device->kind != PCI_GPU)
            continue;
        strings_add(&t->pool, &row, first ? paths_over_pcie(node, first, device->pci) : "X");
        first = first ? first : device->pci;
    }
    return strings_join(&t->pool, &row, " ");
}

static void topologies_saved_by_hwloc(struct tap *t)
{
    const char *top = pool_string(&t->pool, getenv("SRCDIR"));
    struct node node;
    REQUIRE(t, load(t, pool_printf(&t->pool, "%s/tests/probe/guest.xml", top), &node));
    CHECK_STRING(t, first_row(t, &node), "X PHB NODE");
    CHECK_INT(t, node.numa_domains.count, 2);

    /* Real machines, where a collection of them lies beside the tree. */
    static const char *const machines[][2] = {
        {"dgx2-16xv100", "X PIX PXB PXB NODE NODE NODE NODE SYS SYS SYS SYS SYS SYS SYS SYS"},
        {"x86-4xh100-4ib", "X SYS SYS SYS"},
        {"power8-4xp100", "X NODE SYS SYS"},
        {"power9-4xv100-ib", "X PHB SYS SYS"},
        {"westmere-tesla-pci-only-ib", "X SYS SYS"},
        {"epyc-8xmi50-ib", "X NODE NODE NODE SYS SYS SYS SYS"},
        {"mi300a-cpx-partitioned", "X SYS SYS SYS"},
        {"mixed-gpu-vendors", "X SYS"},
    };
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (load(t, pool_printf(&t->pool, "%s/../shared/field/hwloc/%s.xml", top, machines[i][0]),
                 &node))
            CHECK_STRING(t, first_row(t, &node), machines[i][1]);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(each_kind_of_pcie_path),
        TEST(only_active_links_between_gpus_count),
        TEST(display_adapters_are_not_gpus),
        TEST(topologies_saved_by_hwloc),
    };
    return tap_run(tests, COUNT_OF(tests));
}
