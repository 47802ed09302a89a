/* The runbook has what applies to a cluster, with its figures, and nothing else. */
#include "../report/render.h"

#include "judge/drift/drift.h"
#include "judge/judge.h"
#include "model/launch.h"
#include "probe/custody.h"
#include "report/outputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* On one line, however it was folded. */
static const char *runbook(struct tap *t, struct run *run)
{
    CHECK_INT(t, judge_run(run, NULL), 0);
    const struct strings words = strings_split(&t->pool, render_one(t, run, runbook_write), " \n");
    return strings_join(&t->pool, &words, " ");
}

static void check_lacks(struct tap *t, const char *text, const char *words)
{
    const struct strings list = strings_split(&t->pool, words, " ");
    const char *end = strstr(text, "Not checked ===");
    for (size_t i = 0; i < list.count; i++) {
        const char *found = strstr(text, list.at[i]);
        CHECK_STRING(t, found && found < end ? list.at[i] : "", "");
    }
}

static double even(size_t a, size_t b)
{
    return a + b ? 44 : 0;
}

static double n3_is_slow(size_t a, size_t b)
{
    return a == 3 || b == 3 ? 22 : 44;
}

static void mock_audit(struct run *run, size_t nodes, size_t gpus, mock_speed *speed)
{
    mock_cluster(run, nodes, gpus);
    if (gpus)
        mock_sweeps(run);
    if (nodes > 1)
        mock_rounds(run, 3, speed);
    mock_retests(run, speed);
    LIST_EACH (struct node, node, &run->nodes)
        node->platform.slurm = PRESENCE_ABSENT;
}

static void a_root_cause_has_one_item_and_one_ticket(struct tap *t)
{
    struct run run;
    mock_audit(&run, 8, 1, n3_is_slow);
    mock_node(&run, 3)->ports.at->rate_gbits = 200;
    mock_node(&run, 3)->driver_version = "550.54";
    mock_node(&run, 5)->ports.at->rate_gbits = 100;
    const char *text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "1. FAIL odd.port-rate --------------------- n3: ");
    CHECK_CONTAINS(t, text, "May explain FAIL net.slow-node: GB/s with n2 22.0");
    CHECK_CONTAINS(t, text, "2. WARN odd.port-rate --------------------- n5: ");
    CHECK_CONTAINS(t, text, "Cause and fix as in item 1");
    CHECK_CONTAINS(t, text, "3. WARN odd.driver");
    CHECK_CONTAINS(t, text, "Parts n3 mlx5_0:1: GUID n3-0, PCI 0000:13:00.0, firmware 28.39.1002");
    CHECK(t, strstr(text, "Ticket for item 2") && !strstr(text, "Ticket for item 3"));
    CHECK_CONTAINS(t, text, "mpirun -H n1:1,n2:1,n4:1,n5:1,n6:1,n7:1,n8:1 -np 7 ");
    run.policy.level = LEVEL_ACCEPTANCE;
    const char *protocol = render_one(t, &run, acceptance_write);
    CHECK(t, strstr(protocol, "item 3)") && !strstr(protocol, "item 4)"));
    run_release(&run);
}

static void a_lost_gpu_has_the_serial_of_its_baseline(struct tap *t)
{
    struct run old;
    struct run run;
    mock_cluster(&old, 3, 2);
    mock_cluster(&run, 3, 2);
    mock_hide_gpu(&run, mock_node(&run, 2), 1, UNSEEN_LOST);
    CHECK_CONTAINS(t, runbook(t, &run), "serial not readable; it is none of GPU-n2-0 System");
    judge_run(&old, NULL);
    drift_take_baseline(&run, &old);
    CHECK_CONTAINS(t, runbook(t, &run),
                   "n2 lost GPU at PCI 0000:22:00.0: serial GPU-n2-1, as read on");
    run_release(&run);
    run_release(&old);
}

static void the_commands_suit_the_launcher_that_was_used(struct tap *t)
{
    struct run run;
    mock_audit(&run, 4, 2, even);
    run.launcher = LAUNCHER_MPIRUN;
    const struct strings nodes = strings_split(&t->pool, "n1,n3", ",");
    CHECK_CONTAINS(t, launch_retest(&t->pool, &run, &nodes, STAGE_PAIRS),
                   "mpirun -H n1,n3 -np 2 --map-by node ");
    mock_node(&run, 2)->platform.hydra = true;
    CHECK_CONTAINS(t, launch_retest(&t->pool, &run, &nodes, STAGE_PAIRS),
                   "mpiexec.hydra -hosts n1,n3 -np 2 -ppn 1 ");
    CHECK_CONTAINS(t, launch_example(&t->pool, &run, LAUNCHER_SRUN), "--mpi=pmi2");
    run_release(&run);
}

static void the_lines_and_timeouts_are_the_clusters(struct tap *t)
{
    struct run run;
    mock_audit(&run, 4, 2, even);
    run.launcher = LAUNCHER_SRUN;
    const char *text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "GPU1 1 PIX mlx5_1:1 400 InfiniBand");
    CHECK_CONTAINS(t, text,
                   "salloc -w 'n[1-4]' -N 4 --exclusive srun --ntasks-per-node=2 --mpi=pmix");
    CHECK_CONTAINS(t, text,
                   "torchrun --nnodes=4 --nproc-per-node=2 --rdzv-backend=c10d "
                   "--rdzv-endpoint=n1:29400");
    CHECK_CONTAINS(t, text, "sendrecv, node pairs 32 MiB 44.0 39.6 48.0");
    mock_node(&run, 2)->platform.slurm_gpus = true;
    mock_node(&run, 1)->platform.slurm_mpi = "pmi2";
    CHECK_CONTAINS(t, runbook(t, &run),
                   "-N 4 --exclusive --gres=gpu:2 srun --ntasks-per-node=2 --mpi=pmi2");
    mock_node(&run, 2)->platform.slurm_gpus = false;
    CHECK_CONTAINS(t, text,
                   "is 20 (the default of NCCL 2.28.3). That is an exponent: 4.29 s a try");
    CHECK_CONTAINS(t, text, "nc localhost 28028");
    CHECK_CONTAINS(t, text, "tried again for 59.5 s");
    LIST_EACH (struct node, node, &run.nodes)
        node->nccl_version = "2.21.5";
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text,
                   "is 18 (the default of NCCL 2.21.5). That is an exponent: 1.07 s a try");
    check_lacks(t, text, "28028 NCCL_SOCKET_RETRY_CNT");
    LIST_EACH (struct node, node, &run.nodes)
        mock_setting(&run, node, "NCCL_IB_TIMEOUT", "22");
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "export NCCL_IB_TIMEOUT=22");
    CHECK_CONTAINS(t, text, "--bind-to none -x NCCL_IB_TIMEOUT PROGRAM");
    CHECK_CONTAINS(t, text, "17.2 s a try");
    run_release(&run);
}

static void what_does_not_apply_is_left_out(struct tap *t)
{
    struct run run;
    mock_audit(&run, 1, 2, even);
    const char *text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "torchrun --standalone --nproc-per-node=2");
    check_lacks(t, text, "NCCL_IB_ NCCL_SOCKET_ rdzv --hosts salloc scontrol spine Ticket");
    run_release(&run);

    mock_audit(&run, 4, 1, even);
    LIST_EACH (struct node, node, &run.nodes)
        mock_remove_port(node, 0);
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "by TCP through eth0");
    check_lacks(t, text,
                "NCCL_IB_ ibnetdiscover mlx5 link_downed NCCL_P2P_DISABLE salloc scontrol");
    run_release(&run);

    mock_audit(&run, 4, 0, even);
    run.policy.engine = ENGINE_TCP;
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "launch --hosts 'n[1-4]' run --level quick -o ../check --engine tcp");
    CHECK_CONTAINS(t, text, "Part 8: Log of setting changes");
    check_lacks(t, text, "NCCL_ torchrun nvidia-smi Xid all_reduce nccl.conf");
    run_release(&run);
}

static void the_log_has_tunings_and_changes(struct tap *t)
{
    struct run old;
    struct run run;
    mock_audit(&old, 4, 1, even);
    mock_audit(&run, 4, 1, even);
    judge_run(&old, NULL);
    drift_take_baseline(&run, &old);
    CHECK_CONTAINS(t, runbook(t, &run), "No setting of NCCL has changed since the baseline.");
    LIST_EACH (struct measurement, measurement, &run.measurements)
        if (measurement->stage == STAGE_PAIRS)
            measurement->busbw_gbs /= 2;
    LIST_EACH (struct node, node, &run.nodes) {
        mock_setting(&run, node, "NCCL_PROTO", "LL");
        node->driver_version = "590.1";
    }
    strings_add(&run.pool, &run.policy.site.measured_settings, "NCCL_PROTO=LL");
    const char *text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "- NCCL_PROTO: LL, was unset, on n[1-4]");
    CHECK_CONTAINS(t, text, "sendrecv between nodes 44.0 22.0 GB/s -50% WORSE");
    CHECK_CONTAINS(t, text, "These changed too, and may account for it: driver.");
    CHECK_CONTAINS(t, text, "- NCCL_PROTO=LL: in force on n[1-4]");

    struct tuning_search *search =
        schema_push(&run.pool, &tuning_search_schema, &run.tuning.searches);
    struct tuning_setting *kept = schema_push(&run.pool, &tuning_setting_schema, &search->settings);
    struct tuning_trial *trial = schema_push(&run.pool, &tuning_trial_schema, &search->trials);
    search->verdict = SEARCH_IMPROVED;
    search->before_us = search->after_us = 1;
    search->noise_percent = 0;
    *kept = (struct tuning_setting){
        .name = "NCCL_MIN_CTAS", .value = "16", .why = "", .gain_percent = 12};
    trial->outcome = TRIAL_CRASHED;
    strings_add(&run.pool, &trial->changes, "NCCL_ALGO=Tree");
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "Change NCCL_MIN_CTAS=16: 12.0% less time");
    CHECK_CONTAINS(t, text, "Avoid NCCL_ALGO=Tree crashed");
    CHECK_CONTAINS(t, text, ". ./env.sh");
    CHECK_CONTAINS(t, text, " -x NCCL_MIN_CTAS ");
    CHECK_CONTAINS(t, text, "with noise of 0.0%");
    run_release(&run);
    run_release(&old);
}

static void each_class_is_launched_and_mended_as_its_like(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 9, 2);
    for (size_t i = 6; i <= 9; i++)
        LIST_EACH (struct gpu, gpu, &mock_node(&run, i)->gpus)
            gpu->model = "NVIDIA A100";
    mock_hide_gpu(&run, mock_node(&run, 9), 1, UNSEEN_LOST);
    mock_node(&run, 6)->kernel = "old";
    run.policy.attendance.expect = "n[1-10]";
    run.fabric.source = "/etc/topology.conf";
    const char *text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "mpirun -H n1:2,n2:2,n3:2,n4:2,n5:2 ");
    CHECK_CONTAINS(t, text, "mpirun -H n6:2,n7:2,n8:2 ");
    CHECK_CONTAINS(t, text, "make it like n7. GPUs 2 x NVIDIA A100");
    CHECK_CONTAINS(t, text, "--hosts 'n[7-9]' run --level acceptance");
    CHECK_CONTAINS(t, text, "'n[1-10]' run --history DIR --quiet --fabric /etc/topology.conf");
    run_release(&run);
}

static void a_test_of_the_network_alone_vouches_for_no_gpu(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 4, 1);
    mock_rounds(&run, 3, even);
    run.policy.engine = ENGINE_TCP;
    LIST_EACH (struct node, node, &run.nodes)
        node->ports.at->device = "bnxt_re0";
    const char *text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "That way was not tested");
    CHECK_CONTAINS(t, text, "--level quick -o ../check 3)");
    CHECK_CONTAINS(t, text, "--baseline ../before -o ../trial Or");
    CHECK_CONTAINS(t, text, "-o ../soak --engine tcp");
    CHECK_CONTAINS(t, text, "'Xid|bnxt|AER");
    run_release(&run);
}

/* The runbook of a node whose root folder is this, after its /etc has been given the mode. */
static const char *with_etc(struct tap *t, const char *root, mode_t mode)
{
    struct run run;
    mock_cluster(&run, 1, 1);
    CHECK_INT(t, chmod(pool_printf(&t->pool, "%s/etc", root), mode), 0);
    struct settings_file *file = LIST_PUSH(&run.pool, &run.nodes.at->nccl_stack.files);
    *file = custody_read(&run.pool, root, "/etc/nccl.conf", FILE_NCCL_SYSTEM);
    const char *text = runbook(t, &run);
    run_release(&run);
    return text;
}

static void access_minds_the_folders(struct tap *t)
{
    char root[] = "custody.XXXXXX";
    REQUIRE(t, mkdtemp(root) && chmod(root, 0755) == 0);
    const char *etc = pool_printf(&t->pool, "%s/etc", root);
    const char *conf = pool_printf(&t->pool, "%s/nccl.conf", etc);
    CHECK_INT(t, mkdir(etc, 0700), 0);
    CHECK_CONTAINS(t, with_etc(t, root, 01777), "Not there ANYONE with a login can make it");
    CHECK_CONTAINS(t, with_etc(t, root, 0755), "remove /etc/nccl.conf, which was not there");
    FILE *stream = fopen(conf, "w");
    CHECK(t, stream && fclose(stream) == 0 && chmod(conf, 0644) == 0);
    const char *text = with_etc(t, root, 01777);
    CHECK(t, !strstr(text, "ANYONE") && !strstr(text, " the group "));
    CHECK_CONTAINS(t, with_etc(t, root, 0775), ", the group ");
    text = with_etc(t, root, 0777);
    CHECK_CONTAINS(t, text, "Can change it ANYONE");
    CHECK_CONTAINS(t, text, "Mend chmod o-w /etc ");
    CHECK_INT(t, chmod(conf, 0666), 0);
    CHECK_CONTAINS(t, with_etc(t, root, 0755), "Mend chmod o-w /etc/nccl.conf");
    check_lacks(t, with_etc(t, root, 0700), "ANYONE");
    CHECK(t, unlink(conf) == 0 && rmdir(etc) == 0 && rmdir(root) == 0);
}

static void a_soak_a_search_and_a_profile_are_no_audits(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    run.soak.duration_s = 60;
    struct soak_job *job = schema_push(&run.pool, &soak_job_schema, &run.soak.jobs);
    REQUIRE(t, job && LIST_PUSH(&run.pool, &run.soak.slow_spells));
    job->together.median_us = 1000;
    const char *text = render_one(t, &run, runbook_write);
    CHECK_CONTAINS(t, text, "2 nodes, 2 GPUs, soak, ");
    CHECK_CONTAINS(t, text, "its figures are no reference");
    run_release(&run);

    mock_cluster(&run, 2, 1);
    run.tuning.budget_s = 60;
    struct tuning_search *search =
        schema_push(&run.pool, &tuning_search_schema, &run.tuning.searches);
    REQUIRE(t, search);
    search->verdict = SEARCH_IMPROVED;
    search->gain_percent = 20;
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "2 nodes, 2 GPUs, tuning, ");
    CHECK_CONTAINS(t, text, "Retest gpuaudit launch --hosts 'n[1-2]' tune --workload FILE");
    run_release(&run);

    mock_cluster(&run, 2, 0);
    run.imported = true;
    run.profile.source = PROFILE_GPU_TIME;
    text = runbook(t, &run);
    CHECK_CONTAINS(t, text, "a profile only records the job");
    CHECK(t, !strstr(text, "did not run"));
    run_release(&run);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_root_cause_has_one_item_and_one_ticket),
        TEST(a_lost_gpu_has_the_serial_of_its_baseline),
        TEST(the_commands_suit_the_launcher_that_was_used),
        TEST(the_lines_and_timeouts_are_the_clusters),
        TEST(what_does_not_apply_is_left_out),
        TEST(the_log_has_tunings_and_changes),
        TEST(each_class_is_launched_and_mended_as_its_like),
        TEST(a_test_of_the_network_alone_vouches_for_no_gpu),
        TEST(access_minds_the_folders),
        TEST(a_soak_a_search_and_a_profile_are_no_audits),
    };
    return tap_run(tests, COUNT_OF(tests));
}
