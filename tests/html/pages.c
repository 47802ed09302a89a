/* What the heatmap, the drawings, the HTML report and the CSV say. */
#include "../report/render.h"

#include "judge/judge.h"
#include "report/outputs.h"
#include "report/past.h"
#include "report/svg/parts.h"
#include "util/str.h"

#include <string.h>

static double n2_to_n5_is_slow(size_t a, size_t b)
{
    return a * b == 10 && a + b == 7 ? 10 : 40;
}

static void mock_network(struct run *run, size_t nodes, size_t rounds, mock_speed *speed)
{
    mock_cluster(run, nodes, 2);
    mock_rounds(run, rounds, speed);
    mock_retests(run, speed);
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void the_heatmap_points_at_a_slow_node_or_path(struct tap *t)
{
    struct run run;
    mock_network(&run, 6, 5, mock_n3_is_slow);
    CHECK_CONTAINS(t, render(t, &run).text[SUMMARY],
                   "  network       n1      n2      n3      n4      n5      n6\n"
                   "  sendrecv      ======= ======= ******* ======= ======= =======\n"
                   "  * slow  = normal\n");
    run_release(&run);
    mock_network(&run, 6, 5, n2_to_n5_is_slow);
    CHECK_CONTAINS(t, render(t, &run).text[SUMMARY],
                   "  ======= +++++++ ======= ======= +++++++ =======\n  + bad path  = normal\n");
    run_release(&run);
    mock_network(&run, 2, 1, mock_n3_is_slow);
    CHECK(t, !strstr(render(t, &run).text[SUMMARY], "normal"));
    run_release(&run);
}

static void the_heatmap_never_costs_the_screen(struct tap *t)
{
    static const size_t sizes[] = {7, 33, 64, 65, 130};
    size_t maps = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct run run;
        mock_network(&run, sizes[i], 3, mock_n3_is_slow);
        mock_sweeps(&run);
        for (size_t n = 0; n < i * 2; n++)
            mock_node(&run, n + 4)->kernel = pool_printf(&run.pool, "%zu", n);
        const char *summary = render(t, &run).text[SUMMARY];
        const struct strings lines = strings_split(&t->pool, summary, "\n");
        for (size_t k = 0; k < lines.count; k++)
            CHECK(t, strlen(lines.at[k]) <= 80);
        CHECK(t, count_of(summary, "\n") <= 24);
        CHECK_CONTAINS(t, summary, "FAIL  net.slow-node");
        maps += count_of(summary, "* slow");
        run_release(&run);
    }
    CHECK(t, maps >= 3);
}

static void a_crowded_summary_fits_the_screen(struct tap *t)
{
    struct run run;
    mock_network(&run, 8, 3, mock_n3_is_slow);
    mock_sweeps(&run);
    run.simulated = run.anonymized = true;
    run.finished = false;
    for (size_t i = 1; i <= 8; i++) {
        mock_node(&run, i)->ports.at[i % 2].state = i < 6 ? PORT_DOWN : PORT_ACTIVE;
        mock_node(&run, i)->kernel = pool_printf(&run.pool, "%zu", i / 3);
        struct gap *gap = schema_push(&run.pool, &gap_schema, &run.gaps);
        *gap = (struct gap){.reason = pool_printf(&run.pool, "%0100zu", i), .incomplete = true};
    }
    LIST_EACH (struct measurement, measurement, &run.measurements)
        measurement->shared = true;
    const char *summary = render(t, &run).text[SUMMARY];
    CHECK_STRING(t, count_of(summary, "\n") > 24 ? summary : "", "");
    CHECK_CONTAINS(t, summary, "all-reduce, cluster");
    run_release(&run);
}

static void a_pass_says_what_it_rests_on(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 1);
    run.policy.level = LEVEL_INVENTORY;
    mock_node(&run, 2)->kernel = "old";
    struct mute *mute = schema_push(&run.pool, &mute_schema, &run.policy.site.mutes);
    mute->check = "odd.kernel";
    mute->until = "2999-12-31";
    const char *html = render(t, &run).text[HTML];
    CHECK_CONTAINS(t, html, "<h1>All 3 nodes passed the inventory, with no load<");
    CHECK_CONTAINS(t, html, "1 fault muted by the site");
    run_release(&run);
}

static void untested_pairs_get_no_cell(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 4, 1);
    mock_pair(&run, 1, 2, 40, false);
    mock_pair(&run, 3, 4, 40, false);
    const char *html = render(t, &run).text[HTML];
    CHECK_CONTAINS(t, html, "2 of 6 pairs tested. The hatched ones were not");
    CHECK_CONTAINS(t, html, "<title>n1 and n2: 40.0 GB/s");
    CHECK(t, !strstr(html, "<title>n1 and n3"));
    run_release(&run);
}

static void a_fault_is_marked_at_its_device(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 4, 2);
    mock_node(&run, 2)->ports.at[1].state = PORT_DOWN;
    const char *svg = render(t, &run).text[SVG];
    const char *mark = strstr(svg, "<rect class='nic hit-");
    CHECK_INT(t, count_of(svg, "<rect class='nic hit-") + count_of(svg, "<rect class='gpu hit-"),
              1);
    CHECK(t, mark && str_starts_with(strchr(strstr(mark, "<text"), '>'), ">mlx5_1:1<"));
    run_release(&run);

    const struct part port = {PART_NIC, "mlx5_1:1", "", "0000:11:00.0", .aliases = {"mlx5_1"}};
    CHECK(t, part_is_named(&port, "GPU2 mlx5_1:1, GPU3") && part_is_named(&port, "mlx5_1"));
    CHECK(t, part_is_named(&port, "0000:11:00.0") && device_names("GPU[0-3,7]", "GPU2"));
    CHECK(t, !part_is_named(&port, "mlx5_10:1") && !part_is_named(&port, "mlx5_1:2"));
    CHECK(t, !device_names("GPU12", "GPU1"));
}

static void a_node_that_is_slow_over_tcp_is_marked_at_its_interface(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 6, 1);
    LIST_EACH (struct node, node, &run.nodes)
        mock_remove_port(node, 0);
    mock_rounds(&run, 5, mock_n3_is_slow);
    mock_retests(&run, mock_n3_is_slow);
    LIST_EACH (struct measurement, measurement, &run.measurements)
        measurement->ports.count = 0;
    const struct rendering all = render(t, &run);
    const char *mark = strstr(all.text[SVG], "<rect class='nic hit-");
    CHECK(t, mark && str_starts_with(strchr(strstr(mark, "<text"), '>'), ">eth0<"));
    CHECK_INT(t, count_of(all.text[SVG], "<rect class='gpu hit-"), 0);
    CHECK_CONTAINS(t, all.text[RUNBOOK], "Parts         n3 eth0: 25 Gb/s, MTU 1500\n");
    CHECK_CONTAINS(t, all.text[RUNBOOK], "ethtool -i");
    run_release(&run);
}

static void a_fault_of_a_whole_node_hides_no_other(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 4, 4);
    mock_node(&run, 2)->ports.at[1].state = PORT_DOWN;
    CHECK_INT(t, judge_run(&run, NULL), 0);
    struct finding *all = schema_push(&run.pool, &finding_schema, &run.findings);
    REQUIRE(t, all);
    all->severity = SEVERITY_FAIL;
    all->summary = "it hangs";
    all->device = "GPU0 mlx5_0:1, GPU1 mlx5_1:1, GPU2 mlx5_2:1, GPU3 mlx5_3:1";
    strings_add(&run.pool, &all->nodes, "n4");
    const char *svg = render_one(t, &run, svg_write);
    CHECK_INT(t, count_of(svg, "<rect class='nic hit-") + count_of(svg, "<rect class='gpu hit-"),
              1);
    CHECK_CONTAINS(t, svg, ">n4: it hangs<");
    run_release(&run);
}

static void a_low_pass_and_a_shared_gpu_are_explained(struct tap *t)
{
    struct run run;
    mock_network(&run, 4, 3, n2_to_n5_is_slow);
    mock_sweeps(&run);
    CHECK(t, !strstr(render(t, &run).text[HTML], "is low, but"));
    struct expectation *low = schema_push(&run.pool, &expectation_schema, &run.expectations);
    REQUIRE(t, low);
    low->stage = "cluster";
    low->collective = "all_reduce";
    low->expected_gbs = 600;
    low->warn_gbs = 120;
    low->grade = GRADE_PASS;
    CHECK_CONTAINS(t, render_one(t, &run, html_write),
                   "all-reduce, cluster is low, but warns only below 120 GB/s");
    LIST_EACH (struct measurement, measurement, &run.measurements)
        measurement->shared = true;
    const struct rendering all = render(t, &run);
    CHECK_CONTAINS(t, all.text[HTML], "Nothing is expected of ranks that share a GPU.");
    CHECK(t, !strstr(all.text[RUNBOOK], "fail <") && !strstr(all.text[RUNBOOK], "best partner"));
    run_release(&run);
}

static void rings_are_drawn_once_for_each_order(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 1, 4);
    struct logged_job *job = schema_push(&run.pool, &logged_job_schema, &run.jobs);
    REQUIRE(t, job);
    job->ranks = 4;
    job->rings = strings_split(&run.pool, "0 1 2 3|0 3 2|0 1 2 3", "|");
    const char *svg = render(t, &run).text[SVG];
    CHECK_CONTAINS(t, svg, ">channels 0,2<");
    CHECK_INT(t, count_of(svg, ">back to 0<"), 1);
    CHECK_INT(t, count_of(svg, ">and on<"), 1);
    run_release(&run);
}

static void a_history_keeps_90_runs_and_charts_them(struct tap *t)
{
    struct run last;
    struct run run;
    mock_network(&last, 4, 3, mock_n3_is_slow);
    CHECK_INT(t, judge_run(&last, NULL), 0);
    for (size_t i = 0; i < 90; i++)
        schema_push(&last.pool, &past_run_schema, &last.history.past);
    mock_network(&run, 4, 3, n2_to_n5_is_slow);
    past_carry(&run, &last);
    run_release(&last);
    run.history.path = "/history";
    CHECK_INT(t, run.history.past.count, 90);
    const char *html = render(t, &run).text[HTML];
    CHECK_CONTAINS(t, html, "91 runs, oldest first");
    CHECK_CONTAINS(t, html, "FAIL; nodes: 4, failures: 1");
    CHECK_CONTAINS(t, html, "UTC: 30.0 GB/s</title>");
    run_release(&run);
}

static void a_soak_a_search_and_a_profile_have_their_sections(struct tap *t)
{
    struct run run;
    struct pool *pool = &run.pool;
    mock_cluster(&run, 2, 1);
    struct tuning_search *search = schema_push(pool, &tuning_search_schema, &run.tuning.searches);
    REQUIRE(t, search);
    struct tuning_trial *trial = schema_push(pool, &tuning_trial_schema, &search->trials);
    struct profile_call *call = schema_push(pool, &profile_call_schema, &run.profile.mix);
    REQUIRE(t, trial && call && schema_push(pool, &soak_job_schema, &run.soak.jobs));
    strings_add(pool, &trial->changes, "NCCL_ALGO=<Tree>");
    trial->outcome = TRIAL_KEPT;
    trial->gain_percent = 12.5;
    run.profile.source = PROFILE_GPU_TIME;
    call->time_percent = 75;
    for (int i = 0; i < 2; i++) {
        struct soak_interval *interval =
            schema_push(pool, &soak_interval_schema, &run.soak.intervals);
        REQUIRE(t, interval);
        interval->from_s = 30 * i;
        interval->temperature_c = 60 + 20 * i;
    }
    const char *html = render_one(t, &run, html_write);
    CHECK_CONTAINS(t, html, "NCCL_ALGO=&lt;Tree&gt;");
    CHECK_CONTAINS(t, html, "+12.5%");
    CHECK_CONTAINS(t, html, "</span> 75%");
    CHECK_CONTAINS(t, html, "hottest GPU, 30 s: 80.0 °C");
    run_release(&run);
}

static void the_csv_has_each_measurement(struct tap *t)
{
    struct run run;
    struct text csv = {0};
    mock_cluster(&run, 4, 1);
    struct measurement *m =
        mock_measure(&run, STAGE_CLUSTER, COLLECTIVE_SENDRECV, "n1 n2 n4", 1000000, 12.5);
    *m = (struct measurement){
        m->stage,          m->collective,        ENGINE_TCP,           .round = 10,
        .nodes = m->nodes, .rail = UNKNOWN,      .peer_rail = UNKNOWN, .ranks = 3,
        .bytes = m->bytes, .spread_percent = -1, .time_us = 80,        .algbw_gbs = 1.0 / 3,
        .busbw_gbs = 12.5};
    run.simulated = true;
    csv_write(&run, &csv);
    CHECK_CONTAINS(t, text_finish(&csv, &t->pool),
                   ",shared,simulated\ncluster,sendrecv,tcp,10,0,0,\"n[1-2,4]\",3,,,,,3,1000000,80,"
                   "0.333333,12.5,,0,,,0,1\n");
    run_release(&run);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(the_heatmap_points_at_a_slow_node_or_path),
        TEST(the_heatmap_never_costs_the_screen),
        TEST(a_crowded_summary_fits_the_screen),
        TEST(a_pass_says_what_it_rests_on),
        TEST(untested_pairs_get_no_cell),
        TEST(a_fault_is_marked_at_its_device),
        TEST(a_node_that_is_slow_over_tcp_is_marked_at_its_interface),
        TEST(a_fault_of_a_whole_node_hides_no_other),
        TEST(a_low_pass_and_a_shared_gpu_are_explained),
        TEST(rings_are_drawn_once_for_each_order),
        TEST(a_history_keeps_90_runs_and_charts_them),
        TEST(a_soak_a_search_and_a_profile_have_their_sections),
        TEST(the_csv_has_each_measurement),
    };
    return tap_run(tests, COUNT_OF(tests));
}
