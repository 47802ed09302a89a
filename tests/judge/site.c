/* What a site's own choices and the run's options must, and must not, do to the verdict. */
#include "mock.h"

#include "model/launch.h"
#include "model/omission.h"
#include "model/site_settings.h"

#include <string.h>

static void set_variable(struct run *run, struct node *node, const char *name, const char *value)
{
    mock_setting(run, node, name, value);
    node->settings.at[node->settings.count - 1].source = "environment";
}

static const char *omitted(struct tap *t, const struct run *run)
{
    const struct omissions omissions = omissions_find(&t->pool, run);
    struct strings lines = {0};
    LIST_EACH (const struct omission, omission, &omissions)
        strings_add(&t->pool, &lines, omission_sentence(&t->pool, omission, 60));
    return strings_join(&t->pool, &lines, "\n");
}

static void add_gap(struct run *run, const char *reason)
{
    struct gap *gap = LIST_PUSH(&run->pool, &run->gaps);
    if (gap)
        *gap = (struct gap){STAGE_INTRA, strings_split(&run->pool, "n1", " "), reason, false};
}

static struct measurement *two_gpus_talk(struct run *run, const char *transport)
{
    mock_cluster(run, 1, 2);
    struct measurement *m = mock_measure(run, STAGE_INTRA, COLLECTIVE_SENDRECV, "n1", MIB, 20);
    m->devices = strings_split(&run->pool, "GPU0 GPU1", " ");
    m->transports.at[0] = transport;
    return m;
}

static void nvlink_that_goes_unused(struct tap *t)
{
    struct run run;
    struct measurement *m = two_gpus_talk(&run, "SHM");
    CHECK_STRING(
        t, mock_judge(t, &run),
        "warn nvlink.unused n1: NCCL went through host memory (SHM) for 1 of 1 NVLinked pair");
    m->retest = true;
    CHECK_STRING(t, mock_judge(t, &run), "");
    m->retest = false;
    mock_setting(&run, mock_node(&run, 1), "NCCL_P2P_LEVEL", "LOC");
    strings_add(&run.pool, &run.policy.site.measured_settings, "NCCL_P2P_LEVEL=LOC");
    CHECK_STRING(t, mock_judge(t, &run),
                 "info nvlink.unused n1: NCCL_P2P_LEVEL=LOC keeps NCCL off NVLink");
    mock_node(&run, 1)->gpus.at[0].gpu_paths.at[1] = "SYS";
    CHECK_STRING(t, mock_judge(t, &run), "");
    run_release(&run);

    two_gpus_talk(&run, "P2P");
    CHECK_STRING(t, mock_judge(t, &run), "");
    add_gap(&run, "no copy_to_peer between some GPUs: refused");
    CHECK_STRING(t, mock_judge(t, &run),
                 "warn nvlink.unused n1: no peer access for 1 of 1 NVLinked pair");
    add_gap(&run, OMISSION_ISOLATED_GPUS);
    CHECK_STRING(t, mock_judge(t, &run), "");
    run_release(&run);
}

static void ports_that_nobody_uses(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 1);
    LIST_EACH (struct node, node, &run.nodes) {
        node->ports.at[0].state = PORT_DOWN;
        node->ports.at[0].device = "irdma0";
        node->ports.at[0].link_layer = "Ethernet";
    }
    CHECK_STRING(t, mock_judge(t, &run), "");
    mock_node(&run, 2)->ports.at[0].interface = "eth0";
    CHECK_CONTAINS(t, mock_judge(t, &run), "fail rdma.port-down n2: ");
    mock_node(&run, 2)->ports.at[0].interface = "";
    LIST_EACH (struct node, node, &run.nodes)
        mock_setting(&run, node, "NCCL_IB_HCA", "irdma0");
    CHECK_CONTAINS(t, mock_judge(t, &run), "fail rdma.port-down n[1-3]: ");
    run_release(&run);
}

static void ports_that_settings_exclude(struct tap *t)
{
    static const char *const settings[][2] = {
        {"NCCL_IB_HCA", "^mlx5_1"}, {"NCCL_IB_DISABLE", "1"}, {"NCCL_NET", "socket"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct run run;
        mock_cluster(&run, 3, 2);
        LIST_EACH (struct node, node, &run.nodes)
            node->ports.at[1].state = PORT_INIT;
        CHECK_CONTAINS(t, mock_judge(t, &run), "fail rdma.port-down n[1-3]: ");
        LIST_EACH (struct node, node, &run.nodes)
            mock_setting(&run, node, settings[i][0], settings[i][1]);
        CHECK(t, !strstr(mock_judge(t, &run), "rdma.port-down"));
        run_release(&run);
    }
}

static void a_narrow_pcie_link(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 2);
    struct gpu *gpu = &mock_node(&run, 2)->gpus.at[1];
    gpu->pcie_width = 4;
    CHECK_STRING(t, mock_judge(t, &run),
                 "warn odd.pcie n2: GPU1 PCIe link width 4, the other 2 have 16");
    struct measurement *m = mock_measure(&run, STAGE_GPU, COLLECTIVE_COPY_TO_GPU, "n2", KIB, 1);
    strings_add(&run.pool, &m->devices, "GPU1");
    m->pcie_width = 16;
    CHECK_STRING(t, mock_judge(t, &run), "");
    gpu->pcie_width = 16;
    m->pcie_width = 8;
    CHECK_STRING(t, mock_judge(t, &run),
                 "warn odd.pcie n2: GPU1 PCIe link width 8, the other 2 have 16");
    run_release(&run);
}

static void labels_are_no_settings(struct tap *t)
{
    const struct strings labels = strings_split(
        &t->pool,
        "NCCL_HOME NCCL_ROOT_DIR NCCL_VERSION NCCL_INCLUDE_DIR NCCL_LIBRARY LD_LIBRARY_PATH", " ");
    const struct strings read = strings_split(
        &t->pool, "NCCL_IBVERBS_LIB NCCL_IB_ROCE_VERSION_NUM NCCL_ENABLE_VERSION_CHECK", " ");
    struct run run;
    mock_cluster(&run, 3, 1);
    for (size_t i = 0; i < labels.count; i++)
        set_variable(&run, mock_node(&run, 1), labels.at[i], "x");
    CHECK_STRING(t, mock_judge(t, &run), "");
    for (size_t i = 0; i < read.count; i++) {
        set_variable(&run, mock_node(&run, 1), read.at[i], "x");
        CHECK_CONTAINS(t, mock_judge(t, &run), read.at[i]);
    }
    run_release(&run);
}

static void retests_carry_the_environment(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    LIST_EACH (struct node, node, &run.nodes) {
        set_variable(&run, node, "LD_LIBRARY_PATH", "/opt/lib");
        set_variable(&run, node, "NCCL_IB_TC", "41");
        set_variable(&run, node, "NCCL_HOSTID", "alike");
        set_variable(&run, node, "NCCL_IB_SL", node->name);
        mock_setting(&run, node, "NCCL_ALGO", "Ring");
    }
    run.policy.slow_percent = 97.5;
    const struct strings nodes = strings_split(&t->pool, "n2", " ");
    CHECK_STRING(t, launch_retest(&t->pool, &run, &nodes, STAGE_INTRA),
                 "mpirun -H n2 -np 1 --map-by node -x LD_LIBRARY_PATH -x NCCL_IB_TC gpuaudit "
                 "--stages gpu,intra --slow-percent 97.5");
    CHECK_CONTAINS(t, launch_example(&t->pool, &run, LAUNCHER_MPIRUN),
                   "node -x LD_LIBRARY_PATH -x NCCL_IB_TC gpuaudit");
    LIST_EACH (struct node, node, &run.nodes)
        set_variable(&run, node, "NCCL_CONF_FILE", "/site/nccl.conf");
    CHECK_CONTAINS(t, launch_retest(&t->pool, &run, &nodes, STAGE_INTRA), " -x NCCL_CONF_FILE ");
    run.launcher = LAUNCHER_SRUN;
    CHECK(t, !strstr(launch_retest(&t->pool, &run, &nodes, STAGE_INTRA), "-x "));
    run_release(&run);
}

static void what_was_not_judged_is_listed(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    mock_stage(&run, STAGE_PAIRS, STAGE_DONE, "");
    mock_judge(t, &run);
    CHECK_INT(t, run.status, STATUS_INCOMPLETE);
    CHECK_STRING(t, omitted(t, &run), "the pairs stage is marked done but holds no measurement");
    mock_pair(&run, 1, 2, 40, false);
    CHECK_STRING(t, omitted(t, &run), "");
    run.policy.max_bytes = 512;
    CHECK_STRING(t, omitted(t, &run),
                 "bandwidth between pairs of nodes was not judged: --max-bytes is below 1K");
    run.policy.max_bytes = KIB;
    mock_setting(&run, mock_node(&run, 2), "NCCL_GRAPH_FILE", "/etc/graph.xml");
    CHECK_STRING(t, omitted(t, &run),
                 "n2: NCCL_GRAPH_FILE=/etc/graph.xml fits only jobs on whole nodes, so the audit "
                 "ran without it");
    run_release(&run);
}

static void algorithms_are_widened_only_when_needed(struct tap *t)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"tree", ""},
        {"^Ring", ""},
        {"NVLSTree,Ring", ""},
        {"NVLS;allreduce:Tree", ""},
        {"broadcast:NVLS", ""},
        {"NVLSTre", ""},
        {"nvlstree", "Ring,NVLSTree"},
        {"Ring;AllReduce:CollnetChain,NVLS", "Ring,CollnetChain,NVLS"},
        {"^Ring,Tree,PAT,NVLS", "Ring,CollnetDirect,CollnetChain,NVLSTree"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct setting settings[] = {{"NCCL_ALGO", cases[i][0], ""},
                                     {"NCCL_P2P_MAX_PEERS", "8", ""}};
        const struct node node = {.settings = {settings, 2, 2}};
        const struct overrides overrides = site_overrides(&t->pool, &node);
        CHECK_STRING(t, overrides.count ? overrides.at[0].value : "", cases[i][1]);
    }
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(nvlink_that_goes_unused),       TEST(ports_that_nobody_uses),
        TEST(ports_that_settings_exclude),   TEST(a_narrow_pcie_link),
        TEST(labels_are_no_settings),        TEST(retests_carry_the_environment),
        TEST(what_was_not_judged_is_listed), TEST(algorithms_are_widened_only_when_needed),
    };
    return tap_run(tests, COUNT_OF(tests));
}
