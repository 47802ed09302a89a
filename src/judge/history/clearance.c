#include "judge/history/clearance.h"

#include "judge/check.h"
#include "judge/history/yardstick.h"
#include "model/history.h"
#include "model/omission.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <stdlib.h>
#include <string.h>

/* A run with a --max-bytes of this much sees what one without it does. */
#define PLATEAU_BYTES (32 * MIB)

static const struct positions *find_tests(struct clearance *clearance, const struct node *node)
{
    const struct run *run = clearance->run;
    if (clearance->tests)
        return &clearance->tests[node - run->nodes.at];
    clearance->tests = pool_array(clearance->pool, run->nodes.count, sizeof *clearance->tests);
    if (!clearance->tests)
        return NULL;
    for (size_t i = 0; i < run->measurements.count; i++) {
        const struct strings *names = &run->measurements.at[i].nodes;
        for (size_t k = 0; k < names->count; k++) {
            const struct node *member = run_find_node(run, names->at[k]);
            if (member)
                positions_add(clearance->pool, &clearance->tests[member - run->nodes.at], i);
        }
    }
    return &clearance->tests[node - run->nodes.at];
}

struct strings clearance_list_devices(struct pool *pool, const char *devices)
{
    struct strings labels = {0};
    if (!strchr(devices, '[') || hostlist_expand(pool, devices, &labels, NULL) < 0)
        labels = strings_split(pool, devices, " ,()");
    return labels;
}

static struct strings list_devices(struct pool *pool, const struct node *node, bool of_gpus)
{
    struct strings labels = {0};
    for (size_t i = 0; of_gpus && i < node->gpus.count; i++)
        strings_add(pool, &labels, gpu_label(pool, &node->gpus.at[i]));
    for (size_t i = 0; !of_gpus && i < node->ports.count; i++)
        strings_add(pool, &labels, port_label(pool, &node->ports.at[i]));
    return labels;
}

static bool used(const struct measurement *m, const char *node, const char *label)
{
    for (size_t rank = 0; rank < m->devices.count; rank++) {
        const bool own =
            m->nodes.count == 1 || (rank < m->nodes.count && str_equal(m->nodes.at[rank], node));
        if (own && (str_equal(m->devices.at[rank], label) ||
                    (rank < m->ports.count && str_equal(m->ports.at[rank], label))))
            return true;
    }
    return !m->devices.count;
}

static bool has_peers(struct pool *pool, const struct measurement *m, const char *peers)
{
    return !*peers || strings_contain(&m->nodes, peers) ||
           (m->nodes.count > 2 && hostlist_has_all(hostlist_fold(pool, &m->nodes), peers));
}

/* label is NULL for any device. */
static bool was_measured(struct clearance *clearance, const struct node *node,
                         const struct concern *concern, const char *label)
{
    const struct positions *tests = find_tests(clearance, node);
    for (size_t i = 0; tests && i < tests->count; i++) {
        const struct measurement *m = &clearance->run->measurements.at[tests->at[i]];
        if (m->stage == concern->stage && !m->settings.count &&
            (int64_t)m->nodes.count >= concern->job_nodes &&
            has_peers(clearance->pool, m, concern->peer) && (!label || used(m, node->name, label)))
            return true;
    }
    return false;
}

static bool were_all_measured(struct clearance *clearance, const struct node *node,
                              const struct concern *concern)
{
    const struct strings named = clearance_list_devices(clearance->pool, concern->device);
    for (int of_gpus = 0; of_gpus < 2 && *concern->device; of_gpus++) {
        const struct strings labels = list_devices(clearance->pool, node, of_gpus);
        for (size_t i = 0; i < labels.count; i++)
            if (strings_contain(&named, labels.at[i]) &&
                !was_measured(clearance, node, concern, labels.at[i]))
                return false;
    }
    return was_measured(clearance, node, concern, NULL);
}

static bool has_ports(struct pool *pool, const struct node *node, const char *ports)
{
    const struct strings labels = list_devices(pool, node, false);
    const struct strings named = strings_split(pool, ports, ",");
    /* A long list is cut, and ends in dots. */
    for (size_t i = 0; i < named.count; i++)
        if (!strings_contain(&labels, named.at[i]) && !strstr(named.at[i], "..."))
            return false;
    return true;
}

/* A check of each GPU or port says nothing of one that has gone. */
static bool is_still_there(struct pool *pool, const struct check *check, const struct node *node,
                           const char *devices)
{
    if (str_starts_with(check->id, "rdma."))
        return has_ports(pool, node, devices);
    if (!*devices || !check->ask_gpu)
        return true;
    const struct strings labels = list_devices(pool, node, true);
    return hostlist_has_all(strings_join(pool, &labels, ","), devices);
}

static int compare_name_with_entry(const void *name, const void *entry)
{
    return strcmp(name, *(const char *const *)entry);
}

bool clearance_went_unchecked(const struct check_outcome *outcome, const char *node)
{
    LIST_EACH (const struct unchecked, unchecked, &outcome->unchecked)
        if (!*node || !unchecked->nodes.count ||
            bsearch(node, unchecked->nodes.at, unchecked->nodes.count, sizeof *unchecked->nodes.at,
                    compare_name_with_entry))
            return true;
    return false;
}

const struct check_outcome *clearance_find_outcome(const struct run *run, const char *id)
{
    LIST_EACH (const struct check_outcome, outcome, &run->checks)
        if (str_equal(outcome->check, id))
            return outcome;
    return NULL;
}

bool clearance_covers(struct clearance *clearance, const struct concern *concern)
{
    const struct run *run = clearance->run;
    if (str_equal(concern->check, CONCERN_INCOMPLETE))
        return run->finished && (!*concern->node || run_find_node(run, concern->node));
    const int64_t max_bytes = run->policy.max_bytes;
    if (concern->stage != STAGE_INVENTORY && max_bytes != UNKNOWN &&
        max_bytes < (concern->max_bytes == UNKNOWN ? PLATEAU_BYTES : concern->max_bytes))
        return false;
    const struct check *check = judge_find_check(concern->check);
    const struct check_outcome *outcome = clearance_find_outcome(run, concern->check);
    if (!check || !outcome || !run->nodes.count || clearance_went_unchecked(outcome, concern->node))
        return false;
    /* Taking away a bad setting leaves its check nothing to look at, and that is the cure. Having
     * no peers, baseline or test is not. */
    if (outcome->result == RESULT_NOT_APPLICABLE &&
        (concern->stage != STAGE_INVENTORY || check->compares ||
         str_starts_with(check->id, "drift.")))
        return false;
    if (!*concern->node) {
        const struct stage *stage = run_find_stage(run, concern->stage);
        return stage && stage->status != STAGE_SKIPPED;
    }
    const struct node *node = run_find_node(run, concern->node);
    if (!node || !is_still_there(clearance->pool, check, node, concern->device))
        return false;
    return concern->stage == STAGE_INVENTORY || were_all_measured(clearance, node, concern);
}

/* Only its words tell an omission's stage, in the histories already stored too. */
static enum stage_name stage_of_omission(struct pool *pool, const char *text)
{
    for (enum stage_name stage = STAGE_GPU; stage <= STAGE_CLUSTER; stage++) {
        const char *name = stage_name_names[stage];
        if (str_starts_with(text, pool_printf(pool, "the %s stage ", name)) ||
            str_starts_with(text, pool_printf(pool, "left out of the %s stage", name)))
            return stage;
    }
    return STAGE_INVENTORY;
}

static bool has_run(const struct run *run, enum stage_name name)
{
    const struct stage *stage = run_find_stage(run, name);
    return name == STAGE_INVENTORY || (stage && stage->status != STAGE_SKIPPED);
}

/* A run that was cut short is made up for only by one that gets through the same stage. */
static bool has_got_as_far(const struct clearance *clearance, const struct concern *concern)
{
    const struct concerns of_runs = history_concerns_of(&clearance->earlier, "");
    LIST_EACH (const struct concern, other, &of_runs)
        if (str_equal(other->check, CONCERN_INCOMPLETE) && str_equal(other->seen, concern->seen) &&
            !has_run(clearance->run, stage_of_omission(clearance->pool, other->summary)))
            return false;
    return true;
}

static bool makes_up_for(struct clearance *clearance, const struct concern *concern)
{
    const struct run *run = clearance->run;
    const enum stage_name stage = stage_of_omission(clearance->pool, concern->summary);
    const struct node *node = run_find_node(run, concern->node);
    if (!has_run(run, stage) || (node && omission_of_node(node)))
        return false;
    if (str_starts_with(concern->summary, "the run did not finish"))
        return has_got_as_far(clearance, concern);
    const struct concern any_job = {.stage = stage, .peer = ""};
    return !node || stage == STAGE_INVENTORY || was_measured(clearance, node, &any_job, NULL) ||
           (stage == STAGE_CLUSTER && soak_has_loaded(&run->soak, node->name));
}

bool clearance_clears(struct clearance *clearance, const struct concern *concern)
{
    if (!clearance_covers(clearance, concern))
        return false;
    return str_equal(concern->check, CONCERN_INCOMPLETE) ? makes_up_for(clearance, concern)
                                                         : yardstick_is_sound(clearance, concern);
}
