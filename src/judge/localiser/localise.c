#include "judge/localiser/localise.h"

#include "model/words.h"
#include "util/keyed.h"
#include "util/str.h"

#include <math.h>

/* Rails alike on paper still differ a little, as their slots and their switches do. */
#define SLOW_RAIL_SHARE 0.8
/* No sound port gives less of its rate than this, whatever its slot, once messages are large. */
#define LEAST_SHARE_OF_RATE 0.1
#define LARGE_BYTES MIB
enum { WANTED_RETESTS = 2 };

/* The parts of a rail's key after the two classes, and how many of them make rails alike. */
enum { RATE_PART = 2, DIRECT_PART, SPEED_PART, PAIRS_PART, RAIL_PART, KIND_PARTS = SPEED_PART };

/* Whether the GPU that an end used reaches its port without the CPU. */
static bool is_direct(struct pool *pool, const struct node *node, const struct port *port,
                      const char *device)
{
    const size_t column = (size_t)(port - node->ports.at);
    LIST_EACH (const struct gpu, gpu, &node->gpus)
        if (str_equal(gpu_label(pool, gpu), device) && column < gpu->port_paths.count)
            return str_equal(gpu->port_paths.at[column], "PIX") ||
                   str_equal(gpu->port_paths.at[column], "PXB");
    return false;
}

/* Rails should be equally fast when they agree in this key. Of a pair's two rates the higher
 * counts, since the lower may be the very fault. */
static bool describe_rail(struct pool *pool, const struct run *run, const size_t *classes,
                          const struct pair_result *result, struct keyed *entry)
{
    const size_t a = classes[result->ends[0]];
    const size_t b = classes[result->ends[1]];
    *entry = (struct keyed){{(int64_t)MIN_OF(a, b), (int64_t)MAX_OF(a, b)}, result};
    for (size_t end = 0; end < 2; end++) {
        const struct node *node = &run->nodes.at[result->ends[end]];
        const struct port *port = result_find_port(pool, run, result, end);
        if (!port || isnan(words_quantity(port->rate_gbits)))
            return false;
        entry->key[RATE_PART] = MAX_OF(entry->key[RATE_PART], (int64_t)fmin(port->rate_gbits, 1e6));
        entry->key[DIRECT_PART] +=
            is_direct(pool, node, port, pair_result_device(run, result, result->ends[end]));
    }
    return true;
}

static double rail_gbs(const struct pair_result *result)
{
    return result->level.typical_gbs > 0 ? result->level.typical_gbs : result->level.peak_gbs;
}

static size_t count_retests(const struct pair_result *result)
{
    size_t count = 0;
    LIST_EACH (const struct attempt, attempt, &result->attempts)
        count += attempt->retest;
    return count;
}

/* A rail of many pairs has been measured again and again already; a lone pair is retested. */
static void hear_rail(struct pool *pool, struct localisation *found, struct slow_rail rail,
                      struct agenda *agenda)
{
    const struct pair_result *result = rail.result;
    if (rail.pairs == 1 && agenda && count_retests(result) < WANTED_RETESTS)
        agenda_add(agenda, (struct wish){result->ends[0], result->ends[1], result->rail, UNKNOWN,
                                         WISH_DIRECTIONS, NULL});
    struct slow_rail *slot =
        rail.pairs > 1 || !isnan(result->retest_gbs) ? LIST_PUSH(pool, &found->slow_rails) : NULL;
    if (slot)
        *slot = rail;
}

/* A whole rail that is slow has no slow pair, and two nodes have no peers but their other rails. */
static void compare_rails(struct pool *pool, const struct run *run,
                          const struct pair_results *results, struct localisation *found,
                          struct agenda *agenda)
{
    const size_t *classes = pair_result_classes(pool, run);
    struct keyed_list levels = {0};
    LIST_EACH (const struct pair_result, result, results)
        if (result->level.id && !result->measurement->shared)
            keyed_add(pool, &levels,
                      (struct keyed){{(int64_t)result->level.id, result - results->at}, result});
    keyed_sort(&levels);
    struct keyed_list rails = {0};
    for (struct keyed_list level; classes && (level = keyed_take(&levels, 1)).count;) {
        const struct pair_result *result = level.at->item;
        struct keyed entry;
        if (!describe_rail(pool, run, classes, result, &entry))
            continue;
        entry.key[SPEED_PART] = (int64_t)fmin(rail_gbs(result) * 1e6, 1e18);
        entry.key[PAIRS_PART] = (int64_t)level.count;
        entry.key[RAIL_PART] = result->rail;
        keyed_add(pool, &rails, entry);
    }
    keyed_sort(&rails);
    const double share = fmin(SLOW_RAIL_SHARE, words_quantity(run->policy.slow_percent) / 100);
    for (struct keyed_list like; (like = keyed_take(&rails, KIND_PARTS)).count;) {
        const double others_gbs = rail_gbs(like.at[like.count / 2].item);
        const double rate_gbs = (double)like.at->key[RATE_PART] / 8;
        LIST_EACH (const struct keyed, entry, &like) {
            const struct pair_result *result = entry->item;
            const bool by_rate = !(rail_gbs(result) < others_gbs * share);
            if (!by_rate || (result->measurement->bytes >= LARGE_BYTES &&
                             rail_gbs(result) < rate_gbs * LEAST_SHARE_OF_RATE))
                hear_rail(pool, found,
                          (struct slow_rail){result, (size_t)entry->key[PAIRS_PART],
                                             rail_gbs(result), by_rate ? rate_gbs : others_gbs,
                                             by_rate},
                          agenda);
        }
    }
}

/* There may be few uplinks to go round, and a node or a leaf matters more than a path. */
static void hear_by_leaves(const struct hearing *hearing)
{
    const size_t first = hearing->rulings->count;
    ruling_on_mates(hearing);
    ruling_on_outsiders(hearing);
    ruling_on_leaves(hearing);
    ruling_on_tier(hearing);
    ruling_on_paths(hearing);
    if (hearing->rulings->count > first)
        ruling_spare_the_spine(hearing, first);
}

struct localisation localise(struct pool *pool, const struct run *run,
                             const struct pair_results *results, struct agenda *agenda)
{
    struct localisation found = {.cohorts = cohorts_find(pool, run, results)};
    LIST_EACH (const struct cohort, cohort, &found.cohorts) {
        const struct hearing hearing = {pool, cohort, &found.rulings, agenda};
        if (ruling_on_majority(&hearing))
            continue;
        if (cohort->seating->leaves) {
            hear_by_leaves(&hearing);
        } else {
            ruling_on_tier(&hearing);
            ruling_on_paths(&hearing);
            ruling_on_outsiders(&hearing);
        }
        ruling_on_norm(&hearing);
    }
    compare_rails(pool, run, results, &found, agenda);
    return found;
}
