/* The parts of a soak by themselves: quantiles, the tempo, times, and stored runs. */
#include "fake.h"

#include "plan/soak/histogram.h"
#include "plan/soak/tempo.h"
#include "report/report.h"

#include <math.h>

static void quantiles_are_right_to_one_percent(struct tap *t)
{
    struct histogram histogram = {0};
    CHECK(t, isnan(histogram_times(&histogram).median_us));
    for (int step = 1; step <= 1000; step++) {
        struct step_bin bin = {(int64_t)step_bin_of(step / 1e3), 1};
        histogram_add(&histogram, &(struct stint){.worst_s = step / 1e3, .bins = {&bin, 1, 1}});
    }
    const struct step_times times = histogram_times(&histogram);
    CHECK_INT(t, times.steps, 1000);
    CHECK_NEAR(t, times.median_us, 500e3, 5e3);
    CHECK_NEAR(t, times.p99_us, 990e3, 9.9e3);
    CHECK_NEAR(t, times.worst_us, 1e6, 0.1);
    CHECK_INT(t, step_bin_of(0), 0);
    CHECK_INT(t, step_bin_of(1e9), STEP_BINS - 1);
}

/* A letter for each window: steady, Slowed, still slow, Recovered. */
static const char *follow(struct tap *t, const double *medians_us)
{
    struct tempo tempo = {0};
    const char *letters = "";
    for (size_t i = 0; medians_us[i] > 0; i++)
        letters = pool_printf(&t->pool, "%s%c", letters,
                              ".SsR"[tempo_take(&tempo, (double)i, medians_us[i])]);
    return letters;
}

static void a_change_of_pace_takes_two_windows_beyond_the_noise(struct tap *t)
{
    CHECK_STRING(t, follow(t, (double[]){10, 10, 10, 13, 13, 13, 10, 10, 0}), "....Ss.R");
    CHECK_STRING(t, follow(t, (double[]){10, 10, 10, 12, 12, 12, 0}), "......");
    CHECK_STRING(t, follow(t, (double[]){10, 10, 10, 50, 10, 50, 10, 0}), ".......");
    CHECK_STRING(t, follow(t, (double[]){8, 10, 12, 15, 15, 0}), ".....");
}

static void the_window_in_which_a_slowdown_began_does_not_set_its_pace(struct tap *t)
{
    CHECK_STRING(t, follow(t, (double[]){10, 10, 10, 20, 40, 40, 40, 40, 0}), "....Ssss");
    CHECK_STRING(t, follow(t, (double[]){10, 10, 10, 20, 20, 40, 40, 40, 0}), "....SsSs");
    /* A spike in the second window does not hide a later, lasting rise. */
    CHECK_STRING(t, follow(t, (double[]){10, 10, 10, 20, 90, 20, 40, 40, 0}), "....SssS");
}

static void a_moment_has_its_date_after_the_first_day(struct tap *t)
{
    const struct soak soak = {.began_unix = 86400 + 3600};
    CHECK_STRING(t, soak_moment(&t->pool, &soak, 42), "01:00:42 UTC, 42.0 s into the soak");
    CHECK_CONTAINS(t, soak_moment(&t->pool, &soak, 86400), "1970-01-03 01:00:00 UTC");
    CHECK_STRING(t, soak_moment(&t->pool, &soak, NAN), "an unknown time");
}

static void no_soak_check_applies_to_an_audit(struct tap *t)
{
    static const char *const ids[] = {"net.slowdown", "perf.decline", "gpu.throttled-soak",
                                      "node.drill"};
    struct run run;
    mock_cluster(&run, 4, 2);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        CHECK_STRING(t, mock_answer(t, &run, ids[i]), "not_applicable");
    run_release(&run);
}

static void each_part_of_the_drill_can_fail(struct tap *t)
{
    struct fake fake = {.drill = true};
    struct soak_drill *drill = &fake.run.soak.drill;
    fake_soak(t, &fake);
    drill->went_on = false;
    CHECK_CONTAINS(t, mock_answer(t, &fake.run, "node.drill"), "did not go on without it");
    drill->detected_after_s = NAN;
    CHECK_CONTAINS(t, mock_answer(t, &fake.run, "node.drill"), "was not detected");
    drill->finished = false;
    CHECK_CONTAINS(t, mock_answer(t, &fake.run, "node.drill"), "not_checked");
    run_release(&fake.run);
}

static void what_was_not_seen_is_not_passed(struct tap *t)
{
    struct fake fake = {0};
    fake_soak(t, &fake);
    fake.run.soak.intervals.count = 4;
    fake.run.soak.gpus.at->readings = UNKNOWN;
    CHECK_STRING(t, mock_answer(t, &fake.run, "net.slowdown"),
                 "not_checked: the soak had too few windows");
    CHECK_CONTAINS(t, mock_answer(t, &fake.run, "perf.decline"), "not_checked");
    CHECK_CONTAINS(t, mock_answer(t, &fake.run, "gpu.throttled-soak"), "not_checked");
    run_release(&fake.run);
}

static void a_spell_of_no_job_is_passed_over(struct tap *t)
{
    struct fake fake = {.ailments = {{AILMENT_SLOW, "n3", 1200, 2400, 2}}};
    fake_soak(t, &fake);
    REQUIRE(t, fake.run.soak.slow_spells.count == 1);
    fake.run.soak.slow_spells.at->job = 99;
    CHECK_STRING(t, mock_judge(t, &fake.run), "");
    run_release(&fake.run);
}

static void the_summary_compares_the_jobs(struct tap *t)
{
    struct fake fake = {.nodes = 12, .jobs = 6, .crowd = 0.2, .host_traffic = true, .drill = true};
    struct text out = {0};
    fake_soak(t, &fake);
    report_summary(&fake.run, "out", &out);
    const char *summary = text_finish(&out, &t->pool);
    CHECK_CONTAINS(t, summary, "vs alone  end vs start  host traffic");
    CHECK_CONTAINS(t, summary, "+100%           +0%          +10%");
    CHECK_CONTAINS(t, summary, "and 2 more in soak.txt");
    CHECK_CONTAINS(t, summary, "Drill passed: a worker of n12");
    run_release(&fake.run);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(quantiles_are_right_to_one_percent),
        TEST(a_change_of_pace_takes_two_windows_beyond_the_noise),
        TEST(the_window_in_which_a_slowdown_began_does_not_set_its_pace),
        TEST(a_moment_has_its_date_after_the_first_day),
        TEST(no_soak_check_applies_to_an_audit),
        TEST(each_part_of_the_drill_can_fail),
        TEST(what_was_not_seen_is_not_passed),
        TEST(a_spell_of_no_job_is_passed_over),
        TEST(the_summary_compares_the_jobs),
    };
    return tap_run(tests, COUNT_OF(tests));
}
