/* The host's limits, and its settings of memory and CPUs. */
#include "board.h"

static void set_governor(struct node *node, const char *governor, const char *driver,
                         const char *preference)
{
    node->platform.cpu_governor = governor;
    node->platform.cpu_driver = driver;
    node->platform.cpu_preference = preference;
}

/* Makes the first socket's CPUs four NUMA domains. */
static void split_socket(struct run *run, struct node *node)
{
    static const char *const cpus[] = {"14-27", "28-41", "42-55"};
    node->numa_domains.at->cpus = node->gpus.at->cpus = "0-13";
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        struct numa_domain *domain = LIST_PUSH(&run->pool, &node->numa_domains);
        if (domain)
            *domain = (struct numa_domain){2 + (int64_t)i, 0, cpus[i], GIB};
    }
}

static void a_sound_host_passes(struct tap *t)
{
    struct run run;
    board_cluster(&run, 2, "(gn) | (gn)", BOARD_NVLINK);
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"), "pass");
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"), "pass");
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"), "pass");
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-balancing"), "pass");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"), "pass");
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "not_applicable");
    run_release(&run);
}

static void settings_that_were_not_read_are_not_checked(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 1, 2);
    struct node *host = run.nodes.at;
    host->memlock_unlimited = false;
    host->memlock_bytes = 0;
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"),
                 "not_checked: the inventory does not tell");
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"),
                 "not_checked: the inventory does not tell");
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-balancing"),
                 "not_checked: the inventory does not tell");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"),
                 "not_checked: the inventory does not tell");
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"),
                 "not_checked: /dev/shm does not tell its size");
    run_release(&run);
}

static void no_alarm_for_a_machine_without_gpus(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 2, "", BOARD_NVLINK);
    node->memlock_unlimited = false;
    node->memlock_bytes = 8 * MIB;
    node->shm_bytes = node->platform.shm_free_bytes = 0;
    node->platform.numa_balancing = 1;
    set_governor(node, "powersave", "acpi-cpufreq", "");
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"), "not_applicable");
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"), "not_applicable");
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"), "not_applicable");
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-balancing"), "not_applicable");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"), "not_applicable");
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "not_applicable");
    run_release(&run);
}

static void a_low_locked_memory_limit(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 3, "(gn)", BOARD_NVLINK);
    node->memlock_unlimited = false;
    node->memlock_bytes = 8 * MIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"),
                 "fail n1: the job may lock only 8 MiB of memory, and RDMA needs more");
    CHECK_STRING(t, board_evidence(&run, "odd.memlock"), "");
    node->memlock_bytes = 256 * MIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"),
                 "warn n1: the job may lock only 256 MiB of memory, and RDMA needs more");
    node->platform.memlock = MEMLOCK_WAIVED;
    CHECK_CONTAINS(t, mock_answer(t, &run, "host.memlock"), "not_checked: the limit is low");
    node->memlock_bytes = 252 * GIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"), "pass");
    run_release(&run);
}

static void no_alarm_for_a_low_limit_beside_an_unused_roce_device(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g n", BOARD_NVLINK);
    node->memlock_unlimited = false;
    node->memlock_bytes = 8 * MIB;
    node->ports.at->link_layer = "Ethernet";
    CHECK_STRING(t, mock_answer(t, &run, "host.memlock"), "not_applicable");
    run_release(&run);
}

static void a_containers_default_shm(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 3, "g g", BOARD_NVLINK);
    node->shm_bytes = node->platform.shm_free_bytes = 64 * MIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"), "warn n1: /dev/shm holds only 64 MiB");
    CHECK_STRING(t, board_evidence(&run, "odd.shm"), "");
    run.policy.site.min_shm_bytes = 64 * MIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"), "pass");
    run_release(&run);
}

static void shm_filled_by_dead_jobs(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_NVLINK);
    node->platform.shm_free_bytes = MIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"), "warn n1: /dev/shm is nearly full");
    CHECK_CONTAINS(t, board_evidence(&run, "host.shm"), "1 MiB of 1007 GiB free");
    run_release(&run);
}

static void no_alarm_for_a_small_shm_with_one_gpu(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g", BOARD_NVLINK);
    node->shm_bytes = node->platform.shm_free_bytes = 64 * MIB;
    CHECK_STRING(t, mock_answer(t, &run, "host.shm"), "not_applicable");
    run_release(&run);
}

static void a_job_bound_away_from_its_gpus(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g | g g", BOARD_NVLINK);
    node->platform.job_cpus = "0-7,60";
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"), "pass");
    node->platform.job_cpus = "0-7";
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"),
                 "warn n1: GPU[1-2]: the job has none of the CPUs near it");
    CHECK_CONTAINS(t, board_evidence(&run, "host.cpu-mask"),
                   "the job has CPUs 0-7, and near are 56-111");
    node->gpus.at[1].allocated = node->gpus.at[2].allocated = false;
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"), "pass");
    split_socket(&run, node);
    node->platform.job_cpus = "20-23";
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"),
                 "info n1: GPU0: the job has none of the CPUs near it");
    run_release(&run);
}

static void one_cpu_for_all_gpus(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_NVLINK);
    node->platform.job_cpus = "0";
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"),
                 "warn n1: GPU[0-1]: the job has 1 CPU for 2 GPUs");
    node->cpu_count = 1;
    CHECK_STRING(t, mock_answer(t, &run, "host.cpu-mask"), "pass");
    run_release(&run);
}

static void numa_balancing(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g", BOARD_NVLINK);
    node->platform.numa_balancing = 1;
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-balancing"),
                 "info n1: automatic NUMA balancing is on");
    node->cpu_model = "implementer 0x41 part 0xd4f";
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-balancing"),
                 "warn n1: automatic NUMA balancing is on");
    node->numa_domains.count = 1;
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-balancing"), "not_applicable");
    run_release(&run);
}

static void governors_that_save_power(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g", BOARD_NVLINK);
    set_governor(node, "powersave", "acpi-cpufreq", "");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"),
                 "warn n1: the powersave governor holds CPUs at their lowest speed");
    set_governor(node, "powersave", "intel_pstate", "power");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"),
                 "info n1: the powersave governor favours saving power over speed");
    CHECK_CONTAINS(t, board_evidence(&run, "host.governor"),
                   "driver intel_pstate, preference power");
    set_governor(node, "none", "", "");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"), "not_applicable");
    run_release(&run);
}

static void no_alarm_for_powersave_that_prefers_performance(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g", BOARD_NVLINK);
    set_governor(node, "powersave", "intel_pstate", "balance_performance");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"), "pass");
    set_governor(node, "powersave", "amd-pstate-epp", "performance");
    CHECK_STRING(t, mock_answer(t, &run, "host.governor"), "pass");
    run_release(&run);
}

static void one_numa_domain_for_a_whole_epyc(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_PCIE);
    node->cpu_model = "AMD EPYC 9554 64-Core Processor";
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"),
                 "not_checked: the intra stage did not run");
    board_pair(&run, 2);
    CHECK_STRING(
        t, mock_answer(t, &run, "host.numa-per-socket"),
        "warn n1: traffic between GPUs is slow through an EPYC set to 1 NUMA domain a socket");
    split_socket(&run, node);
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "pass");
    run_release(&run);
}

/* hwloc gives such a domain the CPUs of the domains nearest to it. */
static void memory_without_cpus_is_no_part_of_a_socket(struct tap *t)
{
    static const char *const cpus[] = {"28-55", "28-55", "0-55"};
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_PCIE);
    node->cpu_model = "AMD EPYC 9554 64-Core Processor";
    node->numa_domains.at->cpus = "0-27";
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        struct numa_domain *domain = LIST_PUSH(&run.pool, &node->numa_domains);
        if (domain)
            *domain = (struct numa_domain){2 + (int64_t)i, 0, cpus[i], GIB};
    }
    board_pair(&run, 2);
    CHECK_CONTAINS(t, mock_answer(t, &run, "host.numa-per-socket"),
                   "set to 2 NUMA domains a socket");
    run_release(&run);
}

static void no_alarm_for_an_epyc_that_is_fast_as_it_is(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_PCIE);
    node->cpu_model = "AMD EPYC 9554 64-Core Processor";
    board_pair(&run, 25);
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "pass");
    run_release(&run);
}

static void no_alarm_for_an_epyc_whose_gpus_serve_several_ranks(struct tap *t)
{
    struct run run;
    board_cluster(&run, 1, "g g", BOARD_PCIE)->cpu_model = "AMD EPYC 7763";
    board_pair(&run, 3)->shared = true;
    CHECK_CONTAINS(t, mock_answer(t, &run, "host.numa-per-socket"), "not_checked");
    run_release(&run);
}

static void no_alarm_for_numa_on_intel_or_in_a_guest(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_PCIE);
    board_pair(&run, 3);
    node->cpu_model = "Intel(R) Xeon(R) Gold 6338";
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "not_applicable");
    node->cpu_model = "AMD EPYC 7763";
    node->platform.hypervisor = "KVM";
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "not_applicable");
    run_release(&run);
}

static void an_epyc_that_starves_only_with_all_gpus_at_once(struct tap *t)
{
    struct run run;
    board_cluster(&run, 1, "g g | g g", BOARD_PCIE)->cpu_model = "AMD EPYC 7763";
    board_pair(&run, 25);
    mock_measure(&run, STAGE_INTRA, COLLECTIVE_ALL_REDUCE, "n1", 256 * MIB, 3);
    CHECK_CONTAINS(t, mock_answer(t, &run, "host.numa-per-socket"), "warn n1: traffic between");
    CHECK_CONTAINS(t, board_evidence(&run, "host.numa-per-socket"), "NCCL reaches 3.00 GB/s");
    run_release(&run);
}

static void no_alarm_for_an_epyc_that_nvlink_bypasses(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 1, "g g", BOARD_NVLINK);
    node->cpu_model = "AMD EPYC 9554 64-Core Processor";
    CHECK_STRING(t, mock_answer(t, &run, "host.numa-per-socket"), "not_applicable");
    run_release(&run);
}

static void a_setting_that_was_warned_of_is_not_also_odd(struct tap *t)
{
    struct run run;
    struct node *node = board_cluster(&run, 3, "(gn) (gn)", BOARD_NVLINK);
    mock_setting(&run, node, "NCCL_IB_DISABLE", "1");
    mock_setting(&run, node, "NCCL_IB_TC", "41");
    CHECK_STRING(t, mock_answer(t, &run, "odd.setting"),
                 "warn n1: NCCL_IB_TC=41, the other 2 have it unset");
    CHECK_CONTAINS(t, mock_judge(t, &run), "n1: NCCL_IB_DISABLE=1 ");
    run_release(&run);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_sound_host_passes),
        TEST(settings_that_were_not_read_are_not_checked),
        TEST(no_alarm_for_a_machine_without_gpus),
        TEST(a_low_locked_memory_limit),
        TEST(no_alarm_for_a_low_limit_beside_an_unused_roce_device),
        TEST(a_containers_default_shm),
        TEST(shm_filled_by_dead_jobs),
        TEST(no_alarm_for_a_small_shm_with_one_gpu),
        TEST(a_job_bound_away_from_its_gpus),
        TEST(one_cpu_for_all_gpus),
        TEST(numa_balancing),
        TEST(governors_that_save_power),
        TEST(no_alarm_for_powersave_that_prefers_performance),
        TEST(one_numa_domain_for_a_whole_epyc),
        TEST(memory_without_cpus_is_no_part_of_a_socket),
        TEST(no_alarm_for_an_epyc_that_is_fast_as_it_is),
        TEST(no_alarm_for_an_epyc_whose_gpus_serve_several_ranks),
        TEST(no_alarm_for_numa_on_intel_or_in_a_guest),
        TEST(an_epyc_that_starves_only_with_all_gpus_at_once),
        TEST(no_alarm_for_an_epyc_that_nvlink_bypasses),
        TEST(a_setting_that_was_warned_of_is_not_also_odd),
    };
    return tap_run(tests, COUNT_OF(tests));
}
