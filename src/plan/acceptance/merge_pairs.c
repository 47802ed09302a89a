/* A pair with one replaced end is the other end's result too. It stays where it is evidence of that
 * node's fault, or all that the node has on the rail, as is usual at the quick level. */
#include "plan/acceptance/merge_parts.h"

/* What the two runs say of a node of the first. */
struct standing {
    size_t origin;
    bool replaced;
    bool accused;     /* by the first run's pairs */
    bool fails_later; /* in the later run's */
    bool served;      /* on the rail at hand, it keeps a working pair with a sound node */
};

static struct standing *find_standings(const struct merging *merging)
{
    const struct run *run = merging->run;
    struct standing *all = pool_array(merging->pool, run->nodes.count, sizeof *all);
    if (!all)
        return NULL;
    for (size_t i = 0; i < run->nodes.count; i++) {
        all[i].origin = merged_origin_of_node(run, run->nodes.at[i].name);
        all[i].replaced = run_find_node(merging->later, run->nodes.at[i].name) != NULL;
    }
    for (int later = 0; later <= 1; later++) {
        LIST_EACH (const struct finding, finding, &(later ? merging->later : run)->findings) {
            for (size_t i = 0; finding->stage == STAGE_PAIRS && i < finding->nodes.count; i++) {
                const struct node *node = run_find_node(run, finding->nodes.at[i]);
                if (!node)
                    continue;
                struct standing *own = &all[node - run->nodes.at];
                own->accused |= !later && finding->unmuted_severity > SEVERITY_INFO;
                own->fails_later |= later && finding->unmuted_severity == SEVERITY_FAIL;
            }
        }
    }
    return all;
}

static bool works(const struct pair_result *pair)
{
    return pair->measurement && !pair->incident && !pair->corrupt;
}

/* A pair that an earlier merge spared is a result only of its end from the older run. */
static bool is_result_of(const struct standing *own, const struct standing *other)
{
    return !own->replaced && own->origin <= other->origin;
}

static bool serves(const struct pair_result *pair, const struct standing *own,
                   const struct standing *other)
{
    return works(pair) && is_result_of(own, other) && !other->replaced && !other->accused;
}

static bool is_needed(const struct pair_result *pair, const struct standing *own,
                      const struct standing *other)
{
    /* An old good pair would speak for a node that has failed since. */
    if (!other->replaced || !is_result_of(own, other) || (other->fails_later && works(pair)))
        return false;
    if (own->accused && !other->accused)
        return true;
    return !own->served && works(pair) && !(other->accused && pair_result_is_slow(pair));
}

const bool *merge_spare_pairs(const struct merging *merging)
{
    const struct pair_results *pairs = &merging->first_pairs;
    struct standing *nodes = find_standings(merging);
    bool *spared = pool_array(merging->pool, pairs->count, sizeof *spared);
    if (!nodes || !spared)
        return NULL;
    for (size_t first = 0, end = 0; first < pairs->count; first = end) {
        for (size_t i = 0; i < merging->run->nodes.count; i++)
            nodes[i].served = false;
        for (; end < pairs->count && pairs->at[end].rail == pairs->at[first].rail; end++) {
            const struct pair_result *pair = &pairs->at[end];
            struct standing *a = &nodes[pair->ends[0]];
            struct standing *b = &nodes[pair->ends[1]];
            a->served |= serves(pair, a, b);
            b->served |= serves(pair, b, a);
        }
        for (size_t i = first; i < end; i++) {
            const struct pair_result *pair = &pairs->at[i];
            const struct standing *a = &nodes[pair->ends[0]];
            const struct standing *b = &nodes[pair->ends[1]];
            spared[i] = is_needed(pair, a, b) || is_needed(pair, b, a);
        }
    }
    return spared;
}
