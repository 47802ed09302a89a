#include "judge/classes/kinship.h"

#include "model/gpus.h"
#include "model/nccl_rules.h"
#include "util/name_index.h"
#include "util/positions.h"
#include "util/str.h"
#include "util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each node is held against only so many others, and by so many of its devices. */
enum { MOST_LEADERS = 64, MOST_DEVICES = 32 };
enum { ALIKE_PERCENT = 75, NOT_UNLIKE_PERCENT = 60, MISSING_PORT_FACTS = 2 };

/* Facts that are known of both nodes. Versions are not among them: those are what differs. */
struct likeness {
    int facts;
    int agreed;
    bool telling; /* some are more than names and addresses, which many machines share */
    bool barred;
};

static void count(struct likeness *likeness, bool agreed)
{
    likeness->facts++;
    likeness->agreed += agreed;
}

static void weigh(struct likeness *likeness, const char *a, const char *b, bool telling)
{
    if (!*a || !*b)
        return;
    count(likeness, str_equal(a, b));
    likeness->telling |= telling;
}

static const char *next_path(const struct node *node, size_t gpu)
{
    const struct strings *row = &node->gpus.at[gpu].gpu_paths;
    return row->count > 1 ? row->at[(gpu + 1) % row->count] : "";
}

static const char *nearest_port(const struct gpu *gpu)
{
    const char *nearest = "";
    for (size_t i = 0; i < MIN_OF(gpu->port_paths.count, MOST_DEVICES); i++)
        if (nccl_reach(gpu->port_paths.at[i]) < nccl_reach(nearest))
            nearest = gpu->port_paths.at[i];
    return nearest;
}

static void weigh_gpus(struct likeness *likeness, const struct node *a, const struct node *b)
{
    const size_t common = MIN_OF(a->gpus.count, b->gpus.count);
    int64_t generations[2] = {0};
    size_t models = 0;
    size_t same_models = 0;
    for (size_t i = 0; common && i < MIN_OF(MAX_OF(a->gpus.count, b->gpus.count), MOST_DEVICES);
         i++) {
        count(likeness, i < common);
        if (i >= common)
            continue;
        const struct gpu *ours = &a->gpus.at[i];
        const struct gpu *theirs = &b->gpus.at[i];
        if (*ours->pci && *theirs->pci)
            count(likeness, gpus_find_seen(b, ours->pci));
        weigh(likeness, ours->cpus, theirs->cpus, true);
        weigh(likeness, next_path(a, i), next_path(b, i), true);
        weigh(likeness, nearest_port(ours), nearest_port(theirs), true);
        models += *ours->model && *theirs->model;
        same_models += *ours->model && str_equal(ours->model, theirs->model);
        generations[0] = MAX_OF(generations[0], ours->pcie_gen_max);
        generations[1] = MAX_OF(generations[1], theirs->pcie_gen_max);
    }
    likeness->barred = (models && !same_models) ||
                       (generations[0] && generations[1] && generations[0] != generations[1]);
}

static const struct port *find_port(const struct node *node, const struct port *like)
{
    for (size_t i = 0; i < MIN_OF(node->ports.count, MOST_DEVICES); i++)
        if (node->ports.at[i].port == like->port &&
            str_equal(node->ports.at[i].device, like->device))
            return &node->ports.at[i];
    return NULL;
}

static void weigh_ports(struct likeness *likeness, const struct node *a, const struct node *b)
{
    for (size_t i = 0; a->ports.count && i < MIN_OF(b->ports.count, MOST_DEVICES); i++)
        likeness->facts += find_port(a, &b->ports.at[i]) ? 0 : MISSING_PORT_FACTS;
    for (size_t i = 0; b->ports.count && i < MIN_OF(a->ports.count, MOST_DEVICES); i++) {
        const struct port *ours = &a->ports.at[i];
        const struct port *theirs = find_port(b, ours);
        if (!theirs) {
            likeness->facts += MISSING_PORT_FACTS;
            continue;
        }
        count(likeness, true);
        weigh(likeness, ours->link_layer, theirs->link_layer, false);
        weigh(likeness, ours->adapter, theirs->adapter, true);
        weigh(likeness, ours->board_id, theirs->board_id, true);
        if (ours->state != PORT_ACTIVE || theirs->state != PORT_ACTIVE)
            continue;
        if (ours->rate_gbits > 0 && theirs->rate_gbits > 0) {
            count(likeness, fabs(ours->rate_gbits - theirs->rate_gbits) < 1);
            likeness->telling = true;
        }
        /* Another subnet manager is the surest sign of another cluster. */
        for (int k = 0; k < 2 && ours->health.sm_lid > 0 && theirs->health.sm_lid > 0; k++)
            count(likeness, ours->health.sm_lid == theirs->health.sm_lid);
    }
}

static bool are_kin(const struct node *a, const struct node *b, bool of_one_series)
{
    struct likeness likeness = {0};
    weigh_gpus(&likeness, a, b);
    weigh_ports(&likeness, a, b);
    if (likeness.barred)
        return false;
    if (of_one_series)
        return 100 * likeness.agreed >= NOT_UNLIKE_PERCENT * likeness.facts;
    /* Files of different kinds have too little in common to tell. */
    if (!a->gpus.count != !b->gpus.count || !a->pci_devices.count != !b->pci_devices.count)
        return false;
    return likeness.telling && 100 * likeness.agreed >= ALIKE_PERCENT * likeness.facts &&
           (!*a->cpu_model || !*b->cpu_model || str_equal(a->cpu_model, b->cpu_model));
}

static void join(size_t *firsts, size_t a, size_t b)
{
    a = positions_root(firsts, a);
    b = positions_root(firsts, b);
    firsts[MAX_OF(a, b)] = MIN_OF(a, b);
}

/* A file of settings may be lent to machines that it does not name. */
static void join_by_input(const struct run *run, size_t *firsts)
{
    LIST_EACH (const struct input, input, &run->inputs) {
        const struct node *first = NULL;
        if (input->formats.count == 1 && str_equal(input->formats.at[0], "settings"))
            continue;
        for (size_t i = 0; i < input->nodes.count; i++) {
            const struct node *node = run_find_node(run, input->nodes.at[i]);
            first = first ? first : node;
            if (node)
                join(firsts, (size_t)(first - run->nodes.at), (size_t)(node - run->nodes.at));
        }
    }
}

/* Nodes are held against those with the same key. NULL leaves a node out. */
typedef const char *node_key(struct pool *pool, const struct node *node);

/* "gpu-07" and "r2n14" are numbered, but the 8 in "topo-8gpu" is an amount. */
static const char *series_of(struct pool *pool, const struct node *node)
{
    struct text key = {0};
    for (const char *at = node->name; *at;) {
        const size_t digits = strspn(at, "0123456789");
        const bool amount = at > node->name && !isalpha((unsigned char)at[-1]) &&
                            isalpha((unsigned char)at[digits]);
        if (digits && !amount)
            text_add(&key, "#");
        else
            text_add_bytes(&key, at, MAX_OF(digits, 1));
        at += MAX_OF(digits, 1);
    }
    return text_finish(&key, pool);
}

static bool is_detailed(const struct node *node)
{
    if (node->pci_devices.count || (node->gpus.count && *next_path(node, 0)))
        return true;
    LIST_EACH (const struct port, port, &node->ports)
        if (*port->firmware || port->lid != UNKNOWN)
            return true;
    return node->gpus.count && *node->gpus.at->cpus;
}

static const char *bare_model_of(struct pool *pool, const struct node *node)
{
    (void)pool;
    return node->gpus.count && *node->gpus.at->model && !is_detailed(node) ? node->gpus.at->model
                                                                           : NULL;
}

static const char *any_detailed(struct pool *pool, const struct node *node)
{
    (void)pool;
    return is_detailed(node) ? "" : NULL;
}

static void join_by_key(struct pool *pool, const struct run *run, node_key *key, size_t *firsts)
{
    struct name_index index = {0};
    for (size_t i = 0; i < run->nodes.count; i++) {
        const char *name = key(pool, &run->nodes.at[i]);
        if (name)
            name_index_add(pool, &index, name, i);
    }
    name_index_sort(&index);
    size_t leaders[MOST_LEADERS];
    for (size_t i = 0, led = 0; i < index.count; i++) {
        const size_t node = index.at[i].place;
        led = i && str_equal(index.at[i].name, index.at[i - 1].name) ? led : 0;
        size_t k = 0;
        while (k < led && key != bare_model_of &&
               !are_kin(&run->nodes.at[leaders[k]], &run->nodes.at[node], key == series_of))
            k++;
        if (k < led)
            join(firsts, leaders[k], node);
        else if (led < MOST_LEADERS)
            leaders[led++] = node;
    }
}

const size_t *kinship_find(struct pool *pool, const struct run *run)
{
    size_t *firsts = pool_array(pool, run->nodes.count, sizeof *firsts);
    if (!firsts)
        return NULL;
    for (size_t i = 0; i < run->nodes.count; i++)
        firsts[i] = i;
    join_by_input(run, firsts);
    join_by_key(pool, run, series_of, firsts);
    join_by_key(pool, run, bare_model_of, firsts);
    join_by_key(pool, run, any_detailed, firsts);
    for (size_t i = 0; i < run->nodes.count; i++)
        firsts[i] = positions_root(firsts, i);
    return firsts;
}
