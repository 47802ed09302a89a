/* What is news from one run of a history to the next, and what a whole history shows. */
#include "night.h"

#include "cli/history/notify.h"
#include "judge/history/news.h"
#include "judge/history/trends.h"
#include "judge/history/visits.h"
#include "judge/judge.h"
#include "model/history.h"
#include "util/str.h"

#include <string.h>

#define PAIRS "--stages pairs "
#define INVENTORY "--level inventory "

struct night {
    const char *options;
    const char *news;
};

static void play(struct tap *t, const struct night *nights, size_t count)
{
    struct rig *rig = NULL;
    for (size_t i = 0; i < count; i++) {
        rig = night_after(t, rig, (int)i + 1, nights[i].options);
        CHECK_STRING(t,
                     pool_printf(&t->pool, "%zu: %s", i + 1, night_news(t, &rig->run.history.news)),
                     pool_printf(&t->pool, "%zu: %s", i + 1, nights[i].news));
    }
    rig_close(rig);
}

#define PLAY(t, ...)                                                                               \
    do {                                                                                           \
        static const struct night nights[] = {__VA_ARGS__};                                        \
        play((t), nights, COUNT_OF(nights));                                                       \
    } while (0)

static void a_fault_is_told_when_it_comes_and_when_it_goes(struct tap *t)
{
    PLAY(t, {PAIRS, ""}, {PAIRS, ""}, {PAIRS "--fault slow-node:n3:0.5", "new net.slow-node n3"},
         {PAIRS "--fault slow-node:n3:0.6", ""}, {PAIRS, "cleared net.slow-node n3"}, {PAIRS, ""});
}

static void a_loss_does_not_become_the_norm(struct tap *t)
{
    PLAY(t, {PAIRS, ""}, {PAIRS "--fault slow-node:all:0.85", "new drift.bandwidth n[1-8]"},
         {PAIRS "--fault slow-node:all:0.85", ""}, {INVENTORY, ""},
         {PAIRS "--fault slow-node:all:0.85", ""}, {PAIRS, "cleared drift.bandwidth n[1-8]"});
    PLAY(t, {INVENTORY, ""}, {INVENTORY "--fault mtu:all", "new drift.hardware n[1-8]"},
         {INVENTORY "--fault mtu:all", ""}, {INVENTORY, "cleared drift.hardware n[1-8]"});
}

static void each_node_is_compared_with_its_own_last_measurement(struct tap *t)
{
    PLAY(t, {PAIRS "--hosts n[1-4]", ""}, {PAIRS "--hosts n[5-8]", ""},
         {PAIRS "--hosts n[1-4] --fault slow-node:all:0.85", "new drift.bandwidth n[1-4]"});
}

static void what_was_not_tested_has_not_cleared(struct tap *t)
{
    PLAY(t, {PAIRS "--fault slow-node:n3:0.5", "new net.slow-node n3"},
         {PAIRS "--hosts n[4-8]", ""}, {INVENTORY, ""}, {PAIRS "--hosts n3", ""},
         {PAIRS "--fault slow-node:n3:0.5", ""}, {PAIRS, "cleared net.slow-node n3"});
}

static void a_port_clears_only_by_being_used(struct tap *t)
{
    PLAY(t, {PAIRS "--fault slow-rail:n3:mlx5_2:0.5", "new net.slow-node n3"},
         {PAIRS "--fault port-down:n3:mlx5_2", "new rdma.port-down n3; new drift.hardware n3"},
         {PAIRS, "cleared net.slow-node n3; cleared rdma.port-down n3; cleared drift.hardware n3"});
}

static void a_port_does_not_clear_by_vanishing(struct tap *t)
{
    struct rig *rig = night_after(t, NULL, 1, INVENTORY "--fault port-down:n3:mlx5_7");
    CHECK_STRING(t, night_news(t, &rig->run.history.news), "new rdma.port-down n3");
    struct rig *next = night_alone(t, 2, INVENTORY);
    struct node *n3 = &next->run.nodes.at[2];
    CHECK_STRING(t, n3->ports.at[--n3->ports.count].device, "mlx5_7");
    rig = night_follow(next, rig);
    CHECK_STRING(t, night_news(t, &rig->run.history.news),
                 "new odd.port-count n3; new drift.hardware n3");
    rig = night_after(t, rig, 3, INVENTORY);
    CHECK_CONTAINS(t, night_news(t, &rig->run.history.news), "cleared rdma.port-down n3");
    rig_close(rig);
}

static void a_pair_clears_only_by_meeting_again(struct tap *t)
{
    PLAY(t, {PAIRS "--all-pairs --fault slow-link:n2,n7:0.4", "new net.slow-link n[2,7]"},
         {PAIRS "--hosts n[1-6]", ""}, {PAIRS "--hosts n[3-8]", ""},
         {PAIRS "--all-pairs", "cleared net.slow-link n[2,7]"});
}

static void an_odd_node_does_not_clear_for_want_of_peers(struct tap *t)
{
    PLAY(t, {INVENTORY "--fault old-driver:n3", "new odd.driver n3"},
         {INVENTORY "--fault old-driver:n3 --hosts n3", ""},
         {INVENTORY, "new drift.software n3; cleared odd.driver n3"}, {INVENTORY, ""});
}

static void a_second_fault_of_one_check_is_news(struct tap *t)
{
#define ONE INVENTORY "--fault setting:all:NCCL_TIMEOUT=1 "
    PLAY(t, {ONE, "new env.name n[1-8]"},
         {ONE "--fault setting:all:NCCL_DEBUGG=INFO",
          "new env.name n[1-8]; new drift.setting n[1-8]"},
         {ONE, "new drift.setting n[1-8]; cleared env.name n[1-8]"},
         {INVENTORY, "new drift.setting n[1-8]; cleared env.name n[1-8]"});
}

static void a_marginal_fault_does_not_come_and_go(struct tap *t)
{
    struct rig *rig = NULL;
    size_t count = 0;
    for (int day = 1; day <= 10; day++) {
        rig = night_after(t, rig, day, PAIRS "--fault slow-node:n3:0.88");
        count += rig->run.history.news.count;
    }
    CHECK_INT(t, count, 1);
    rig_close(rig);
#define ALL PAIRS "--noise 0 --fault slow-node:all:"
    PLAY(t, {ALL "1", ""}, {ALL "0.88", "new drift.bandwidth n[1-8]"}, {ALL "0.92", ""},
         {ALL "0.96", "cleared drift.bandwidth n[1-8]"},
         {ALL "0.88", "new drift.bandwidth n[1-8]"});
}

static void a_second_slow_rail_does_not_clear_the_first(struct tap *t)
{
#define RAIL PAIRS "--fault slow-rail:n3:mlx5_2:0.5 "
    PLAY(t, {RAIL, "new net.slow-node n3"}, {RAIL "--fault slow-rail:n3:mlx5_5:0.5", ""},
         {RAIL, ""});
}

static void a_lesser_test_clears_nothing(struct tap *t)
{
    PLAY(t, {"--fault hang-together:n3,n5", "new net.failing-set n[3,5]; new incomplete "},
         {"--hosts n[1-4]", "cleared incomplete "}, {"", "cleared net.failing-set n[3,5]"});
    PLAY(t, {"--fault corrupt-large:n3", "new data.corrupt n3"}, {"--hosts n[3-4]", ""},
         {"--hosts n[3-5]", "cleared data.corrupt n3"});
    PLAY(t, {PAIRS "--fault slow-node:n3:0.5", "new net.slow-node n3"},
         {PAIRS "--max-bytes 4K", ""});
}

static void a_steep_creep_adds_up(struct tap *t)
{
    PLAY(t, {PAIRS "--noise 0", ""}, {PAIRS "--noise 0 --fault slow-node:all:0.93", ""},
         {PAIRS "--noise 0 --fault slow-node:all:0.86", "new drift.bandwidth n[1-8]"});
}

static void a_sweep_is_compared_with_one_over_more_nodes(struct tap *t)
{
#define LEAVES "--nodes 16 --leaf-nodes 4 --stages cluster "
    PLAY(t, {LEAVES, ""}, {LEAVES "--hosts n[2-16]", ""},
         {LEAVES "--hosts n[1-15] --fault slow-node:all:0.8", "new drift.cluster n[1-15]"},
         {LEAVES "--hosts n[1-4]", ""});
}

static void another_partner_across_the_spine_is_no_drift(struct tap *t)
{
#define SPINE "--nodes 16 --leaf-nodes 8 --spine-speed 0.8 --stages pairs "
    PLAY(t, {SPINE "--hosts n[1-8]", ""}, {SPINE "--hosts n[9-16]", ""},
         {SPINE "--hosts n1,n9", ""}, {SPINE "--hosts n[8-9]", ""});
}

static void a_node_that_may_be_alone_on_its_leaf_is_only_a_lead(struct tap *t)
{
    static const char *const cases[][2] = {{"--spine-speed 0.7", "warn net.slow-node n12"},
                                           {"--fault slow-node:n12:0.5", "fail net.slow-node n12"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = night_alone(
            t, 2,
            pool_printf(&t->pool, PAIRS "--nodes 16 --leaf-nodes 8 --hosts n[1-8,12] %s",
                        cases[i][0]));
        CHECK_CONTAINS(t, night_findings(t, rig, "net.slow-node"), cases[i][1]);
        rig_close(rig);
    }
}

static void one_omission_does_not_hide_another(struct tap *t)
{
    struct rig *rig = NULL;
    for (int day = 1; day <= 3; day++) {
        struct rig *next = night_alone(t, day, day == 3 ? PAIRS "--timeout 2" : PAIRS);
        node_add_unread(&next->run.pool, next->run.nodes.at, "gpus", "NVML failed");
        rig = night_follow(next, rig);
        CHECK_INT(t, strstr(night_news(t, &rig->run.history.news), "new incomplete") != NULL,
                  day != 2);
    }
    rig_close(rig);
}

static void a_small_cluster_keeps_its_loss_whoever_the_partners(struct tap *t)
{
    struct rig *rig = NULL;
    for (int day = 1; day <= 8; day++) {
        rig = night_after(
            t, rig, day,
            pool_printf(&t->pool,
                        PAIRS "--nodes 4 --level quick --engine tcp --fault slow-node:all:%s",
                        day > 1 ? "0.5" : "1"));
        CHECK_STRING(t, night_news(t, &rig->run.history.news),
                     day == 2 ? "new drift.bandwidth n[1-4]" : "");
    }
    rig_close(rig);
}

static void a_loss_with_another_partner_clears_nothing(struct tap *t)
{
#define HALF PAIRS "--engine tcp --fault slow-node:all:0.5 "
    PLAY(t, {PAIRS "--engine tcp --hosts n[1-2]", ""},
         {HALF "--hosts n[1-2]", "new drift.bandwidth n[1-2]"}, {HALF "--hosts n1,n3", ""});
}

static void a_warning_that_becomes_a_failure_is_news(struct tap *t)
{
    struct rig *rig = night_after(t, NULL, 1, PAIRS "--fault slow-node:n3:0.5");
    REQUIRE(t, rig->run.history.open.count == 1);
    rig->run.history.open.at->worst = SEVERITY_WARN;
    rig = night_after(t, rig, 2, PAIRS "--fault slow-node:n3:0.5");
    CHECK_STRING(t, night_news(t, &rig->run.history.news), "worse net.slow-node n3");
    CHECK_INT(t, history_count_runs(&rig->run, rig->run.findings.at, "n3"), 2);
    CHECK_STRING(t, rig->run.history.open.at->since, "2026-01-01T00:00:00Z");
    rig_close(rig);
}

static void a_mute_is_silent_and_its_end_is_news(struct tap *t)
{
    struct mute mute = {"net.*", "", "", "2026-01-02", "a cable is on order"};
    struct rig *rig = night_after(t, NULL, 1, PAIRS "--fault slow-node:n3:0.5");
    for (int day = 2; day <= 3; day++) {
        struct rig *next = night_alone(t, day, PAIRS "--fault slow-node:n3:0.5");
        next->run.policy.site.mutes = (struct mutes){&mute, 1, 1};
        rig = night_follow(next, rig);
        CHECK_STRING(t, night_news(t, &rig->run.history.news),
                     day == 2 ? "" : "new net.slow-node n3");
    }
    rig_close(rig);
}

static void an_incomplete_run_is_news_once(struct tap *t)
{
    PLAY(t, {"", ""}, {"--timeout 3", "new incomplete "}, {"--timeout 3", ""},
         {"", "cleared incomplete "});
}

static void a_stage_that_did_not_run_is_still_incomplete(struct tap *t)
{
    PLAY(t,
         {PAIRS "--fault hang:n3", "new node.unresponsive n3; new incomplete n3; new incomplete "},
         {INVENTORY, ""}, {"--stages gpu", ""},
         {PAIRS, "cleared node.unresponsive n3; cleared incomplete n3; cleared incomplete "});
    PLAY(t, {"--timeout 3", "new incomplete "}, {INVENTORY, ""}, {"--timeout 3", ""},
         {"", "cleared incomplete "});
}

static void a_node_left_out_of_a_stage_must_take_part_in_it(struct tap *t)
{
    struct rig *rig = night_alone(t, 1, PAIRS);
    const char *node = "n3";
    struct gap *gap = LIST_PUSH(&rig->run.pool, &rig->run.gaps);
    REQUIRE(t, gap);
    *gap = (struct gap){STAGE_PAIRS, {&node, 1, 1}, "no RDMA port is up and usable", true};
    rig = night_after(t, night_follow(rig, NULL), 2, INVENTORY);
    CHECK_STRING(t, night_news(t, &rig->run.history.news), "");
    rig = night_after(t, rig, 3, "--stages gpu,pairs --fault slow-gpu:n3:2:0.5");
    CHECK_STRING(t, night_news(t, &rig->run.history.news), "new gpu.slow n3");
    rig = night_after(t, rig, 4, PAIRS);
    CHECK_STRING(t, night_news(t, &rig->run.history.news), "cleared incomplete n3");
    rig_close(rig);
}

static void a_part_that_is_not_needed_has_not_been_read(struct tap *t)
{
    struct rig *rig = NULL;
    for (int day = 1; day <= 2; day++) {
        struct rig *next = night_alone(t, day, day == 1 ? INVENTORY : INVENTORY "--engine tcp");
        node_add_unread(&next->run.pool, next->run.nodes.at, "nccl", "no library");
        rig = night_follow(next, rig);
    }
    CHECK(t, !strstr(night_news(t, &rig->run.history.news), "cleared incomplete"));
    rig = night_after(t, rig, 3, INVENTORY);
    CHECK_CONTAINS(t, night_news(t, &rig->run.history.news), "cleared incomplete n1");
    rig_close(rig);
}

static void a_night_with_every_node_in_use_is_no_news(struct tap *t)
{
    struct rig *rig = night_alone(t, 1, PAIRS);
    LIST_EACH (struct node, node, &rig->run.nodes)
        node->gpus.at->health.processes = 1;
    CHECK_STRING(t, night_news(t, &night_follow(rig, NULL)->run.history.news), "");
    CHECK_INT(t, rig->run.status, STATUS_INCOMPLETE);
    rig_close(rig);
}

static void untold_news_is_told_again(struct tap *t)
{
    struct rig *last = night_after(t, NULL, 1, PAIRS "--fault slow-node:n3:0.5");
    struct rig *rig = night_alone(t, 2, PAIRS "--fault slow-node:n3:0.5");
    visits_carry(&rig->run, &last->run, false);
    CHECK_STRING(t, night_news(t, &night_follow(rig, NULL)->run.history.news),
                 "new net.slow-node n3");
    CHECK_INT(t, history_count_runs(&rig->run, rig->run.findings.at, "n3"), 2);
    rig_close(rig);
    rig = night_alone(t, 2, PAIRS);
    visits_carry(&rig->run, &last->run, false);
    CHECK_STRING(t, night_news(t, &night_follow(rig, NULL)->run.history.news),
                 "new net.slow-node n3; cleared net.slow-node n3");
    rig_close(rig);
    rig_close(last);
}

static void a_node_untested_for_too_long_is_reported(struct tap *t)
{
    static const struct {
        int day;
        const char *options;
        const char *findings;
    } nights[] = {
        {1, "", ""},
        {8, "--hosts n[1-6]", ""},
        {9, "--hosts n[1-6]", "warn node.stale n[7-8]"},
        {10, "--hosts n[1-6] --stale-after 30d", ""},
        {11, "--hosts n[1-7] --exclude n8", ""},
        {12, "--hosts n[1-6]", "warn node.stale n8"},
        {100, "--hosts n[1-7]", ""},
    };
    struct rig *rig = NULL;
    for (size_t i = 0; i < COUNT_OF(nights); i++) {
        rig = night_after(t, rig, nights[i].day,
                          pool_printf(&t->pool, INVENTORY "%s", nights[i].options));
        CHECK_STRING(t, night_findings(t, rig, "node."), nights[i].findings);
    }
    rig_close(rig);
}

static void an_inventory_is_no_test_of_a_node_that_had_more(struct tap *t)
{
    struct rig *rig = night_after(t, night_after(t, NULL, 1, PAIRS), 9, INVENTORY);
    CHECK_STRING(t, night_findings(t, rig, "node."), "warn node.stale n[1-8]");
    rig_close(rig);
}

static const char *diff(struct tap *t, const char *before, const char *now)
{
    struct rig *old = night_alone(t, 1, before);
    struct rig *rig = night_alone(t, 2, now);
    const struct news_list news = news_between(&t->pool, &old->run, &rig->run);
    const char *words = night_news(t, &news);
    rig_close(old);
    rig_close(rig);
    return words;
}

static void a_finding_is_new_only_where_the_old_run_looked(struct tap *t)
{
    CHECK_STRING(t, diff(t, PAIRS, PAIRS "--fault slow-node:n3:0.5"), "new net.slow-node n3");
    CHECK_STRING(t, diff(t, INVENTORY, PAIRS "--fault slow-node:n3:0.5"), "");
    CHECK_STRING(t, diff(t, PAIRS "--hosts n[4-8]", PAIRS "--fault slow-node:n3:0.5"), "");
    CHECK_STRING(t, diff(t, PAIRS "--fault slow-node:n3:0.5", PAIRS), "cleared net.slow-node n3");
}

/* Each night the nodes keep this share of the speed of the night before. */
static const char *declines_of(struct tap *t, const char *nodes, double share)
{
    struct trends trends = {0};
    struct rig *rig = NULL;
    double speed = 1;
    for (int day = 1; day <= 12; day++) {
        rig = night_after(t, rig, day,
                          pool_printf(&t->pool,
                                      PAIRS "--engine tcp --noise 1 --fault slow-node:%s:%.4f",
                                      nodes, speed));
        trends_add(&trends, "run", &rig->run);
        speed *= share;
    }
    rig_close(rig);
    const struct declines declines = trends_find_declines(&trends);
    struct strings names = {0};
    LIST_EACH (const struct decline, decline, &declines)
        strings_add(&t->pool, &names,
                    pool_string(&t->pool, *decline->series->subject.node
                                              ? decline->series->subject.node
                                              : "all"));
    pool_release(&trends.pool);
    return strings_join(&t->pool, &names, " ");
}

static void a_slow_decline_is_seen_and_noise_is_not(struct tap *t)
{
    CHECK_STRING(t, declines_of(t, "all", 1), "");
    CHECK_STRING(t, declines_of(t, "all", 0.98), "all");
    CHECK_STRING(t, declines_of(t, "n5", 0.97), "n5");
}

static void offences_are_counted_by_episode(struct tap *t)
{
    static const char *const nights[] = {"--fault old-driver:n3", "",
                                         "--fault old-driver:n3", "--hosts n[4-8]",
                                         "--fault old-driver:n3", "--fault mtu:all"};
    struct trends trends = {0};
    struct rig *rig = NULL;
    for (size_t i = 0; i < COUNT_OF(nights); i++) {
        rig = night_after(t, rig, (int)i + 1, pool_printf(&t->pool, INVENTORY "%s", nights[i]));
        trends_add(&trends, "run", &rig->run);
    }
    rig_close(rig);
    if (CHECK_INT(t, trends.offenders.count, 1)) {
        CHECK_STRING(t, trends.offenders.at->node, "n3");
        CHECK_INT(t, trends.offenders.at->episodes, 2);
        CHECK_INT(t, trends.offenders.at->runs, 3);
        CHECK(t, !trends.offenders.at->open);
    }
    pool_release(&trends.pool);
}

static void a_notifier_that_hangs_is_given_up(struct tap *t)
{
    struct text message = {0};
    struct error err;
    text_printf(&message, "%1000000s", "news");
    CHECK_INT(t, notify_send("sleep 60", &message, 0.05, &err), -1);
    CHECK_CONTAINS(t, err.text, "did not end within 0.05 s");
    CHECK_INT(t, notify_send("test $(wc -c) = 1000000", &message, 60, &err), 0);
    text_release(&message);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_fault_is_told_when_it_comes_and_when_it_goes),
        TEST(a_loss_does_not_become_the_norm),
        TEST(each_node_is_compared_with_its_own_last_measurement),
        TEST(what_was_not_tested_has_not_cleared),
        TEST(a_port_clears_only_by_being_used),
        TEST(a_port_does_not_clear_by_vanishing),
        TEST(a_pair_clears_only_by_meeting_again),
        TEST(an_odd_node_does_not_clear_for_want_of_peers),
        TEST(a_second_fault_of_one_check_is_news),
        TEST(a_marginal_fault_does_not_come_and_go),
        TEST(a_second_slow_rail_does_not_clear_the_first),
        TEST(a_lesser_test_clears_nothing),
        TEST(a_steep_creep_adds_up),
        TEST(a_sweep_is_compared_with_one_over_more_nodes),
        TEST(another_partner_across_the_spine_is_no_drift),
        TEST(a_node_that_may_be_alone_on_its_leaf_is_only_a_lead),
        TEST(one_omission_does_not_hide_another),
        TEST(a_small_cluster_keeps_its_loss_whoever_the_partners),
        TEST(a_loss_with_another_partner_clears_nothing),
        TEST(a_warning_that_becomes_a_failure_is_news),
        TEST(a_mute_is_silent_and_its_end_is_news),
        TEST(an_incomplete_run_is_news_once),
        TEST(a_stage_that_did_not_run_is_still_incomplete),
        TEST(a_node_left_out_of_a_stage_must_take_part_in_it),
        TEST(a_part_that_is_not_needed_has_not_been_read),
        TEST(a_night_with_every_node_in_use_is_no_news),
        TEST(untold_news_is_told_again),
        TEST(a_node_untested_for_too_long_is_reported),
        TEST(an_inventory_is_no_test_of_a_node_that_had_more),
        TEST(a_finding_is_new_only_where_the_old_run_looked),
        TEST(a_slow_decline_is_seen_and_noise_is_not),
        TEST(offences_are_counted_by_episode),
        TEST(a_notifier_that_hangs_is_given_up),
    };
    return tap_run(tests, COUNT_OF(tests));
}
