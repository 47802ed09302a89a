/* A pair is as fast as its slower end, so even a sound node reads slow among slow ones. The speed
 * that a run takes for typical must be that of witnesses with each other, now or earlier. */
#include "judge/history/yardstick_pairs.h"

#include "model/score.h"
#include "util/stats.h"
#include "util/str.h"

#include <limits.h>
#include <math.h>

/* Pairs across the spine may be slower without a fault. */
#define SOUND_QUANTILE 0.75
/* Slow pairs among few pass for noise, so no noise excuses less than this share of a speed. */
#define NOISIEST_SHARE 0.85

/* What witnesses tell of the results that share a struct pair_level. */
struct testimony {
    double typical_gbs;
    double least_share;
    size_t nodes;
    size_t proven; /* the witnesses among those that met another */
    struct reals now_gbs;
    struct reals earlier_gbs;
    size_t last_node; /* that each count took in, plus one */
    size_t last_proven;
};

enum trust { TRUST_UNKNOWN, TRUST_SOUND, TRUST_TOO_SLOW, TRUST_COUNT };

static bool is_paced(const struct pair_result *result)
{
    return result->measurement && result->level.typical_gbs > 0;
}

/* The share of a sound speed that one rail of a sound node reaches. */
static double least_share(const struct run *run, const struct pair_level *level)
{
    return fmin(fmax(level->slow_gbs / level->typical_gbs, NOISIEST_SHARE),
                run->policy.slow_percent / 100);
}

static bool is_fast(const struct run *run, const struct pair_result *result)
{
    return result->gbs >= least_share(run, &result->level) * result->level.typical_gbs;
}

static bool find_pairs(struct clearance *clearance)
{
    struct pool *pool = clearance->pool;
    if (clearance->pairs_of)
        return true;
    clearance->pairs = pair_results_find(pool, clearance->run);
    clearance->pairs_of = pool_array(pool, clearance->run->nodes.count, sizeof(struct positions));
    for (size_t i = 0; clearance->pairs_of && i < clearance->pairs.count; i++)
        for (size_t end = 0; end < 2 && is_paced(&clearance->pairs.at[i]); end++)
            positions_add(pool, &clearance->pairs_of[clearance->pairs.at[i].ends[end]], i);
    return clearance->pairs_of;
}

static bool is_of_witnesses(const struct panel *panel, const struct pair_result *result)
{
    const struct seat *a = &panel->seats[result->ends[0]];
    const struct seat *b = &panel->seats[result->ends[1]];
    return a->witness && b->witness && !(a->linked && b->linked);
}

static void hear_this_run(const struct clearance *clearance, const struct panel *panel,
                          struct testimony *all)
{
    for (size_t node = 0; node < clearance->run->nodes.count; node++) {
        LIST_EACH (const size_t, index, &clearance->pairs_of[node]) {
            const struct pair_result *result = &clearance->pairs.at[*index];
            struct testimony *level = &all[result->level.id];
            level->typical_gbs = result->level.typical_gbs;
            level->least_share = least_share(clearance->run, &result->level);
            level->nodes += level->last_node != node + 1;
            level->last_node = node + 1;
            if (!is_of_witnesses(panel, result))
                continue;
            level->proven += level->last_proven != node + 1;
            level->last_proven = node + 1;
        }
    }
    LIST_EACH (const struct pair_result, result, &clearance->pairs) {
        struct testimony *level = &all[result->level.id];
        if (is_paced(result) && 2 * level->proven <= level->nodes && is_of_witnesses(panel, result))
            reals_add(clearance->pool, &level->now_gbs, result->gbs);
    }
}

static bool is_same_test(const struct run *run, const struct score *score,
                         const struct pair_result *result, size_t node)
{
    const struct measurement *m = result->measurement;
    const char *port = pair_result_port(run, result, node);
    return score->bytes == m->bytes && score->shared == m->shared &&
           str_equal(score->engine, engine_kind_names[m->engine]) &&
           str_equal(score->device, *port ? port : pair_result_device(run, result, node));
}

static void hear_baseline(const struct clearance *clearance, const struct panel *panel,
                          struct testimony *all)
{
    const struct run *run = clearance->run;
    LIST_EACH (const struct score, score, &run->baseline.scores) {
        const struct node *node =
            !score->far && score_is_of(score, STAGE_PAIRS) ? run_find_node(run, score->node) : NULL;
        const size_t at = node ? (size_t)(node - run->nodes.at) : 0;
        if (!node || !panel->seats[at].witness ||
            panel_suspects(clearance, panel->concern, score->peer))
            continue;
        LIST_EACH (const size_t, index, &clearance->pairs_of[at]) {
            const struct pair_result *result = &clearance->pairs.at[*index];
            if (is_same_test(run, score, result, at))
                reals_add(clearance->pool, &all[result->level.id].earlier_gbs, score->busbw_gbs);
        }
    }
}

/* The typical speed as a share of the witnesses', or NAN. */
static double share_of_sound(const struct testimony *level)
{
    const struct reals *now = &level->now_gbs;
    const struct reals *earlier = &level->earlier_gbs;
    if (now->count)
        return level->typical_gbs / stats_quantile(now->at, now->count, SOUND_QUANTILE);
    return earlier->count ? level->typical_gbs / stats_median(earlier->at, earlier->count) : NAN;
}

/* One rail has few readings and is allowed their noise. The middle one of all rails is not. */
static enum trust weigh(const struct run *run, const struct testimony *level, double middle_share)
{
    if (2 * level->proven > level->nodes)
        return TRUST_SOUND;
    if (share_of_sound(level) >= level->least_share &&
        middle_share >= run->policy.slow_percent / 100)
        return TRUST_SOUND;
    /* The whole cluster may have lost speed, so falling short of earlier figures proves nothing. */
    return level->now_gbs.count ? TRUST_TOO_SLOW : TRUST_UNKNOWN;
}

/* By the id of the level. */
static enum trust *weigh_levels(const struct clearance *clearance, const struct panel *panel)
{
    size_t count = 1;
    LIST_EACH (const struct pair_result, result, &clearance->pairs)
        count = MAX_OF(count, result->level.id + 1);
    struct testimony *all = pool_array(clearance->pool, count, sizeof *all);
    enum trust *trusts = pool_array(clearance->pool, count, sizeof *trusts);
    double *shares = pool_array(clearance->pool, count, sizeof *shares);
    if (!all || !trusts || !shares)
        return NULL;
    hear_this_run(clearance, panel, all);
    bool wanting = false;
    for (size_t id = 0; id < count; id++)
        wanting |= all[id].nodes && !all[id].proven;
    if (wanting && panel->witnesses)
        hear_baseline(clearance, panel, all);
    for (size_t id = 0; id < count; id++)
        shares[id] = share_of_sound(&all[id]);
    const double middle_share = stats_median(shares, count);
    for (size_t id = 0; id < count; id++)
        trusts[id] = weigh(clearance->run, &all[id], middle_share);
    return trusts;
}

/* A rail has a level for each class of partner, and one sound one will do. On a few nodes the check
 * may put a node's slow pairs down to the spine, so the node must also have had a fast one. */
static bool is_sound_on_every_rail(const struct clearance *clearance, const struct panel *panel,
                                   const enum trust *trusts, size_t node)
{
    uint64_t rails[TRUST_COUNT] = {0};
    uint64_t fast = 0;
    LIST_EACH (const size_t, index, &clearance->pairs_of[node]) {
        const struct pair_result *result = &clearance->pairs.at[*index];
        const uint64_t rail = UINT64_C(1) << (uint64_t)result->rail % (CHAR_BIT * sizeof rail);
        rails[trusts[result->level.id]] |= rail;
        fast |= is_fast(clearance->run, result) ? rail : 0;
    }
    if (panel->whole)
        return !(rails[TRUST_TOO_SLOW] & ~rails[TRUST_SOUND]);
    const uint64_t all = rails[TRUST_UNKNOWN] | rails[TRUST_SOUND] | rails[TRUST_TOO_SLOW];
    return (rails[TRUST_SOUND] & fast) == all;
}

/* A group is fast within, so only its pairs with the others tell. Where those are slow, the check
 * takes them for a tier of the fabric unless the others are over twice as many. */
static bool has_group_crossed(const struct clearance *clearance, const struct panel *panel)
{
    size_t count = 0;
    size_t slow = 0;
    LIST_EACH (const struct pair_result, result, &clearance->pairs) {
        const struct seat *a = &panel->seats[result->ends[0]];
        const struct seat *b = &panel->seats[result->ends[1]];
        if (is_paced(result) && ((a->fellow && b->witness) || (a->witness && b->fellow))) {
            count++;
            slow += !is_fast(clearance->run, result);
        }
    }
    if (!count)
        return panel->whole && !panel->witnesses;
    return 2 * slow < count || panel->whole || 3 * panel->witnesses > 2 * panel->present;
}

bool *yardstick_pairs_show(struct clearance *clearance, const struct panel *panel)
{
    const size_t count = clearance->run->nodes.count;
    const enum trust *trusts = find_pairs(clearance) ? weigh_levels(clearance, panel) : NULL;
    bool *shown = trusts ? pool_array(clearance->pool, count, sizeof *shown) : NULL;
    if (str_equal(panel->concern->check, "net.slow-group") && !has_group_crossed(clearance, panel))
        return shown;
    for (size_t node = 0; shown && node < count; node++)
        shown[node] =
            panel->seats[node].fellow && is_sound_on_every_rail(clearance, panel, trusts, node);
    return shown;
}
