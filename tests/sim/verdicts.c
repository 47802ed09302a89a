/* Whole audits of simulated faults that are easily taken for something else, or for nothing. */
#include "rig.h"

#include "judge/localiser/outward.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <stdio.h>
#include <string.h>

#define PAIRS "--hardware pcie --stages pairs "

/* The warnings and failures about the network and about jobs: "fail net.slow-node:n3". */
static const char *say_verdict(struct tap *t, const struct run *run)
{
    struct strings words = {0};
    LIST_EACH (const struct finding, finding, &run->findings)
        if (finding->severity != SEVERITY_INFO &&
            (str_starts_with(finding->check, "net.") || str_starts_with(finding->check, "node.")))
            strings_add(&t->pool, &words,
                        pool_printf(&t->pool, "%s %s:%s", severity_names[finding->severity],
                                    finding->check, hostlist_fold(&t->pool, &finding->nodes)));
    strings_sort(&words);
    return strings_join(&t->pool, &words, ", ");
}

/* Of the check's first finding, or "". */
static const char *summary_of(const struct run *run, const char *check)
{
    LIST_EACH (const struct finding, finding, &run->findings)
        if (str_equal(finding->check, check))
            return finding->summary;
    return "";
}

static void check_verdict(struct tap *t, const char *options, const char *wanted)
{
    struct rig *rig = rig_audit(t, options);
    if (!CHECK_STRING(t, say_verdict(t, &rig->run), wanted))
        printf("# %s\n", options);
    rig_close(rig);
}

static void a_cluster_job_that_keeps_crawling_is_no_pass(struct tap *t)
{
    check_verdict(t, "--hardware pcie --fault slow-together:all:0.02", "warn net.slow-set:");
    check_verdict(t, "--nodes 3 --engine tcp --fault slow-together:n1,n3:0.1",
                  "warn net.slow-set:");
    check_verdict(t, "--nodes 2 --hardware pcie --fault slow-together:all:0.1",
                  "warn net.slow-set:");
}

static void a_later_crash_does_not_excuse_a_pairs_failure(struct tap *t)
{
    check_verdict(t, "--fault isolated:n6 --fault crash:n5:cluster",
                  "fail net.unreachable:n6, fail node.unresponsive:n5");
    check_verdict(t, "--nodes 8 --all-pairs --fault cut:n3,n4 --fault crash:n3:cluster",
                  "fail net.unreachable:n[3-4], fail node.unresponsive:n3");
}

static void a_failure_that_time_left_unrepeated_is_a_lead(struct tap *t)
{
    struct rig *rig = rig_audit(t, "--hardware pcie --timeout 110 --fault hang:n3");
    CHECK_STRING(t, say_verdict(t, &rig->run), "warn net.unreachable:n[2-3]");
    CHECK_INT(t, rig->run.status, STATUS_INCOMPLETE);
    rig_close(rig);
}

/* check_verdict for the pairs stage of the smaller hardware, with several seeds. */
static void check_seeds(struct tap *t, int seeds, const char *options, const char *wanted)
{
    for (int seed = 1; seed <= seeds; seed++)
        check_verdict(t, pool_printf(&t->pool, PAIRS "--seed %d %s", seed, options), wanted);
}

static void one_slow_leaf_is_no_tier(struct tap *t)
{
    check_seeds(t, 12, "--nodes 64 --leaf-nodes 16 --fault slow-group:n[17-32]:0.25",
                "warn net.slow-group:n[17-32]");
    check_seeds(t, 3, "--level quick --nodes 64 --leaf-nodes 16 --fault slow-group:n[17-32]:0.25",
                "warn net.slow-group:n[17-32]");
}

static void a_slow_spine_is_a_tier_without_retests(struct tap *t)
{
    struct rig *rig = rig_audit(t, PAIRS "--nodes 64 --leaf-nodes 16 --spine-speed 0.25");
    CHECK_STRING(t, say_verdict(t, &rig->run), "");
    CHECK_CONTAINS(t, summary_of(&rig->run, "net.tiers"), "most far pairs");
    CHECK_INT(t, run_find_stage(&rig->run, STAGE_PAIRS)->rounds, 4);
    rig_close(rig);
    rig = rig_audit(t, PAIRS "--nodes 64 --leaf-nodes 32 --spine-speed 0.5 --seed 2");
    CHECK_CONTAINS(t, summary_of(&rig->run, "net.tiers"), "many far pairs");
    rig_close(rig);
}

static void scattered_slow_paths_make_no_group(struct tap *t)
{
    static const int seeds[] = {6, 70, 96, 162, 196, 249};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        struct rig *rig = rig_audit(
            t, pool_printf(&t->pool, PAIRS "--nodes 17 --seed %d --fault flaky-paths:all:0.2:0.07",
                           seeds[i]));
        CHECK_STRING(t, summary_of(&rig->run, "net.slow-group"), "");
        CHECK_CONTAINS(t, say_verdict(t, &rig->run), "net.slow-link");
        rig_close(rig);
    }
}

static void a_slow_path_inside_a_group_does_not_hide_it(struct tap *t)
{
    check_seeds(t, 2, "--all-pairs --fault slow-group:n[1-4]:0.5 --fault slow-link:n1,n2:0.5",
                "warn net.slow-group:n[1-4]");
}

static void slow_neighbours_are_retested_side_by_side(struct tap *t)
{
    for (size_t count = 2; count <= 4; count++) {
        struct rig *rig = rig_audit(
            t, pool_printf(&t->pool, PAIRS "--nodes 64 --fault slow-node:n[7-%zu]:0.8", 6 + count));
        struct strings wanted = {0};
        for (size_t i = 0; i < count; i++)
            strings_add(&t->pool, &wanted, pool_printf(&t->pool, "fail net.slow-node:n%zu", 7 + i));
        strings_sort(&wanted);
        CHECK_STRING(t, say_verdict(t, &rig->run), strings_join(&t->pool, &wanted, ", "));
        CHECK(t, run_find_stage(&rig->run, STAGE_PAIRS)->rounds <= 8);
        rig_close(rig);
    }
}

static void the_end_of_a_leaf_is_not_blamed_for_the_spine(struct tap *t)
{
    check_verdict(
        t, "--level quick --hardware pcie --nodes 64 --leaf-nodes 16 --spine-speed 0.5 --seed 30",
        "");
    check_seeds(t, 3, "--nodes 64 --leaf-nodes 16 --spine-speed 0.5 --fault slow-node:n16:0.5",
                "fail net.slow-node:n16");
    /* With no neighbour on one side, it may as well be alone on its leaf. */
    for (int seed = 1; seed <= 6; seed++) {
        struct rig *rig = rig_audit(
            t, pool_printf(&t->pool,
                           PAIRS
                           "--level quick --nodes 33 --leaf-nodes 16 --spine-speed 0.5 --seed %d",
                           seed));
        CHECK(t, rig->run.status != STATUS_FAIL);
        rig_close(rig);
    }
}

static void verbs_is_compared_with_verbs(struct tap *t)
{
    static const char *const faults[][2] = {
        {"slow-node:n7:0.85", "in the adapter or the fabric"},
        {"slow-gpu-path:n7:mlx5_1:0.85", "between the GPU and its adapter"},
    };
    for (size_t i = 0; i < 6 * COUNT_OF(faults); i++) {
        struct rig *rig = rig_audit(
            t, pool_printf(&t->pool, PAIRS "--seed %zu --fault %s", 1 + i / 2, faults[i % 2][0]));
        CHECK_STRING(t, say_verdict(t, &rig->run), "fail net.slow-node:n7");
        LIST_EACH (const struct finding, finding, &rig->run.findings)
            if (str_equal(finding->check, "net.slow-node"))
                CHECK_CONTAINS(t, finding->observed, faults[i % 2][1]);
        CHECK(t, run_find_stage(&rig->run, STAGE_PAIRS)->rounds <= 8);
        rig_close(rig);
    }
}

/* In these, noise brings the one reading by verbs just past halfway. */
static void a_close_call_between_gpu_and_fabric_is_not_made(struct tap *t)
{
    static const int seeds[] = {7, 22};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        struct rig *rig = rig_audit(t, pool_printf(&t->pool,
                                                   "--nodes 8 --stages pairs --noise 4 --seed %d "
                                                   "--fault slow-gpu-path:n7:mlx5_1:0.85",
                                                   seeds[i]));
        CHECK_STRING(t, say_verdict(t, &rig->run), "fail net.slow-node:n7");
        LIST_EACH (const struct finding, finding, &rig->run.findings)
            CHECK(t, !strstr(finding->observed, "the fault lies"));
        rig_close(rig);
    }
}

static void a_few_near_pairs_do_not_vouch_for_the_names(struct tap *t)
{
    check_verdict(t,
                  "--nodes 96 --leaf-nodes 8 --shuffle-leaves --oversubscription 4 --level quick "
                  "--stages pairs",
                  "");
}

static void a_send_that_the_spine_held_up_is_not_one_way(struct tap *t)
{
    check_verdict(t,
                  "--stages pairs --nodes 64 --seed 63 --leaf-nodes 16 --oversubscription 2.5 "
                  "--fault slow-node:n28:0.47 --fault slow-node:n9:0.85 "
                  "--fault slow-node:n41:0.51 --fault slow-node:n14:0.26",
                  "fail net.slow-node:n14, fail net.slow-node:n28, fail net.slow-node:n41, "
                  "fail net.slow-node:n9");
}

static void one_lucky_rail_of_a_small_cluster_blames_nobody(struct tap *t)
{
    check_verdict(t, "--stages pairs --nodes 5 --noise 5 --seed 6", "");
    check_verdict(t, "--stages pairs --nodes 3 --noise 8 --seed 96", "");
    check_verdict(t, "--stages pairs --nodes 3 --noise 8 --seed 100", "");
    check_verdict(t, "--stages pairs --nodes 5 --noise 5 --seed 6 --fault slow-rail:n2:mlx5_6:0.6",
                  "fail net.slow-node:n2");
}

/* As in the audit after a repair: just two nodes are sound, so one pair sets the norm. */
static void a_lone_sound_pair_is_measured_until_it_can_convict(struct tap *t)
{
    static const char *const cases[][2] = {
        {"--nodes 3 --fault slow-node:n3:0.8", "fail net.slow-node:n3"},
        {"--nodes 4 --fault slow-node:n[3-4]:0.8", "fail net.slow-node:n3, fail net.slow-node:n4"},
    };
    for (size_t i = 0; i < 6 * COUNT_OF(cases); i++)
        check_verdict(t, pool_printf(&t->pool, PAIRS "--seed %zu %s", 1 + i / 2, cases[i % 2][0]),
                      cases[i % 2][1]);
}

/* The pairings often give the third sound node only slow partners, so that most nodes seem slow. */
static void two_slow_nodes_of_five_do_not_set_the_norm(struct tap *t)
{
    for (int seed = 1; seed <= 15; seed++)
        check_verdict(t,
                      pool_printf(&t->pool,
                                  "--stages pairs --nodes 5 --seed %d --fault slow-node:n[4-5]:0.8",
                                  seed),
                      "fail net.slow-node:n4, fail net.slow-node:n5");
}

/* Too few pairs stay off the spine to tell the noise by, until they are measured again. */
static void a_mild_spine_does_not_pass_for_noise(struct tap *t)
{
    for (int seed = 101; seed <= 110; seed++)
        check_verdict(t,
                      pool_printf(&t->pool,
                                  PAIRS
                                  "--nodes 12 --leaf-nodes 4 --oversubscription 1.3 --seed %d "
                                  "--fault slow-node:n3:0.5",
                                  seed),
                      "fail net.slow-node:n3");
}

/* Two flows on one of these uplinks read just like the node, and most names are near. */
static void crowded_uplinks_do_not_excuse_a_node_that_is_slow_alone(struct tap *t)
{
    for (int seed = 3; seed <= 39; seed += 4)
        check_verdict(t,
                      pool_printf(&t->pool,
                                  PAIRS "--nodes 12 --hardware pcie --leaf-nodes 4 --seed %d "
                                        "--oversubscription 3 --fault slow-node:n3:0.5",
                                  seed),
                      "fail net.slow-node:n3");
}

static void a_node_that_is_fast_within_its_leaf_is_not_blamed_for_the_uplink(struct tap *t)
{
    check_verdict(t,
                  PAIRS "--nodes 8 --leaf-nodes 4 --spine-speed 0.8 --seed 114 "
                        "--fault slow-node:n3:0.5",
                  "fail net.slow-node:n3, warn net.slow-group:n[2,4]");
}

static void a_slow_partner_does_not_make_a_node_slow(struct tap *t)
{
    for (int seed = 1; seed <= 5; seed += 2) {
        struct rig *rig = rig_audit(t, pool_printf(&t->pool,
                                                   "--nodes 5 --level quick --seed %d --fault "
                                                   "corrupt:n5:pairs --fault slow-node:n1:0.5",
                                                   seed));
        CHECK_STRING(t, say_verdict(t, &rig->run), "fail net.slow-node:n1");
        CHECK_STRING(t, summary_of(&rig->run, "perf.rail"), "");
        rig_close(rig);
    }
}

static void a_walk_outwards_visits_every_other_place_nearest_first(struct tap *t)
{
    static const char *const orders[] = {"1234", "0234", "1304", "2410", "3210"};
    for (size_t origin = 0; origin < COUNT_OF(orders); origin++) {
        struct text order = {0};
        for (struct outward walk = outward_from(origin, COUNT_OF(orders)); outward_next(&walk);)
            text_printf(&order, "%zu", walk.at);
        CHECK_STRING(t, text_finish(&order, &t->pool), orders[origin]);
    }
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_cluster_job_that_keeps_crawling_is_no_pass),
        TEST(a_later_crash_does_not_excuse_a_pairs_failure),
        TEST(a_failure_that_time_left_unrepeated_is_a_lead),
        TEST(one_slow_leaf_is_no_tier),
        TEST(a_slow_spine_is_a_tier_without_retests),
        TEST(scattered_slow_paths_make_no_group),
        TEST(a_slow_path_inside_a_group_does_not_hide_it),
        TEST(slow_neighbours_are_retested_side_by_side),
        TEST(the_end_of_a_leaf_is_not_blamed_for_the_spine),
        TEST(verbs_is_compared_with_verbs),
        TEST(a_close_call_between_gpu_and_fabric_is_not_made),
        TEST(a_few_near_pairs_do_not_vouch_for_the_names),
        TEST(a_send_that_the_spine_held_up_is_not_one_way),
        TEST(one_lucky_rail_of_a_small_cluster_blames_nobody),
        TEST(a_lone_sound_pair_is_measured_until_it_can_convict),
        TEST(two_slow_nodes_of_five_do_not_set_the_norm),
        TEST(a_mild_spine_does_not_pass_for_noise),
        TEST(crowded_uplinks_do_not_excuse_a_node_that_is_slow_alone),
        TEST(a_node_that_is_fast_within_its_leaf_is_not_blamed_for_the_uplink),
        TEST(a_slow_partner_does_not_make_a_node_slow),
        TEST(a_walk_outwards_visits_every_other_place_nearest_first),
    };
    return tap_run(tests, COUNT_OF(tests));
}
