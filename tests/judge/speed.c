/* Slow nodes and links, and the retests that come before any blame. */
#include "mock.h"

#include "judge/judge.h"
#include "util/random.h"
#include "util/str.h"

#include <stdlib.h>

static double all_alike(size_t a, size_t b)
{
    return 40 + (double)((a * b) % 3) / 100;
}

static double n2_to_n4_is_slow(size_t a, size_t b)
{
    return a == 2 && b == 4 ? 10 : 40;
}

static double spine_is_slow(size_t a, size_t b)
{
    return (a <= 4) == (b <= 4) ? 40 : 20;
}

static void a_slow_node_is_named_alone(struct tap *t)
{
    for (size_t nodes = 3; nodes <= 20; nodes++) {
        for (int all_pairs = 0; all_pairs < 2; all_pairs++) {
            struct run run;
            mock_cluster(&run, nodes, 1);
            mock_rounds(&run, all_pairs ? nodes - 1 + nodes % 2 : 3, mock_n3_is_slow);
            CHECK_STRING(t, mock_judge(t, &run), "");
            CHECK_INT(t, mock_retests(&run, mock_n3_is_slow), 2);
            CHECK_STRING(t, mock_judge(t, &run),
                         "fail net.slow-node n3: 20.0 GB/s, 50% of the typical 40.0");
            CHECK(t, judge_reason_to_sit_out(&run, "n3") && !judge_reason_to_sit_out(&run, "n1"));
            run_release(&run);
        }
    }
}

/* The device that is blamed when n3 is slow over that transport, and has so many interfaces. */
static const char *slow_device(struct tap *t, const char *transport, size_t interfaces)
{
    struct run run;
    mock_cluster(&run, 4, 1);
    LIST_EACH (struct node, node, &run.nodes) {
        mock_remove_port(node, 0);
        node->interfaces.count = 0;
        for (size_t i = 0; i < interfaces; i++)
            strings_add(&run.pool,
                        &mock_interface(&run, node, i ? "eth1" : "eth0", INTERFACE_PHYSICAL, 1500)
                             ->addresses,
                        "10.0.0.1/24");
    }
    mock_rounds(&run, 3, mock_n3_is_slow);
    mock_retests(&run, mock_n3_is_slow);
    LIST_EACH (struct measurement, measurement, &run.measurements) {
        measurement->ports.count = measurement->transports.count = 0;
        strings_add(&run.pool, &measurement->transports, transport);
    }
    mock_judge(t, &run);
    const char *device = "no finding";
    LIST_EACH (const struct finding, finding, &run.findings)
        if (str_equal(finding->check, "net.slow-node"))
            device = pool_printf(&t->pool, "%s", finding->device);
    run_release(&run);
    return device;
}

static void over_sockets_the_interface_is_blamed_and_not_the_gpu(struct tap *t)
{
    CHECK_STRING(t, slow_device(t, "NET/Socket", 1), "eth0");
    CHECK_STRING(t, slow_device(t, "NET/Socket", 2), "");
    /* A plugin takes the adapter near the GPU, which is all that is known of it. */
    CHECK_STRING(t, slow_device(t, "NET/Libfabric", 1), "GPU0");
}

static double n1_and_n3_are_slow(size_t a, size_t b)
{
    return a == 1 ? 20 : mock_n3_is_slow(a, b);
}

static void slow_nodes_do_not_hide_each_other(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 5, 1);
    mock_rounds(&run, 5, n1_and_n3_are_slow);
    mock_retests(&run, n1_and_n3_are_slow);
    CHECK_STRING(t, mock_judge(t, &run),
                 "fail net.slow-node n[1,3]: 20.0 GB/s, 50% of the typical 40.0");
    run_release(&run);
}

/* Sound pairs vary by a sixth, as they do over shaped sockets. */
static void half_speed_shows_through_modest_scatter(struct tap *t)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct random random = {seed};
        struct run run;
        mock_cluster(&run, 8, 1);
        mock_rounds(&run, 3, mock_n3_is_slow);
        LIST_EACH (struct measurement, measurement, &run.measurements)
            measurement->busbw_gbs *= 1 - (double)random_below(&random, 17) / 100;
        mock_retests(&run, mock_n3_is_slow);
        CHECK_CONTAINS(t, mock_judge(t, &run), "fail net.slow-node n3: ");
        CHECK_INT(t, run.findings.count, 1);
        run_release(&run);
    }
}

/* The readings of shaped sockets on a busy host, in hundredths of a GB/s. */
static void a_suspect_that_noise_shields_has_not_passed(struct tap *t)
{
    static const struct {
        size_t a;
        size_t b;
        double gbs;
    } first[] = {{1, 2, 12.4}, {3, 4, 9.8},  {5, 7, 15.9}, {6, 8, 10.2}, {1, 7, 22.3}, {2, 3, 11.5},
                 {4, 8, 19.9}, {5, 6, 21.1}, {1, 3, 10.3}, {2, 8, 17.9}, {4, 5, 22.7}, {6, 7, 18}},
      retests[] = {{2, 4, 19.4}, {6, 8, 16.4}, {2, 8, 22.6}, {3, 5, 11.9},
                   {3, 6, 12},   {3, 7, 11.7}, {3, 8, 12},   {2, 3, 12}};
    struct run run;
    mock_cluster(&run, 8, 1);
    for (size_t i = 0; i < COUNT_OF(first); i++)
        mock_pair(&run, first[i].a, first[i].b, first[i].gbs, false);
    for (size_t i = 0; i < COUNT_OF(retests); i++)
        mock_pair(&run, retests[i].a, retests[i].b, retests[i].gbs, true);
    CHECK_CONTAINS(t, mock_answer(t, &run, "net.slow-node"), "scatter too widely to prove it");
    CHECK_CONTAINS(t, mock_judge(t, &run),
                   "info net.unproven n3: 11.4 GB/s, 61% of the typical 18.7");
    run_release(&run);
}

static void a_retest_clears_a_suspect(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 8, 1);
    mock_rounds(&run, 3, mock_n3_is_slow);
    CHECK(t, mock_retests(&run, all_alike) > 0);
    CHECK_STRING(t, mock_judge(t, &run), "");
    run_release(&run);

    /* Slow in seven rounds and well afterwards is no hiccup. */
    mock_cluster(&run, 8, 1);
    mock_rounds(&run, 7, mock_n3_is_slow);
    mock_retests(&run, all_alike);
    CHECK_CONTAINS(t, mock_judge(t, &run), "warn net.intermittent n3: ");
    run_release(&run);
}

static void a_retest_that_fails_is_not_asked_for_again(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 4, 1);
    mock_rounds(&run, 3, n2_to_n4_is_slow);
    mock_judge(t, &run);
    const struct retests suspects = judge_retests(&t->pool, &run);
    REQUIRE(t, suspects.count == 1);
    CHECK_STRING(t, suspects.at[0].nodes[0], "n2");
    CHECK_STRING(t, suspects.at[0].nodes[1], "n4");
    CHECK_INT(t, suspects.at[0].rail, 0);
    struct incident *incident = mock_incident(&run, STAGE_PAIRS, INCIDENT_HANG, "n2 n4", "");
    incident->retest = true;
    incident->round = 10;
    const struct retests next = judge_retests(&t->pool, &run);
    CHECK(t, next.count > 0);
    LIST_EACH (const struct retest, retest, &next)
        CHECK(t, retest->nodes[0] != suspects.at[0].nodes[0] ||
                     retest->nodes[1] != suspects.at[0].nodes[1]);
    run_release(&run);
}

static void a_slow_link_is_named_as_a_pair(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 4, 1);
    mock_rounds(&run, 3, n2_to_n4_is_slow);
    CHECK_INT(t, mock_retests(&run, n2_to_n4_is_slow), 2);
    CHECK_STRING(t, mock_judge(t, &run),
                 "warn net.slow-link n[2,4]: between the two, 10.0 GB/s, 25% of the typical 40.0");
    CHECK(t, !judge_reason_to_sit_out(&run, "n2"));
    run.policy.slow_percent = 20;
    CHECK_STRING(t, mock_judge(t, &run), "");
    run_release(&run);
}

static void one_pairing_is_enough_with_retests(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 6, 1);
    mock_rounds(&run, 1, mock_n3_is_slow);
    mock_retests(&run, mock_n3_is_slow);
    CHECK_STRING(t, mock_judge(t, &run),
                 "fail net.slow-node n3: 20.0 GB/s, 50% of the typical 40.0");
    run_release(&run);
}

static void two_nodes_have_no_peers(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    mock_pair(&run, 1, 2, 40, false);
    mock_pair(&run, 1, 2, 1, true);
    CHECK_STRING(t, mock_judge(t, &run), "");
    CHECK_INT(t, judge_retests(&t->pool, &run).count, 0);
    run_release(&run);
}

static void like_is_compared_with_like(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 8, 1);
    mock_node(&run, 3)->gpus.at[0].model = "A100";
    mock_rounds(&run, 7, mock_n3_is_slow);
    CHECK_INT(t, mock_retests(&run, mock_n3_is_slow), 0);
    run_release(&run);

    mock_cluster(&run, 4, 1);
    mock_rounds(&run, 3, mock_n3_is_slow);
    LIST_EACH (struct measurement, measurement, &run.measurements) {
        measurement->rail = 1;
        measurement->busbw_gbs = 5;
    }
    mock_rounds(&run, 3, mock_n3_is_slow);
    CHECK_INT(t, mock_retests(&run, mock_n3_is_slow), 2);
    CHECK_STRING(t, mock_judge(t, &run),
                 "fail net.slow-node n3: 20.0 GB/s, 50% of the typical 40.0 on rail 0");
    run_release(&run);
}

static void a_spine_that_is_slow_for_all_is_no_fault(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 8, 1);
    mock_rounds(&run, 7, spine_is_slow);
    mock_retests(&run, spine_is_slow);
    CHECK_STRING(t, mock_judge(t, &run),
                 "info net.tiers : most far pairs reach 20.0 GB/s, and near ones 40.0");
    run_release(&run);
}

/* As on a loaded machine: first readings vary sixfold, and those made alone twofold. Each reading
 * is drawn anew, also for the retests that earlier ones give rise to. */
static size_t retest_wildly(struct run *run, struct random *random)
{
    struct pool pool = {0};
    size_t count = 0;
    for (struct retests asked; (asked = judge_retests(&pool, run)).count && count < 1000;) {
        const int64_t round = 1000 + (int64_t)count;
        LIST_EACH (const struct retest, retest, &asked) {
            const double gbs = 9 + (double)random_below(random, 900) / 100;
            struct measurement *large =
                mock_pair(run, strtoul(retest->nodes[0] + 1, NULL, 10),
                          strtoul(retest->nodes[1] + 1, NULL, 10), gbs, true);
            large[-1].round = large->round = round;
        }
        count += asked.count;
    }
    pool_release(&pool);
    return count;
}

static void scatter_seldom_blames_anybody(struct tap *t)
{
    size_t alarms = 0;
    size_t retests = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct random random = {seed};
        struct run run;
        mock_cluster(&run, 4 + seed % 5, 0);
        run.policy.engine = ENGINE_TCP;
        mock_rounds(&run, 3, all_alike);
        LIST_EACH (struct measurement, measurement, &run.measurements)
            measurement->busbw_gbs = 3 + (double)random_below(&random, 1500) / 100;
        mock_judge(t, &run);
        retests += retest_wildly(&run, &random);
        mock_judge(t, &run);
        alarms += run.status != STATUS_PASS;
        run_release(&run);
    }
    CHECK(t, retests > 500);
    CHECK_NEAR(t, (double)alarms, 0, 5);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_slow_node_is_named_alone),
        TEST(over_sockets_the_interface_is_blamed_and_not_the_gpu),
        TEST(slow_nodes_do_not_hide_each_other),
        TEST(half_speed_shows_through_modest_scatter),
        TEST(a_suspect_that_noise_shields_has_not_passed),
        TEST(a_retest_clears_a_suspect),
        TEST(a_retest_that_fails_is_not_asked_for_again),
        TEST(a_slow_link_is_named_as_a_pair),
        TEST(one_pairing_is_enough_with_retests),
        TEST(two_nodes_have_no_peers),
        TEST(like_is_compared_with_like),
        TEST(a_spine_that_is_slow_for_all_is_no_fault),
        TEST(scatter_seldom_blames_anybody),
    };
    return tap_run(tests, COUNT_OF(tests));
}
