/* A finding that rests on a comparison clears only in a run that could have shown it. */
#include "night.h"

#include "judge/history/news.h"
#include "report/census.h"
#include "util/hostlist.h"
#include "util/str.h"

#define PAIRS "--stages pairs "
#define INSIDE "--stages gpu,intra "
#define INVENTORY "--level inventory "

static const char *named(struct tap *t, const struct news_list *list, enum news_kind kind,
                         const char *check)
{
    struct strings nodes = {0};
    LIST_EACH (const struct news, news, list)
        for (size_t i = 0; i < news->nodes.count; i++)
            if (news->kind == kind && str_equal(news->check, check))
                strings_add(&t->pool, &nodes, news->nodes.at[i]);
    return hostlist_fold(&t->pool, &nodes);
}

static const char *cleared(struct tap *t, const struct news_list *list, const char *check)
{
    return named(t, list, NEWS_CLEARED, check);
}

struct story {
    const char *check;
    const char *options;
    const char *fault;
    const char *nodes;    /* that the whole cluster's audit names */
    const char *blind[4]; /* hosts among which the fault must stay open */
    const char *sound[3]; /* and those among which its repair clears it */
};

static void expect(struct tap *t, const struct story *story, const char *hosts, bool repaired)
{
    const char *faulty = pool_printf(&t->pool, "%s %s", story->options, story->fault);
    const char *next =
        pool_printf(&t->pool, "%s --hosts %s", repaired ? story->options : faulty, hosts);
    const char *wanted = pool_printf(&t->pool, "%s: %s", next, repaired ? story->nodes : "");
    struct rig *rig = night_after(t, NULL, 1, faulty);
    CHECK_STRING(t, named(t, &rig->run.history.news, NEWS_NEW, story->check), story->nodes);
    rig = night_after(t, rig, 2, next);
    const char *told = cleared(t, &rig->run.history.news, story->check);
    CHECK_STRING(t, pool_printf(&t->pool, "%s: %s", next, told), wanted);
    rig_close(rig);
}

static void tell(struct tap *t, struct story story)
{
    for (size_t i = 0; i < COUNT_OF(story.blind) && story.blind[i]; i++)
        expect(t, &story, story.blind[i], false);
    for (size_t i = 0; i < COUNT_OF(story.sound) && story.sound[i]; i++)
        expect(t, &story, story.sound[i], true);
}

static void slow_nodes_do_not_vouch_for_each_other(struct tap *t)
{
    tell(t, (struct story){"net.slow-node",
                           PAIRS,
                           "--fault slow-node:n[3-5]:0.85",
                           "n[3-5]",
                           {"n[3-5]", "n[3-6]", "n[3-7]"},
                           {"n[3-6]", "n[3-7]", "n[1-8]"}});
    tell(t, (struct story){"net.one-way",
                           PAIRS,
                           "--fault one-way-out:n[3-5]:0.5",
                           "n[3-5]",
                           {"n[3-5]"},
                           {"n[1-8]"}});
}

static void noise_does_not_keep_a_repair_from_clearing(struct tap *t)
{
    tell(t, (struct story){"net.slow-node",
                           PAIRS "--noise 5",
                           "--fault slow-node:n[3-5]:0.6",
                           "n[3-5]",
                           {"n[3-7]"},
                           {"n[3-7]"}});
}

static void a_slow_node_does_not_clear_behind_a_slow_spine(struct tap *t)
{
#define SPINE PAIRS "--nodes 16 --leaf-nodes 4 --spine-speed 0.8 --fault slow-node:n[3-5]:0.5 "
    struct rig *rig = night_after(t, NULL, 4, SPINE);
    rig = night_after(t, rig, 5, SPINE "--hosts n[1-8] --seed 104");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "net.slow-node"), "");
    rig_close(rig);
}

static void a_slow_group_must_meet_the_others(struct tap *t)
{
    tell(t, (struct story){"net.slow-group",
                           PAIRS "--nodes 16",
                           "--fault slow-group:n[1-4]:0.5",
                           "n[1-4]",
                           {"n[1-4]", "n[1-5]", "n[1-6]", "n[1-8]"},
                           {"n[1-6]", "n[1-16]"}});
    tell(t, (struct story){"net.slow-group",
                           PAIRS "--nodes 16",
                           "--fault slow-group:n[3-5]:0.5",
                           "n[3-5]",
                           {"n[1-8]"},
                           {"n[1-8]"}});
}

static void a_slow_link_is_not_measured_against_slow_nodes(struct tap *t)
{
#define LINK PAIRS "--all-pairs --fault slow-node:n[5-6]:0.5 "
    struct rig *rig = night_after(t, NULL, 1, LINK "--fault slow-link:n1,n2:0.5");
    rig = night_after(t, rig, 2, LINK "--fault slow-link:n1,n2:0.5 --hosts n[1-2,5-6]");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "net.slow-link"), "");
    rig = night_after(t, rig, 3, LINK "--hosts n[1-3]");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "net.slow-link"), "n[1-2]");
    rig_close(rig);
}

static void slow_gpus_do_not_vouch_for_each_other(struct tap *t)
{
    tell(t, (struct story){"gpu.slow",
                           INSIDE,
                           "--fault slow-gpu:n[3-4]:2:0.8",
                           "n[3-4]",
                           {"n[3-4]", "n[3-5]"},
                           {"n[3-5]", "n[1-8]"}});
    tell(t, (struct story){"gpu.slow-pair",
                           INSIDE,
                           "--fault slow-gpu-pair:n[3-4]:2,5:0.5",
                           "n[3-4]",
                           {"n[3-4]"},
                           {"n[3-5]"}});
    tell(t, (struct story){
                "pcie.p2p-broken", INSIDE, "--fault p2p-slow:n3:0.02", "n3", {"n3"}, {"n[3-5]"}});
}

static void a_lone_nodes_gpus_are_each_others_peers(struct tap *t)
{
    tell(t, (struct story){"gpu.slow", INSIDE, "--fault slow-gpu:n3:2:0.8", "n3", {"n3"}, {"n3"}});
}

static void slow_computing_needs_a_sound_gpu_beside_it(struct tap *t)
{
    struct strings faults = {0};
    for (int gpu = 0; gpu < 8; gpu++)
        strings_add(&t->pool, &faults,
                    pool_printf(&t->pool, "--fault slow-compute:n3:%d:0.7", gpu));
    tell(t, (struct story){"gpu.slow-compute",
                           "--level acceptance --stages gpu",
                           strings_join(&t->pool, &faults, " "),
                           "n3",
                           {"n3"},
                           {"n[3-4]"}});
}

static void odd_nodes_do_not_outvote_the_rest(struct tap *t)
{
    tell(t, (struct story){"odd.driver",
                           INVENTORY,
                           "--fault old-driver:n[3-4]",
                           "n[3-4]",
                           {"n[3-4]", "n[3-5]"},
                           {"n[3-5]", "n[1-8]"}});
    tell(t, (struct story){
                "odd.mtu", INVENTORY, "--fault mtu:n[3-4]", "n[3-4]", {"n[3-4]"}, {"n[3-5]"}});
}

static void a_tie_clears_when_both_sides_agree(struct tap *t)
{
    struct rig *rig = night_after(t, NULL, 1, INVENTORY "--fault old-driver:n[1-4]");
    rig = night_after(t, rig, 2, INVENTORY "--fault old-driver:n[1-4] --hosts n[1-4]");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "odd.driver"), "");
    rig = night_after(t, rig, 3, INVENTORY "--hosts n[1-5]");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "odd.driver"), "n[1-5]");
    rig = night_after(t, rig, 4, INVENTORY "--hosts n[5-8]");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "odd.driver"), "n[6-8]");
    rig_close(rig);
}

static void nodes_faulted_on_different_nights_are_no_witnesses(struct tap *t)
{
#define TWO INVENTORY "--fault old-driver:n[3,7] "
    struct rig *rig = night_after(t, NULL, 1, TWO "--hosts n[1-4]");
    rig = night_after(t, night_after(t, rig, 2, TWO "--hosts n[5-8]"), 3, TWO "--hosts n[3,7]");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "odd.driver"), "");
    rig_close(rig);
}

static void a_node_that_could_not_be_read_is_no_witness(struct tap *t)
{
    struct rig *rig = night_after(t, NULL, 1, INVENTORY "--fault old-driver:n[3-4]");
    struct rig *next = night_alone(t, 2, INVENTORY "--fault old-driver:n[3-4] --hosts n[3-5]");
    next->run.nodes.at[2].driver_version = "";
    node_add_unread(&next->run.pool, &next->run.nodes.at[2], "gpus", "NVML failed");
    rig = night_follow(next, rig);
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "odd.driver"), "");
    rig_close(rig);
}

/* Without an address, only its peers tell that a port is meant to be up. */
static struct rig *without_addresses(struct tap *t, int day, const char *options)
{
    struct rig *rig = night_alone(t, day, options);
    LIST_EACH (struct node, node, &rig->run.nodes)
        LIST_EACH (struct interface, interface, &node->interfaces)
            interface->addresses.count = 0;
    return rig;
}

static void a_port_that_is_down_on_most_present_is_no_spare(struct tap *t)
{
#define DOWN INVENTORY "--fault port-down:n[3-4]:mlx5_2 "
    struct rig *rig = night_follow(without_addresses(t, 1, DOWN), NULL);
    rig = night_follow(without_addresses(t, 2, DOWN "--hosts n[3-5]"), rig);
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "rdma.port-down"), "");
    rig = night_follow(without_addresses(t, 3, INVENTORY "--hosts n[3-4]"), rig);
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "rdma.port-down"), "n[3-4]");
    rig_close(rig);
}

static void the_whole_cluster_needs_no_witness(struct tap *t)
{
#define RAILS                                                                                      \
    PAIRS "--nodes 4 --fault slow-rail:n1:mlx5_0:0.5 --fault slow-rail:n2:mlx5_1:0.5 "             \
          "--fault slow-rail:n3:mlx5_2:0.5 --fault slow-rail:n4:mlx5_3:0.5"
    struct rig *rig = night_after(t, night_after(t, NULL, 1, RAILS), 2, PAIRS "--nodes 4");
    CHECK_STRING(t, cleared(t, &rig->run.history.news, "net.slow-node"), "n[1-4]");
    rig_close(rig);
}

static void a_node_with_an_open_failure_is_not_good(struct tap *t)
{
#define SLOW PAIRS "--fault slow-node:n[3-5]:0.85 "
    struct rig *rig = night_after(t, night_after(t, NULL, 1, SLOW), 2, SLOW "--hosts n[3-5]");
    struct page page;
    struct census census = {0};
    REQUIRE(t, page_open(&page, &t->pool, &rig->run) && census_take(&page, &census));
    for (size_t i = 0; i < rig->run.nodes.count; i++)
        CHECK_INT(t, census.statuses[i], STATUS_FAIL);
    rig_close(rig);
}

static const char *diff(struct tap *t, const char *before, const char *now, const char *check)
{
    struct rig *old = night_alone(t, 1, before);
    struct rig *rig = night_alone(t, 2, now);
    const struct news_list news = news_between(&t->pool, &old->run, &rig->run);
    const char *nodes = cleared(t, &news, check);
    rig_close(old);
    rig_close(rig);
    return nodes;
}

static void a_diff_asks_for_the_same_proof(struct tap *t)
{
#define OLD INVENTORY "--fault old-driver:n[3-4] "
    CHECK_STRING(t, diff(t, SLOW, SLOW "--hosts n[3-5]", "net.slow-node"), "");
    CHECK_STRING(t, diff(t, SLOW, PAIRS, "net.slow-node"), "n[3-5]");
    CHECK_STRING(t, diff(t, OLD, OLD "--hosts n[3-4]", "odd.driver"), "");
    CHECK_STRING(t, diff(t, OLD, INVENTORY "--hosts n[3-5]", "odd.driver"), "n[3-4]");
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(slow_nodes_do_not_vouch_for_each_other),
        TEST(noise_does_not_keep_a_repair_from_clearing),
        TEST(a_slow_node_does_not_clear_behind_a_slow_spine),
        TEST(a_slow_group_must_meet_the_others),
        TEST(a_slow_link_is_not_measured_against_slow_nodes),
        TEST(slow_gpus_do_not_vouch_for_each_other),
        TEST(a_lone_nodes_gpus_are_each_others_peers),
        TEST(slow_computing_needs_a_sound_gpu_beside_it),
        TEST(odd_nodes_do_not_outvote_the_rest),
        TEST(a_tie_clears_when_both_sides_agree),
        TEST(nodes_faulted_on_different_nights_are_no_witnesses),
        TEST(a_node_that_could_not_be_read_is_no_witness),
        TEST(a_port_that_is_down_on_most_present_is_no_spare),
        TEST(the_whole_cluster_needs_no_witness),
        TEST(a_node_with_an_open_failure_is_not_good),
        TEST(a_diff_asks_for_the_same_proof),
    };
    return tap_run(tests, COUNT_OF(tests));
}
