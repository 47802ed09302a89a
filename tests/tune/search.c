/* The search, on a cluster whose noise is seeded. */
#include "fake.h"
#include "parts.h"

#include "plugin/table.h"
#include "report/tune/tune.h"
#include "util/str.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGE "all_reduce 25M 40\nall_gather 128M 4"
#define SPREAD "all_reduce 8K 2000\nall_reduce 32K 1000\nall_reduce 25M 40"
#define ENVIRONMENT "environment"
#define TABLE TUNER_TABLE_VARIABLE "="

static uint64_t runs_of(uint64_t usual, uint64_t brief)
{
    const char *more = getenv("GPUAUDIT_TEST_RUNS");
    return more ? strtoull(more, NULL, 10) : getenv("GPUAUDIT_TEST_BRIEF") ? brief : usual;
}

static const char *settings_of(struct tap *t, const struct tuning_search *search)
{
    struct strings words = {0};
    LIST_EACH (const struct tuning_setting, setting, &search->settings)
        strings_add(&t->pool, &words, tuning_setting_assignment(&t->pool, setting));
    return strings_join(&t->pool, &words, " ");
}

/* A line for each: "NCCL_NTHREADS=128: no_gain". */
static const char *trials_of(struct tap *t, const struct tuning_search *search)
{
    struct text lines = {0};
    LIST_EACH (const struct tuning_trial, trial, &search->trials)
        text_printf(&lines, "%s: %s\n", tuning_trial_words(&t->pool, trial),
                    trial_outcome_names[trial->outcome]);
    return text_finish(&lines, &t->pool);
}

static const char *file_of(struct tap *t, struct fake *fake, void (*write)(const struct page *))
{
    struct text out = {0};
    write(&(struct page){.run = &fake->run, .pool = &t->pool, .out = &out});
    return text_finish(&out, &t->pool);
}

static void noise_is_taken_for_a_gain_in_at_most_1_run_of_20(struct tap *t)
{
    static const double weathers[][3] = {{0.02, 0, 0}, {0.10, 0, 0}, {0.03, 0.1, 0.005}};
    const uint64_t runs = runs_of(40, 20);
    for (size_t w = 0; w < COUNT_OF(weathers); w++) {
        uint64_t claims = 0;
        for (uint64_t seed = 1; seed <= runs; seed++) {
            struct fake fake = {.random = {seed},
                                .noise = weathers[w][0],
                                .outliers = weathers[w][1],
                                .drift = weathers[w][2]};
            fake_open(t, &fake, 2, 2, LARGE);
            CHECK(t, fake_tune(t, &fake)->trials.count >= 15);
            CHECK_INT(t, fake.reused, 0);
            claims += fake.run.tuning.searches.at[0].verdict != SEARCH_UNCHANGED ||
                      fake.run.tuning.searches.at[1].verdict != SEARCH_UNCHANGED;
            run_release(&fake.run);
        }
        printf("# noise %g, outliers %g, drift %g: a gain in %d of %d runs\n", weathers[w][0],
               weathers[w][1], weathers[w][2], (int)claims, (int)runs);
        CHECK(t, claims * 20 <= runs);
    }
}

static void a_real_gain_is_found_in_the_noise(struct tap *t)
{
    const uint64_t runs = runs_of(20, 20);
    uint64_t found = 0;
    for (uint64_t seed = 1; seed <= runs; seed++) {
        struct fake fake = {
            .random = {seed}, .noise = 0.02, .effects = {{"NCCL_NTHREADS=256", .transfer = 0.9}}};
        fake_open(t, &fake, 1, 4, LARGE);
        const struct tuning_search *search = fake_tune(t, &fake);
        found += str_equal(settings_of(t, search), "NCCL_NTHREADS=256") &&
                 search->gain_percent > 5 && search->gain_percent < 15;
        run_release(&fake.run);
    }
    printf("# a gain of 10%% under noise of 2%%: found in %d of %d runs\n", (int)found, (int)runs);
    CHECK(t, found * 10 >= runs * 9);
}

/* Each has NCCL_NTHREADS=128 look good in some way. */
static void a_change_has_to_pass_every_test(struct tap *t)
{
#define IT "NCCL_NTHREADS=128"
    static const struct {
        struct effect effects[2];
        const char *trials;
    } cases[] = {
        {{{IT, .transfer = 0.975}}, IT ": no_gain"},
        {{{IT, .transfer = 0.5, .unheard = true}}, IT ": no_effect"},
        {{{IT, .transfer = 0.5}, {IT, .only = "broadcast", .transfer = 9}}, IT ": harmful"},
        {{{IT, .transfer = 0.5}, {IT, .only = "reduce", .fault = OUTCOME_LINK_ERROR}},
         IT ": failed"},
        {{{IT, .transfer = 0.5}, {IT, .only = "alltoall", .corrupts = true}}, IT ": corrupted"},
        {{{IT, .transfer = 0.5}, {IT, .fault = OUTCOME_STUCK, .from_job = 2}}, IT ": hung"},
        /* Lucky for the first look and the repeats, and no longer. */
        {{{IT, .transfer = 0.5, .jobs = 4}},
         IT ": kept\nNCCL_NTHREADS=256: no_gain\n" IT ": no_gain"},
        {{{IT, .transfer = 0.5}, {IT, .corrupts = true, .from_job = 6}}, IT ": corrupted"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {.effects = {cases[i].effects[0], cases[i].effects[1]}};
        fake_open(t, &fake, 1, 2, LARGE);
        fake_try(&fake, "threads");
        const struct tuning_search *search = fake_tune(t, &fake);
        CHECK_CONTAINS(t, trials_of(t, search), cases[i].trials);
        CHECK_INT(t, search->verdict, SEARCH_UNCHANGED);
        CHECK_INT(t, fake.run.status, STATUS_PASS);
        CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_conf), "keep the defaults");
        run_release(&fake.run);
    }
}

static void the_candidates_fit_the_topology(struct tap *t)
{
    struct fake fake = {0};
    fake_open(t, &fake, 100, 4, LARGE);
    fake_site(&fake, "NCCL_IB_PCI_RELAXED_ORDERING", "1", ENVIRONMENT);
    fake_site(&fake, "NCCL_IB_TC", "106", ENVIRONMENT);
    fake_site(&fake, "NCCL_TIMEOUT", "600", ENVIRONMENT);
    const char *between = trials_of(t, fake_tune(t, &fake));
    const char *within = trials_of(t, fake.run.tuning.searches.at);
    CHECK_CONTAINS(t, within, "drop NCCL_IB_PCI_RELAXED_ORDERING: skipped");
    CHECK_CONTAINS(t, within, "NCCL_MIN_CTAS=32, NCCL_BUFFSIZE=8388608: no_gain");
    CHECK_CONTAINS(t, within, TABLE "allreduce,*,*,0,*,NVLS,*,*;end: no_gain");
    CHECK_CONTAINS(t, within, TABLE "allgather,*,*,0,*,*,LL128,*;end: no_gain");
    CHECK(t, !strstr(within, "QPS") && !strstr(within, "GDR") && !strstr(within, "NIC") &&
                 !strstr(within, "HCA") && !strstr(within, "RCCL"));
    CHECK_CONTAINS(t, between,
                   "drop NCCL_IB_PCI_RELAXED_ORDERING: no_gain\ndrop NCCL_IB_TC: skipped\ndrop "
                   "NCCL_TIMEOUT: skipped");
    CHECK_CONTAINS(
        t, between,
        "NCCL_IB_HCA==mlx5_0,mlx5_1,mlx5_2,mlx5_3: no_effect\nNCCL_CROSS_NIC=0: no_gain");
    CHECK_CONTAINS(t, between, "NCCL_NET_GDR_LEVEL=LOC: no_gain");
    CHECK_CONTAINS(t, between, "NCCL_IB_QPS_PER_CONNECTION=4: no_gain");
    CHECK(t, !strstr(between, ":LL128") && !strstr(between, "COLLNET") &&
                 !strstr(between, "SOCKET") && !strstr(between, "IB_TIMEOUT"));
    const char *conf = file_of(t, &fake, tuning_write_conf);
    /* Latency is worth 400 kB, so 2 MiB has 84% of the bandwidth. */
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_account), "DDP bucket: bucket_cap_mb=4.");
    CHECK_CONTAINS(t, conf, "21 is 8.59 s a try");
    CHECK_CONTAINS(t, conf, "\nNCCL_IB_TIMEOUT=21\n");
    CHECK(t, strstr(conf, "\nNCCL_IB_TC=106\n") < strstr(conf, "Workload settings") &&
                 !strstr(conf, "\nNCCL_TIMEOUT"));
    CHECK(t, !strstr(file_of(t, &fake, tuning_write_node_conf), "IB_TIMEOUT"));
    run_release(&fake.run);
}

static void a_recipe_keeps_only_the_parts_that_help(struct tap *t)
{
    static const char *const partners[] = {NULL, "NCCL_BUFFSIZE=8388608"};
    for (size_t i = 0; i < COUNT_OF(partners); i++) {
        struct fake fake = {.effects = {{"NCCL_MIN_CTAS=32", partners[i], .transfer = 0.8}}};
        fake_open(t, &fake, 1, 4, LARGE);
        CHECK_STRING(t, settings_of(t, fake_tune(t, &fake)),
                     i ? "NCCL_MIN_CTAS=32 NCCL_BUFFSIZE=8388608" : "NCCL_MIN_CTAS=32");
        run_release(&fake.run);
    }
}

static void a_choice_that_depends_on_the_size_goes_into_the_table(struct tap *t)
{
    struct fake fake = {.effects = {{"LL", .latency = 0.5, .transfer = 2},
                                    {"NVLS", .latency = 3, .transfer = 0.7}}};
    fake_open(t, &fake, 1, 4, SPREAD);
    const struct tuning_search *search = fake_tune(t, &fake);
    CHECK_STRING(t, settings_of(t, search),
                 "NCCL_TUNER_PLUGIN=/opt/tuner.so " TABLE "allreduce,1,4,4096,65536,ring,ll,*;"
                 "allreduce,1,4,13107200,52428800,nvls,simple,*;end");
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_table),
                   "\nallreduce 1 4 4096 65536 ring ll *\n");
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_env), "\n[ -r \"$NCCL_TUNER_PLUGIN\" ] ||");
    run_release(&fake.run);
}

/* Each fails some types or communicators if it is forced, or corrupts data on some hardware. */
static void a_choice_that_is_not_always_safe_is_never_forced(struct tap *t)
{
    static const struct {
        size_t nodes, gpus;
        const char *workload, *transport, *word, *row;
    } cases[] = {
        {1, 4, "all_reduce 2M 1", NULL, "NVLS", "allreduce,1,4,1048576,4194304,nvls,simple"},
        {1, 4, "all_reduce 2M 1", NULL, "LL128", "allreduce,1,4,1048576,4194304,ring,ll128"},
        {2, 4, "all_reduce 2M 1 node\nall_reduce 2M 1", "NET/Socket", "LL128",
         "=allreduce,1,4,1048576,4194304,ring,ll128,*;end"},
        {2, 4, "all_reduce 2M 1 node\nall_reduce 2M 1", NULL, "NVLSTree",
         "=allreduce,2,8,1048576,4194304,nvlstree,simple,*;end"},
        {4, 1, "all_gather 2M 1", NULL, "PAT", "allgather,4,4,1048576,4194304,pat,simple"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {.effects = {{cases[i].word, .transfer = 0.5}},
                            .transport = cases[i].transport};
        fake_open(t, &fake, cases[i].nodes, cases[i].gpus, cases[i].workload);
        fake_try(&fake, "algorithms");
        const struct tuning_search *search = fake_tune(t, &fake);
        CHECK_CONTAINS(t, settings_of(t, search), cases[i].row);
        CHECK(t, !strstr(trials_of(t, search), pool_printf(&t->pool, ":%s", cases[i].word)));
        run_release(&fake.run);
    }
}

static void a_vendors_network_keeps_its_say_on_protocols(struct tap *t)
{
    struct fake fake = {.effects = {{"LL", .latency = 0.5}}, .transport = "NET/Libfabric/GDRDMA"};
    fake_open(t, &fake, 2, 1, SPREAD);
    fake_site(&fake, "NCCL_PROTO", "simple", "/etc/nccl.conf");
    const struct tuning_search *search = fake_tune(t, &fake);
    CHECK_STRING(t, settings_of(t, search), "");
    CHECK_CONTAINS(t, trials_of(t, search), "drop NCCL_PROTO: skipped");
    CHECK_CONTAINS(t, trials_of(t, search), "allreduce,*,*,0,*,*,LL,*;end: no_effect");
    CHECK(t, !strstr(trials_of(t, search), "NCCL_PROTO=") &&
                 !strstr(trials_of(t, search), "NCCL_IB_"));
    run_release(&fake.run);
}

static void switches_that_reduce_are_tried_with_their_algorithms(struct tap *t)
{
    struct fake fake = {
        .effects = {{"NCCL_COLLNET_ENABLE=1", .transfer = 0.9}, {"CollnetChain", .transfer = 0.5}},
        .transport = "NET/IBext_v8/GDRDMA"};
    fake_open(t, &fake, 2, 2, "all_reduce 2M 1 network");
    const char *settings = settings_of(t, fake_tune(t, &fake));
    CHECK_CONTAINS(t, settings, "NCCL_COLLNET_ENABLE=1 ");
    CHECK_CONTAINS(t, settings, "collnetchain,simple");
    run_release(&fake.run);
}

static void roce_gets_its_recipe_and_gpudirect_from_afar(struct tap *t)
{
    struct fake fake = {
        .effects = {{"NCCL_IB_QPS_PER_CONNECTION=4", "NCCL_MIN_CTAS=16", .transfer = 0.8},
                    {"NCCL_NET_GDR_LEVEL=SYS", .transfer = 0.8}},
        .transport = "NET/IB"};
    fake_open(t, &fake, 2, 2, "all_reduce 25M 1 network");
    LIST_EACH (struct node, node, &fake.run.nodes) {
        mock_remove_port(node, 1);
        node->ports.at->link_layer = "Ethernet";
    }
    const struct tuning_search *search = fake_tune(t, &fake);
    CHECK_STRING(t, settings_of(t, search),
                 "NCCL_IB_QPS_PER_CONNECTION=4 NCCL_MIN_CTAS=16 NCCL_NET_GDR_LEVEL=SYS");
    CHECK(t, !strstr(trials_of(t, search), "CROSS_NIC") &&
                 !strstr(trials_of(t, search), "GDR_LEVEL=LOC"));
    run_release(&fake.run);
}

static void a_pcie_node_gets_the_levels_that_could_matter(struct tap *t)
{
    static const char *const cases[][3] = {
        {"PIX", "P2P", "NCCL_P2P_LEVEL=LOC: no_gain\n"},
        {"PHB", "SHM", "NCCL_P2P_LEVEL=PHB: no_gain\nNCCL_SHM_DISABLE=1: no_gain\n"},
        {"SYS", "SHM", "NCCL_P2P_LEVEL=SYS: no_gain\nNCCL_SHM_DISABLE=1: no_gain\n"},
        {"NV18", "P2P", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {.transport = cases[i][1]};
        fake_open(t, &fake, 1, 2, LARGE);
        struct gpu *gpus = mock_node(&fake.run, 1)->gpus.at;
        gpus[0].gpu_paths.at[1] = gpus[1].gpu_paths.at[0] = cases[i][0];
        fake_try(&fake, "p2p");
        CHECK_STRING(t, trials_of(t, fake_tune(t, &fake)), cases[i][2]);
        CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_env),
                       *cases[i][2] ? "no change was shown" : "no candidate");
        run_release(&fake.run);
    }
}

static void an_old_nccl_gets_what_it_understands(struct tap *t)
{
    struct fake fake = {.effects = {{"Tree", .transfer = 0.8}}};
    fake_open(t, &fake, 1, 2, LARGE);
    mock_node(&fake.run, 1)->nccl_version = "2.16.5";
    const struct tuning_search *search = fake_tune(t, &fake);
    CHECK_STRING(t, settings_of(t, search), "NCCL_ALGO=Tree");
    CHECK_CONTAINS(t, trials_of(t, search), "NCCL_MAX_NCHANNELS=2");
    CHECK(t, !strstr(trials_of(t, search), "CTAS"));
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_conf), "ignores NCCL_CONF_FILE");
    run_release(&fake.run);
}

static void a_library_that_tells_no_choices_is_still_tuned(struct tap *t)
{
    struct fake fake = {.effects = {{"Tree", .transfer = 0.8}}, .mute = true};
    fake_open(t, &fake, 1, 4, LARGE);
    const struct tuning_search *search = fake_tune(t, &fake);
    CHECK_STRING(t, settings_of(t, search), "NCCL_ALGO=allreduce:Tree");
    CHECK(t, !strstr(trials_of(t, search), TABLE));
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_env), "needs NCCL 2.24");
    run_release(&fake.run);
}

/* XGMI joins each `hive` GPUs in a row. */
static void make_amd(struct fake *fake, size_t hive)
{
    LIST_EACH (struct node, node, &fake->run.nodes) {
        node->nccl_version = "2.21.5";
        LIST_EACH (struct gpu, gpu, &node->gpus) {
            gpu->vendor = "amd";
            gpu->compute_capability = "gfx942";
            gpu->nvlinks.count = 0;
            for (size_t i = 0; i < gpu->gpu_paths.count; i++)
                if (i != (size_t)gpu->index)
                    gpu->gpu_paths.at[i] = i / hive == (size_t)gpu->index / hive ? "XGMI" : "PXB";
        }
    }
}

static void rccl_gets_its_own_candidates(struct tap *t)
{
    static const struct {
        size_t gpus, hive;
        const char *has, *lacks;
    } cases[] = {
        {8, 8, "NCCL_MIN_NCHANNELS=112: no_gain", "P2P_LEVEL"},
        {4, 4, "RCCL_MSCCLPP_ENABLE=1: no_gain", "=112"},
        {8, 4, "NCCL_P2P_LEVEL=XGMI: no_gain", "MSCCLPP"},
        {2, 1, "RCCL_MSCCL_FORCE_ENABLE=1: no_gain", "XGMI"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {0};
        fake_open(t, &fake, 2, cases[i].gpus, LARGE);
        make_amd(&fake, cases[i].hive);
        const char *between = trials_of(t, fake_tune(t, &fake));
        REQUIRE(t, fake.run.tuning.searches.count == 2);
        const char *within = trials_of(t, fake.run.tuning.searches.at);
        CHECK_CONTAINS(t, within, cases[i].has);
        CHECK(t, !strstr(within, cases[i].lacks) && !strstr(within, "NVLS") &&
                     !strstr(within, "NTHREADS") && !strstr(within, "CTAS"));
        CHECK(t, strstr(between, "NCCL_IB_QPS") && !strstr(between, "=112"));
        CHECK(t, !strstr(file_of(t, &fake, tuning_write_trials), "NCCL ") &&
                     !strstr(file_of(t, &fake, tuning_write_account), "nccl"));
        run_release(&fake.run);
    }
}

static void a_setting_from_a_file_is_undone_by_a_value(struct tap *t)
{
    struct fake fake = {.effects = {{"LL", .transfer = 2}}};
    fake_open(t, &fake, 1, 2, LARGE);
    fake_site(&fake, "NCCL_LAUNCH_MODE", "'; reboot\nNCCL_X=1", ENVIRONMENT);
    fake_site(&fake, "NCCL_PROTO", "LL", "/etc/nccl.conf");
    CHECK_STRING(t, settings_of(t, fake_tune(t, &fake)), "NCCL_PROTO=");
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_conf), "\nNCCL_PROTO=\n");
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_env), "\nexport NCCL_PROTO=''\n");
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_rollback), "\nunset NCCL_PROTO\n");
    CHECK(t, !strstr(file_of(t, &fake, tuning_write_conf), "reboot"));
    run_release(&fake.run);
}

static void a_files_line_behind_the_environment_is_undone_too(struct tap *t)
{
    static const char *const hidden[] = {"LL", "LL128"};
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        struct fake fake = {.effects = {{"LL", .transfer = 2}},
                            .hidden = {"NCCL_PROTO", hidden[i], ""}};
        fake_open(t, &fake, 1, 2, LARGE);
        fake_site(&fake, "NCCL_PROTO", "LL", ENVIRONMENT);
        fake_try(&fake, "drop");
        CHECK_STRING(t, settings_of(t, fake_tune(t, &fake)), "NCCL_PROTO=");
        CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_rollback), "\nexport NCCL_PROTO=LL\n");
        run_release(&fake.run);
    }
}

static void each_drop_goes_by_what_the_variable_is(struct tap *t)
{
    static const struct {
        const char *name, *value, *source;
        bool unheard;
        const char *settings;
    } cases[] = {
        {"NCCL_TOPO_FILE", "/etc/old.xml", "/etc/nccl.conf", false, "NCCL_TOPO_FILE=/dev/null"},
        {"NCCL_TUNER_PLUGIN", "old", "/etc/nccl.conf", false, "NCCL_TUNER_PLUGIN="},
        {"NCCL_NET", "Socket", ENVIRONMENT, true, "NCCL_NET"},
        {"NCCL_NTHREADS", "64", ENVIRONMENT, true, ""},
        {"NCCL_LAUNCH_ORDER_IMPLICIT", "1", ENVIRONMENT, false, ""},
        {"NCCL_NET_FORCE_FLUSH", "1", ENVIRONMENT, false, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {
            .effects = {{pool_printf(&t->pool, "%s=%s", cases[i].name, cases[i].value),
                         .transfer = 2, .unheard = cases[i].unheard}}};
        fake_open(t, &fake, 2, 1, LARGE);
        fake_site(&fake, cases[i].name, cases[i].value, cases[i].source);
        fake_try(&fake, "drop");
        CHECK_STRING(t, settings_of(t, fake_tune(t, &fake)), cases[i].settings);
        run_release(&fake.run);
    }
}

static void no_node_is_rolled_back_to_anothers_value(struct tap *t)
{
    struct fake fake = {.effects = {{"LL", .transfer = 2}}};
    fake_open(t, &fake, 2, 1, LARGE);
    fake_site(&fake, "NCCL_PROTO", "LL", ENVIRONMENT);
    mock_node(&fake.run, 2)->settings.count = 0;
    fake_try(&fake, "drop");
    CHECK_STRING(t, settings_of(t, fake_tune(t, &fake)), "NCCL_PROTO");
    CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_rollback), "\nunset NCCL_PROTO # and set");
    run_release(&fake.run);
}

static void site_settings_that_fail_are_repaired_or_reported(struct tap *t)
{
    static const struct {
        const char *algorithm;
        struct effect effect;
        enum search_verdict verdict;
        const char *settings;
    } cases[] = {
        {"Tree", {0}, SEARCH_IMPROVED, "NCCL_ALGO"},
        {"Ring", {"Ring", .only = "reduce", .fault = OUTCOME_CRASHED}, SEARCH_UNCHANGED, ""},
        {"Ring", {"Ring", .fault = OUTCOME_CRASHED}, SEARCH_BROKEN, ""},
        {"Ring", {"Ring", .only = "reduce", .corrupts = true}, SEARCH_BROKEN, ""},
        {"Ring", {"Ring", .fault = OUTCOME_STUCK, .from_job = 5}, SEARCH_BROKEN, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {.effects = {cases[i].effect}};
        fake_open(t, &fake, 1, 2, LARGE);
        fake_site(&fake, "NCCL_ALGO", cases[i].algorithm, ENVIRONMENT);
        const struct tuning_search *search = fake_tune(t, &fake);
        CHECK_INT(t, search->verdict, cases[i].verdict);
        CHECK_STRING(t, settings_of(t, search), cases[i].settings);
        CHECK(t, !strstr(trials_of(t, search), "hung") && !strstr(trials_of(t, search), "crashed"));
        CHECK_CONTAINS(t, mock_answer(t, &fake.run, "tune.site-fails"), "fail");
        run_release(&fake.run);
    }
}

static void one_mishap_of_the_baseline_does_not_cost_the_result(struct tap *t)
{
    struct fake fake = {.effects = {{"LL", .transfer = 2},
                                    {"LL", .fault = OUTCOME_STUCK, .from_job = 8, .jobs = 1}}};
    fake_open(t, &fake, 1, 2, LARGE);
    fake_site(&fake, "NCCL_PROTO", "LL", ENVIRONMENT);
    fake_try(&fake, "drop");
    CHECK_STRING(t, settings_of(t, fake_tune(t, &fake)), "NCCL_PROTO");
    CHECK_CONTAINS(t, strings_join(&t->pool, &fake.run.tuning.searches.at->notes, ""),
                   "failed at times");
    run_release(&fake.run);
}

static void a_gain_and_a_candidate_that_fails_are_noted(struct tap *t)
{
    static const struct {
        struct effect effect;
        const char *gain, *avoid;
    } cases[] = {
        {{"NCCL_NTHREADS=128", .transfer = 1}, NULL, NULL},
        {{"NCCL_NTHREADS=128", .transfer = 0.5}, "less time", NULL},
        {{"NCCL_NTHREADS=128", .corrupts = true}, NULL, "NCCL_NTHREADS=128"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {.effects = {cases[i].effect}};
        fake_open(t, &fake, 1, 2, LARGE);
        fake_try(&fake, "threads");
        fake_tune(t, &fake);
        const char *findings = mock_judge(t, &fake.run);
        CHECK_INT(t, strstr(findings, "info tune.gain") != NULL, cases[i].gain != NULL);
        CHECK_INT(t, strstr(findings, "info tune.avoid") != NULL, cases[i].avoid != NULL);
        if (cases[i].gain || cases[i].avoid)
            CHECK_CONTAINS(t, findings, cases[i].gain ? cases[i].gain : cases[i].avoid);
        CHECK_STRING(t, mock_answer(t, &fake.run, "tune.site-fails"), "pass");
        run_release(&fake.run);
    }
}

static void a_job_that_the_settings_slow_or_break_is_a_warning(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 1, 2);
    struct verification *verification = &run.tuning.verification;
    CHECK_STRING(t, mock_answer(t, &run, "tune.verify"), "not_applicable");
    verification->outcome = VERIFICATION_FASTER;
    CHECK_STRING(t, mock_answer(t, &run, "tune.verify"), "pass");
    verification->outcome = VERIFICATION_SAME;
    CHECK_STRING(t, mock_answer(t, &run, "tune.verify"), "pass");
    verification->outcome = VERIFICATION_SLOWER;
    verification->before_ms = 100;
    verification->after_ms = 120;
    verification->gain_percent = -20;
    CHECK_CONTAINS(t, mock_answer(t, &run, "tune.verify"), "120 ms with the settings, and 100 ms");
    CHECK_INT(t, run.status, STATUS_WARN);
    verification->outcome = VERIFICATION_FAILED;
    verification->problem = "it exited with 3";
    CHECK_CONTAINS(t, mock_answer(t, &run, "tune.verify"), "it exited with 3");
    CHECK_INT(t, run.status, STATUS_WARN);
    run_release(&run);
}

static void calls_within_a_node_are_measured_there(struct tap *t)
{
    struct fake fake = {0};
    fake_open(t, &fake, 3, 2, "all_reduce 1M 1 node\nall_gather 6M 1 network");
    fake_try(&fake, "threads");
    const struct tuning_search *between = fake_tune(t, &fake);
    const struct tuning_search *within = fake.run.tuning.searches.at;
    REQUIRE(t, between != within && between->sizes.count > 2 && within->sizes.count > 2);
    CHECK(t, between->sizes.at[0].ranks == 6 && between->sizes.at[1].ranks == 2 &&
                 between->sizes.at[1].calls > 0);
    CHECK(t, within->sizes.at[0].bytes == MIB && !(within->sizes.at[1].calls > 0));
    run_release(&fake.run);
}

static void the_budget_holds_and_leaves_time_to_confirm(struct tap *t)
{
    /* A pass takes 2 s, and a result 21 of them. */
    static const struct {
        double budget_s, transfer;
        enum search_verdict verdict;
        bool leaves_some;
    } cases[] = {
        {5, 2, SEARCH_UNFINISHED, true}, {30, 2, SEARCH_UNFINISHED, true},
        {30, 1, SEARCH_UNCHANGED, true}, {44, 2, SEARCH_IMPROVED, true},
        {60, 2, SEARCH_IMPROVED, true},  {120, 2, SEARCH_IMPROVED, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake fake = {.effects = {{"LL", .transfer = cases[i].transfer}}};
        fake_open(t, &fake, 2, 1, LARGE);
        fake_site(&fake, "NCCL_PROTO", "LL", ENVIRONMENT);
        fake.run.tuning.budget_s = cases[i].budget_s;
        const struct tuning_search *search = fake_tune(t, &fake);
        CHECK(t, fake.now_s <= cases[i].budget_s);
        CHECK_INT(t, search->verdict, cases[i].verdict);
        CHECK_INT(t, fake.run.status == STATUS_INCOMPLETE, cases[i].verdict == SEARCH_UNFINISHED);
        CHECK_INT(t, strstr(trials_of(t, search), "untried") != NULL, cases[i].leaves_some);
        if (i == 1 && CHECK(t, fake.run.gaps.count == 1))
            CHECK_CONTAINS(t, fake.run.gaps.at->reason,
                           "to prove drop NCCL_PROTO, which looked faster");
        run_release(&fake.run);
    }
}

static void a_search_that_is_stopped_recommends_nothing(struct tap *t)
{
    for (size_t job = 1; job <= 22; job++) {
        struct fake fake = {.stop_at = job, .effects = {{"NCCL_NTHREADS=128", .transfer = 0.5}}};
        fake_open(t, &fake, 1, 2, LARGE);
        fake_try(&fake, "threads");
        const struct tuning_search *search = fake_tune(t, &fake);
        CHECK(t, search->verdict == SEARCH_UNFINISHED && !search->settings.count &&
                     !*search->site_failure);
        CHECK_INT(t, fake.run.status, STATUS_INCOMPLETE);
        CHECK_CONTAINS(t, file_of(t, &fake, tuning_write_env), "NOT READY");
        run_release(&fake.run);
    }
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_workload_reads_as_people_write_it),
        TEST(a_bad_workload_names_its_line),
        TEST(any_workload_comes_back_from_its_file),
        TEST(many_sizes_become_a_few_of_the_same_weight),
        TEST(the_knee_is_where_the_curve_flattens),
        TEST(the_log_tells_what_nccl_has_read),
        TEST(noise_is_taken_for_a_gain_in_at_most_1_run_of_20),
        TEST(a_real_gain_is_found_in_the_noise),
        TEST(a_change_has_to_pass_every_test),
        TEST(the_candidates_fit_the_topology),
        TEST(a_recipe_keeps_only_the_parts_that_help),
        TEST(a_choice_that_depends_on_the_size_goes_into_the_table),
        TEST(a_choice_that_is_not_always_safe_is_never_forced),
        TEST(a_vendors_network_keeps_its_say_on_protocols),
        TEST(switches_that_reduce_are_tried_with_their_algorithms),
        TEST(roce_gets_its_recipe_and_gpudirect_from_afar),
        TEST(a_pcie_node_gets_the_levels_that_could_matter),
        TEST(a_files_line_behind_the_environment_is_undone_too),
        TEST(each_drop_goes_by_what_the_variable_is),
        TEST(no_node_is_rolled_back_to_anothers_value),
        TEST(an_old_nccl_gets_what_it_understands),
        TEST(a_library_that_tells_no_choices_is_still_tuned),
        TEST(rccl_gets_its_own_candidates),
        TEST(a_setting_from_a_file_is_undone_by_a_value),
        TEST(site_settings_that_fail_are_repaired_or_reported),
        TEST(one_mishap_of_the_baseline_does_not_cost_the_result),
        TEST(a_gain_and_a_candidate_that_fails_are_noted),
        TEST(a_job_that_the_settings_slow_or_break_is_a_warning),
        TEST(calls_within_a_node_are_measured_there),
        TEST(the_budget_holds_and_leaves_time_to_confirm),
        TEST(a_search_that_is_stopped_recommends_nothing),
    };
    return tap_run(tests, COUNT_OF(tests));
}
