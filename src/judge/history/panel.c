#include "judge/history/panel.h"

#include "judge/check.h"
#include "model/history.h"
#include "util/str.h"

/* These set one class against another. */
static bool spans_classes(const char *check)
{
    return str_equal(check, "rdma.mtu") || str_equal(check, "env.qos");
}

enum measure panel_measure(const char *check)
{
    static const char *const of_pairs[] = {
        "net.slow-node",    "net.one-way", "net.slow-group", "net.uneven", "net.slow-link",
        "net.intermittent", NULL};
    static const char *const of_gpus[] = {"gpu.slow", "gpu.slow-pair", "gpu.slow-node",
                                          "pcie.p2p-broken", NULL};
    if (str_lookup(of_pairs, check) >= 0)
        return MEASURE_PAIRS;
    if (str_lookup(of_gpus, check) >= 0)
        return MEASURE_GPUS;
    if (str_equal(check, "gpu.slow-compute"))
        return MEASURE_COMPUTE;
    const struct check *row = judge_find_check(check);
    return (row && row->compares) || spans_classes(check) ? MEASURE_FACTS : MEASURE_NONE;
}

bool panel_is_tied(const struct run *run, const struct finding *finding)
{
    if (finding->stage != STAGE_INVENTORY || !finding->nodes.count ||
        panel_measure(finding->check) != MEASURE_FACTS)
        return false;
    if (spans_classes(finding->check))
        return finding->nodes.count == run->nodes.count;
    LIST_EACH (const struct node_class, class, &run->classes)
        if (class->nodes.count == finding->nodes.count &&
            strings_contain(&class->nodes, finding->nodes.at[0]))
            return true;
    return false;
}

static bool overlap(const char *devices, const char *others)
{
    if (!*devices || !*others || str_equal(devices, others))
        return true;
    struct pool pool = {0};
    const struct strings own = clearance_list_devices(&pool, devices);
    const struct strings known = clearance_list_devices(&pool, others);
    bool shared = pool.failed;
    for (size_t i = 0; i < own.count; i++)
        shared |= strings_contain(&known, own.at[i]);
    pool_release(&pool);
    return shared;
}

/* One lack of speed goes by several names, as the nodes around it change. */
static bool is_akin(const struct concern *concern, enum measure measure,
                    const struct concern *other)
{
    if (!str_equal(concern->check, other->check) &&
        (measure == MEASURE_FACTS || panel_measure(other->check) != measure))
        return false;
    return measure == MEASURE_PAIRS || overlap(concern->device, other->device);
}

bool panel_suspects(const struct clearance *clearance, const struct concern *concern,
                    const char *node)
{
    const enum measure measure = panel_measure(concern->check);
    const struct concerns own = history_concerns_of(&clearance->earlier, node);
    LIST_EACH (const struct concern, other, &own)
        if (!*other->peer && is_akin(concern, measure, other))
            return true;
    return false;
}

static bool is_same_finding(const struct concern *a, const struct concern *b)
{
    return str_equal(a->summary, b->summary) && str_equal(a->check, b->check) &&
           str_equal(a->device, b->device) && str_equal(a->seen, b->seen);
}

static void mark(const struct run *run, struct panel *panel, const struct concerns *list, bool now)
{
    LIST_EACH (const struct concern, other, list) {
        const struct node *node =
            is_akin(panel->concern, panel->measure, other) ? run_find_node(run, other->node) : NULL;
        if (!node)
            continue;
        struct seat *seat = &panel->seats[node - run->nodes.at];
        seat->fellow |= !now && is_same_finding(panel->concern, other);
        *(*other->peer ? &seat->linked : now ? &seat->accused : &seat->suspected) = true;
    }
}

/* A node may abstain from a vote for another fault, or because the fact could not be read. A fault
 * that the concern's node has too did not keep that from voting. */
static bool may_have_abstained(const struct clearance *clearance, const struct concern *concern,
                               const char *node)
{
    const struct concerns theirs = history_concerns_of(&clearance->now, node);
    const struct concerns own = history_concerns_of(&clearance->now, concern->node);
    LIST_EACH (const struct concern, fault, &theirs) {
        bool harmless = fault->stage != STAGE_INVENTORY || fault->severity == SEVERITY_INFO ||
                        str_starts_with(fault->check, "drift.");
        LIST_EACH (const struct concern, shared, &own)
            harmless |= str_equal(shared->check, fault->check);
        if (!harmless)
            return true;
    }
    return false;
}

static bool is_comparable(const struct clearance *clearance, const struct panel *panel, size_t node)
{
    return panel->measure == MEASURE_PAIRS || spans_classes(panel->concern->check) ||
           clearance->classes[node] == panel->group;
}

/* GPUs can be at fault on every node at once, and one more such node would prove nothing. */
static bool is_whole(const struct clearance *clearance, const struct panel *panel)
{
    const struct run *run = clearance->run;
    for (size_t i = 0; i < clearance->known.count; i++) {
        const char *name = clearance->known.at[i];
        const struct node *node = run_find_node(run, name);
        const size_t at = node ? (size_t)(node - run->nodes.at) : 0;
        if (node && (panel->seats[at].present || !is_comparable(clearance, panel, at)))
            continue;
        if (panel->measure != MEASURE_GPUS || !panel_suspects(clearance, panel->concern, name))
            return false;
    }
    return true;
}

static void seat_nodes(const struct clearance *clearance, struct panel *panel)
{
    const struct run *run = clearance->run;
    const struct check_outcome *outcome = clearance_find_outcome(run, panel->concern->check);
    mark(run, panel, &clearance->earlier, false);
    mark(run, panel, &clearance->now, true);
    for (size_t i = 0; i < run->nodes.count; i++) {
        const char *name = run->nodes.at[i].name;
        struct seat *seat = &panel->seats[i];
        seat->present = outcome && is_comparable(clearance, panel, i) &&
                        !clearance_went_unchecked(outcome, name);
        seat->witness = seat->present && !seat->suspected && !seat->accused &&
                        (panel->measure != MEASURE_FACTS ||
                         !may_have_abstained(clearance, panel->concern, name));
        panel->present += seat->present;
        panel->witnesses += seat->witness;
        panel->fellows += seat->present && seat->fellow && !seat->accused;
    }
    panel->whole = is_whole(clearance, panel);
}

struct panel *panel_find(struct clearance *clearance, const struct concern *concern, size_t node)
{
    struct pool *pool = clearance->pool;
    if (!clearance->classes)
        clearance->classes = pair_result_classes(pool, clearance->run);
    if (!clearance->classes)
        return NULL;
    const size_t group = clearance->classes[node];
    LIST_EACH (struct panel, panel, &clearance->panels)
        if (panel->group == group && is_same_finding(panel->concern, concern))
            return panel;
    struct seat *seats = pool_array(pool, clearance->run->nodes.count, sizeof *seats);
    struct panel *panel = seats ? LIST_PUSH(pool, &clearance->panels) : NULL;
    if (!panel)
        return NULL;
    *panel = (struct panel){concern, panel_measure(concern->check), group, .seats = seats};
    seat_nodes(clearance, panel);
    return panel;
}
