/* Whole soaks on a fake cluster: what the planner does and records, and what is then found. */
#include "fake.h"

#include "model/document.h"

#include <math.h>

static void expect(struct tap *t, struct fake *fake, enum run_status status, const char *findings)
{
    CHECK_STRING(t, fake_soak(t, fake), findings);
    CHECK_INT(t, fake->run.status, status);
    run_release(&fake->run);
}

static void expect_one(struct tap *t, struct fake *fake, const char *finding)
{
    CHECK_CONTAINS(t, fake_soak(t, fake), finding);
    CHECK_INT(t, fake->run.findings.count, 1);
    run_release(&fake->run);
}

static const char *nodes_of(struct tap *t, const struct fake *fake, size_t job)
{
    return strings_join(&t->pool, &fake->run.soak.jobs.at[job].nodes, " ");
}

static void a_sound_soak_passes_with_its_figures(struct tap *t)
{
    struct fake fake = {.crowd = 0.5};
    CHECK_STRING(t, fake_soak(t, &fake), "");
    const struct soak *soak = &fake.run.soak;
    REQUIRE(t, soak->jobs.count == 2 && soak->gpus.count == 16 && soak->intervals.count == 60);
    CHECK_INT(t, fake.run.status, STATUS_PASS);
    CHECK_STRING(t, nodes_of(t, &fake, 1), "n2 n4 n6 n8");
    CHECK_NEAR(t, soak->seconds, 3610, 10);
    CHECK_NEAR(t, soak->jobs.at->alone.median_us, FAKE_STEP_US, 100);
    CHECK_NEAR(t, soak->jobs.at->together.median_us, 1.5 * FAKE_STEP_US, 150);
    CHECK_NEAR(t, soak->jobs.at->together.worst_us, 3 * FAKE_STEP_US, 1);
    CHECK_NEAR(t, soak->intervals.at[30].utilisation_percent, 90, 0.01);
    static const char *const ids[] = {"net.slowdown", "perf.decline", "gpu.throttled-soak",
                                      "data.corrupt"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        CHECK_STRING(t, mock_answer(t, &fake.run, ids[i]), "pass");
    CHECK_STRING(t, mock_answer(t, &fake.run, "node.drill"), "not_applicable");
    run_release(&fake.run);
}

static void few_nodes_are_shared_by_all_jobs(struct tap *t)
{
    for (int64_t jobs = 2; jobs <= 5; jobs += 3) {
        struct fake fake = {.nodes = 3, .gpus = 4, .jobs = jobs};
        CHECK_STRING(t, fake_soak(t, &fake), "");
        CHECK_STRING(t, nodes_of(t, &fake, 1), "n1 n2 n3");
        CHECK_INT(t, fake.run.soak.jobs.at[1].ranks, jobs == 2 ? 6 : 3);
        CHECK_INT(t, fake.run.soak.jobs.at[1].shared, jobs == 5);
        run_release(&fake.run);
    }
}

static void one_node_is_no_pass(struct tap *t)
{
    expect(t, &(struct fake){.nodes = 1}, STATUS_INCOMPLETE, "");
}

static void noise_is_no_finding(struct tap *t)
{
    for (uint64_t seed = 1; seed <= 40; seed++)
        expect(t, &(struct fake){.noise = 0.01 * (double)seed, .random = {seed}}, STATUS_PASS, "");
}

static void a_brief_hiccup_is_no_finding(struct tap *t)
{
    for (int windows = 1; windows <= 2; windows++) {
        struct fake fake = {.jobs = 1,
                            .ailments = {{AILMENT_SLOW, NULL, 1800, 1800 + 60 * windows, 5}}};
        CHECK_STRING(t, fake_soak(t, &fake), "");
        CHECK_INT(t, fake.run.soak.slow_spells.count, windows - 1);
        run_release(&fake.run);
    }
}

static void a_slowdown_names_the_node_and_the_time(struct tap *t)
{
    static const size_t sizes[] = {3, 4, 5, 9};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        expect(t, &(struct fake){.nodes = sizes[i], .ailments = {{AILMENT_SLOW, "n3", 1800, 0, 2}}},
               STATUS_FAIL,
               "fail net.slowdown n3: job 1 slowed 2.00-fold at 30 min 0 s into the soak");
}

static void the_node_between_two_slow_ones_is_cleared(struct tap *t)
{
    expect(t,
           &(struct fake){
               .jobs = 1,
               .ailments = {{AILMENT_SLOW, "n2", 1800, 0, 2}, {AILMENT_SLOW, "n4", 1800, 0, 2}}},
           STATUS_FAIL,
           "fail net.slowdown n[2,4]: job 1 slowed 2.00-fold at 30 min 0 s into the soak");
}

static void a_second_slowdown_of_a_slow_job_is_found(struct tap *t)
{
    struct fake fake = {
        .ailments = {{AILMENT_SLOW, "n1", 600, 0, 2}, {AILMENT_SLOW, "n5", 2400, 0, 4}}};
    const char *findings = fake_soak(t, &fake);
    CHECK_CONTAINS(t, findings, "n1: job 1 slowed 2.00-fold at 10 min");
    CHECK_CONTAINS(t, findings, "n5: job 1 slowed 2.00-fold at 40 min");
    run_release(&fake.run);
}

static void a_slowdown_is_told_at_the_pace_that_it_keeps(struct tap *t)
{
    struct fake fake = {
        .ailments = {{AILMENT_SLOW, "n3", 1800, 1860, 2}, {AILMENT_SLOW, "n3", 1860, 0, 4}}};
    CHECK_STRING(t, fake_soak(t, &fake),
                 "fail net.slowdown n3: job 1 slowed 4.00-fold at 30 min 0 s into the soak");
    CHECK_INT(t, fake.run.soak.slow_spells.count, 1);
    run_release(&fake.run);
}

static void a_slowdown_that_ends_is_still_told(struct tap *t)
{
    struct fake fake = {.ailments = {{AILMENT_SLOW, "n3", 1200, 2400, 2}}};
    CHECK_CONTAINS(t, fake_soak(t, &fake), "fail net.slowdown n3:");
    REQUIRE(t, fake.run.soak.slow_spells.count == 1);
    CHECK_NEAR(t, fake.run.soak.slow_spells.at->until_s, 2430, 30);
    run_release(&fake.run);
}

static void a_slow_fabric_blames_no_node(struct tap *t)
{
    struct fake fake = {.ailments = {{AILMENT_SLOW, NULL, 1800, 0, 2}}};
    CHECK_CONTAINS(t, fake_soak(t, &fake), "warn net.slowdown");
    REQUIRE(t, fake.run.findings.count == 1);
    CHECK_INT(t, fake.run.findings.at->nodes.count, 0);
    run_release(&fake.run);
}

static void a_slowdown_in_the_first_windows_is_found(struct tap *t)
{
    /* After the pairs, after the jobs alone, and after one and two windows. */
    for (size_t rounds = 2; rounds <= 6; rounds++)
        for (int64_t jobs = 1; jobs <= 2; jobs++)
            expect_one(t,
                       &(struct fake){.nodes = 4,
                                      .jobs = jobs,
                                      .crowd = 0.5,
                                      .sound_rounds = rounds,
                                      .ailments = {{AILMENT_SLOW, "n3", 0, 0, 8}}},
                       "fail net.slowdown n3:");
    for (size_t nodes = 2; nodes <= 4; nodes += 2)
        expect_one(t, &(struct fake){.nodes = nodes, .ailments = {{AILMENT_SLOW, NULL, 30, 0, 8}}},
                   "warn net.slowdown");
}

static void jobs_that_slow_each_other_are_no_finding(struct tap *t)
{
    for (uint64_t seed = 1; seed <= 20; seed++)
        expect(t,
               &(struct fake){
                   .nodes = 2 + seed % 8, .jobs = 3, .crowd = 2, .noise = 0.2, .random = {seed}},
               STATUS_PASS, "");
}

static void a_slow_link_is_named(struct tap *t)
{
    static const char *const peers[] = {"n3", "n5"};
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        for (int from_s = 30; from_s < 3600; from_s += 1800)
            expect_one(t,
                       &(struct fake){.nodes = 6,
                                      .link = {"n1", peers[i]},
                                      .ailments = {{AILMENT_SLOW, NULL, from_s, 0, 9}}},
                       pool_printf(&t->pool, "fail net.slowdown n[1,%c]:", peers[i][1]));
}

static void two_slow_nodes_of_four_are_named(struct tap *t)
{
    expect_one(t,
               &(struct fake){.nodes = 4,
                              .ailments = {{AILMENT_SLOW, "n1", 1800, 0, 2},
                                           {AILMENT_SLOW, "n3", 1800, 0, 2}}},
               "fail net.slowdown n[1,3]:");
}

static void short_windows_prove_nothing(struct tap *t)
{
    struct fake fake = {
        .nodes = 2, .duration_s = 2, .creep = 0.5, .ailments = {{AILMENT_SLOW, NULL, 1, 0, 2}}};
    CHECK_STRING(t, fake_soak(t, &fake), "");
    CHECK_CONTAINS(t, mock_answer(t, &fake.run, "net.slowdown"), "not_checked");
    run_release(&fake.run);
}

static void a_step_that_is_too_large_is_told(struct tap *t)
{
    struct fake fakes[] = {
        {.room_bytes = MIB / 2}, {.bytes = 16 * GIB}, {.bytes = 4096 * GIB, .host_traffic = true}};
    static const char *const reasons[] = {"fitted", "would take", "do not fit the memory"};
    for (size_t i = 0; i < COUNT_OF(fakes); i++) {
        const struct run *run = &fakes[i].run;
        CHECK_STRING(t, fake_soak(t, &fakes[i]), "");
        CHECK_INT(t, run->status, STATUS_INCOMPLETE);
        CHECK_CONTAINS(t, run->gaps.count ? run->gaps.at->reason : "", reasons[i]);
        run_release(&fakes[i].run);
    }
}

static void a_cut_link_is_named_once(struct tap *t)
{
    for (size_t nodes = 4; nodes <= 6; nodes += 2)
        expect_one(t,
                   &(struct fake){.nodes = nodes,
                                  .link = {"n2", "n4"},
                                  .ailments = {{AILMENT_HANG, NULL, 600, 0, 0}}},
                   "fail net.unreachable n[2,4]:");
    expect_one(t, &(struct fake){.jobs = 1, .ailments = {{AILMENT_HANG, NULL, 600, 0, 0}}},
               "node.job-failed");
}

static void a_slowdown_in_the_last_window_is_followed_up(struct tap *t)
{
    for (int from_s = 3540; from_s < 3600; from_s += 30)
        for (int traffic = 0; traffic <= 1; traffic++)
            expect_one(t,
                       &(struct fake){.host_traffic = traffic,
                                      .ailments = {{AILMENT_SLOW, "n3", from_s, 0, 8}}},
                       "fail net.slowdown n3:");
    expect_one(t, &(struct fake){.ailments = {{AILMENT_SLOW, NULL, 3540, 0, 8}}},
               "warn net.slowdown");
}

static void a_slow_decline_is_a_warning(struct tap *t)
{
    struct fake fake = {.creep = 0.2};
    CHECK_CONTAINS(t, fake_soak(t, &fake), "warn perf.decline");
    CHECK_INT(t, fake.run.status, STATUS_WARN);
    run_release(&fake.run);
    expect(t, &(struct fake){.creep = 0.1}, STATUS_PASS, "");
}

static void a_corrupting_node_is_named_and_left_out(struct tap *t)
{
    struct fake fake = {.ailments = {{AILMENT_CORRUPT, "n6", 600, 0, 0}}};
    CHECK_STRING(
        t, fake_soak(t, &fake),
        "fail data.corrupt n6: wrong data with every partner, from 10 min 0 s into the soak");
    CHECK(t, fake.run.soak.jobs.at[1].changed && fake.run.soak.seconds >= 3600);
    run_release(&fake.run);
}

static void wrong_data_that_comes_once_still_fails(struct tap *t)
{
    struct fake fake = {.ailments = {{AILMENT_CORRUPT, "n6", 600, 660, 0}}};
    CHECK_CONTAINS(t, fake_soak(t, &fake), "from 10 min 0 s into the soak; the source is unknown");
    CHECK_INT(t, fake.run.status, STATUS_FAIL);
    run_release(&fake.run);
}

static void the_rest_go_on_after_a_crash_or_a_hang(struct tap *t)
{
    for (enum ailment_kind kind = AILMENT_HANG; kind <= AILMENT_CRASH; kind++) {
        struct fake fake = {.nodes = 4, .ailments = {{kind, "n2", 600, 0, 0}}};
        CHECK_CONTAINS(t, fake_soak(t, &fake), "fail node.unresponsive n2:");
        CHECK_INT(t, fake.run.findings.count, 1);
        CHECK(t, fake.run.soak.seconds >= 3600);
        /* n4 has lost its partner, and joins the other job. */
        CHECK(t, fake.run.soak.jobs.at[0].changed);
        run_release(&fake.run);
    }
}

static void jobs_that_keep_failing_are_given_up(struct tap *t)
{
    struct fake fake = {.ailments = {{AILMENT_HANG, NULL, 600, 0, 0}}};
    CHECK_CONTAINS(t, fake_soak(t, &fake), "node.job-failed");
    CHECK(t, fake.run.soak.seconds < 1200 && fake.run.status != STATUS_PASS);
    run_release(&fake.run);
}

static void heat_and_counters_have_their_times(struct tap *t)
{
    struct fake fake = {
        .ailments = {{AILMENT_HOT, "n2", 1200, 0, 0}, {AILMENT_ERRORS, "n5", 2400, 2520, 0}}};
    const char *findings = fake_soak(t, &fake);
    const struct soak *soak = &fake.run.soak;
    CHECK_CONTAINS(t, findings, "fail gpu.throttled-soak n2:");
    CHECK_CONTAINS(t, findings, "hardware thermal slowdown, from 20 min 0 s into the soak");
    CHECK_CONTAINS(t, findings, "rdma.link-flap n5:");
    REQUIRE(t, soak->counters.count == 1 && soak->intervals.count == 60);
    /* Both of the node's workers saw each of the two. */
    CHECK_INT(t, soak->counters.at->rise, 2);
    CHECK_NEAR(t, soak->counters.at->first_s, 2400, 1);
    CHECK_INT(t, soak->intervals.at[19].throttled_gpus, 0);
    CHECK_INT(t, soak->intervals.at[20].throttled_gpus, 2);
    CHECK_INT(t, soak->intervals.at[20].temperature_c, 91);
    CHECK_INT(t, soak->intervals.at[40].errors, 1);
    run_release(&fake.run);
}

static void the_drill_is_no_fault_of_its_node(struct tap *t)
{
    for (size_t nodes = 3; nodes <= 6; nodes++) {
        struct fake fake = {.nodes = nodes, .drill = true};
        CHECK_STRING(t, fake_soak(t, &fake), "");
        CHECK_INT(t, fake.run.status, STATUS_PASS);
        CHECK_STRING(t, mock_answer(t, &fake.run, "node.drill"), "pass");
        CHECK_NEAR(t, fake.run.soak.drill.killed_s, 1801, 1);
        CHECK_NEAR(t, fake.run.soak.drill.detected_after_s, 0.25, 0.001);
        CHECK(t, !fake.run.soak.jobs.at[0].changed && !fake.run.soak.jobs.at[1].changed);
        run_release(&fake.run);
    }
    expect(t, &(struct fake){.nodes = 2, .drill = true}, STATUS_INCOMPLETE, "");
}

static void a_node_that_does_not_rejoin_fails_the_drill(struct tap *t)
{
    struct fake fake = {.drill = true, .never_back = true};
    CHECK_CONTAINS(t, fake_soak(t, &fake),
                   "node.drill n8: the drill failed: the node did not rejoin");
    run_release(&fake.run);
}

/* Host traffic is one more job in the crowd, which is no slowdown. */
static void host_traffic_has_its_cost_measured(struct tap *t)
{
    struct fake fake = {.host_traffic = true, .crowd = 1};
    CHECK_STRING(t, fake_soak(t, &fake), "");
    CHECK_NEAR(t, fake.run.soak.jobs.at->together.median_us, 2 * FAKE_STEP_US, 200);
    CHECK_NEAR(t, fake.run.soak.jobs.at->with_traffic.median_us, 3 * FAKE_STEP_US, 300);
    CHECK_NEAR(t, fake.run.soak.host_traffic_gbs, (double)MIB / 0.03 / 1e9, 1e-4);
    run_release(&fake.run);
}

/* 100 times the windows, with something to record in each. */
static void memory_and_report_do_not_grow_with_time(struct tap *t)
{
    double heap_bytes[2];
    double report_bytes[2];
    for (size_t i = 0; i < 2; i++) {
        struct fake fake = {
            .nodes = 4,
            .duration_s = i ? 360000 : 3600,
            .host_traffic = true,
            .ailments = {{AILMENT_ERRORS, NULL, 0, 0, 0}, {AILMENT_CORRUPT, NULL, 0, 0, 0}}};
        struct text report = {0};
        fake_soak(t, &fake);
        document_write(&fake.run, &report);
        CHECK(t, fake.run.soak.seconds >= fake.duration_s && fake.heap_bytes > 0);
        heap_bytes[i] = (double)fake.heap_bytes;
        report_bytes[i] = (double)report.length;
        text_release(&report);
        run_release(&fake.run);
    }
    CHECK_NEAR(t, heap_bytes[1], heap_bytes[0], 96.0 * KIB);
    CHECK_NEAR(t, report_bytes[1], report_bytes[0], 8.0 * KIB);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_sound_soak_passes_with_its_figures),
        TEST(few_nodes_are_shared_by_all_jobs),
        TEST(one_node_is_no_pass),
        TEST(noise_is_no_finding),
        TEST(a_brief_hiccup_is_no_finding),
        TEST(a_slowdown_names_the_node_and_the_time),
        TEST(the_node_between_two_slow_ones_is_cleared),
        TEST(a_second_slowdown_of_a_slow_job_is_found),
        TEST(a_slowdown_is_told_at_the_pace_that_it_keeps),
        TEST(a_slowdown_that_ends_is_still_told),
        TEST(a_slow_fabric_blames_no_node),
        TEST(a_slowdown_in_the_first_windows_is_found),
        TEST(jobs_that_slow_each_other_are_no_finding),
        TEST(a_slow_link_is_named),
        TEST(two_slow_nodes_of_four_are_named),
        TEST(short_windows_prove_nothing),
        TEST(a_step_that_is_too_large_is_told),
        TEST(a_cut_link_is_named_once),
        TEST(a_slowdown_in_the_last_window_is_followed_up),
        TEST(a_slow_decline_is_a_warning),
        TEST(a_corrupting_node_is_named_and_left_out),
        TEST(wrong_data_that_comes_once_still_fails),
        TEST(the_rest_go_on_after_a_crash_or_a_hang),
        TEST(jobs_that_keep_failing_are_given_up),
        TEST(heat_and_counters_have_their_times),
        TEST(the_drill_is_no_fault_of_its_node),
        TEST(a_node_that_does_not_rejoin_fails_the_drill),
        TEST(host_traffic_has_its_cost_measured),
        TEST(memory_and_report_do_not_grow_with_time),
    };
    return tap_run(tests, COUNT_OF(tests));
}
