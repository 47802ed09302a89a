#include "judge/history/yardstick.h"

#include "judge/history/yardstick_pairs.h"
#include "judge/inside/pace.h"
#include "judge/load/standing.h"
#include "model/history.h"
#include "model/site_settings.h"
#include "util/stats.h"
#include "util/str.h"

#include <math.h>
#include <string.h>

/* So many witnesses give a steady median, and let the checks within nodes use their closest limit.
 */
enum { ENOUGH_WITNESSES = 3 };

/* A port that is down on most nodes passes for a spare, and none of them is named. */
static bool are_ports_up(struct pool *pool, const struct node *node, const char *devices)
{
    const struct strings named = clearance_list_devices(pool, devices);
    const bool cut = strstr(devices, "...");
    LIST_EACH (const struct port, port, &node->ports)
        if (port->state != PORT_ACTIVE && !site_excludes_port(node, port) &&
            (cut || strings_contain(&named, port_label(pool, port))))
            return false;
    return true;
}

/* Of two nodes that differ, a vote names at least one. */
static bool shows_facts(const struct clearance *clearance, const struct panel *panel,
                        const struct concern *concern, const struct node *node)
{
    if (panel->whole)
        return true;
    if (str_equal(concern->check, "rdma.port-down"))
        return are_ports_up(clearance->pool, node, concern->device) ||
               2 * panel->witnesses >= panel->present;
    return panel->witnesses ||
           (concern->job_nodes > 1 && (int64_t)panel->fellows >= concern->job_nodes);
}

static bool uses_all(struct pool *pool, const struct run *run, struct site site,
                     const struct strings *named)
{
    const struct strings used = clearance_list_devices(pool, site_devices(pool, run, site));
    for (size_t i = 0; i < named->count; i++)
        if (!strings_contain(&used, named->at[i]))
            return false;
    return true;
}

/* The speed of the same test on the first few witnesses, or NAN. */
static double find_witnessed_gbs(const struct clearance *clearance, const struct panel *panel,
                                 struct site site)
{
    double speeds_gbs[ENOUGH_WITNESSES];
    size_t count = 0;
    for (site.node = 0; site.node < clearance->run->nodes.count; site.node++) {
        if (count == ENOUGH_WITNESSES || !panel->seats[site.node].witness)
            continue;
        LIST_EACH (const struct trial, trial, &clearance->trials[site.node])
            if (count < ENOUGH_WITNESSES && !trial->retest && site_equal(trial->site, site))
                speeds_gbs[count++] = trial_gbs(trial);
    }
    return stats_median(speeds_gbs, count);
}

/* The check goes by the upper quartile, and is lenient with few nodes. Where witnesses are too few
 * for it, the node must keep up with them, or a part of a lone node with its other parts. */
static bool shows_gpus(struct clearance *clearance, const struct panel *panel,
                       const struct concern *concern, size_t node)
{
    struct pool *pool = clearance->pool;
    const struct run *run = clearance->run;
    if (panel->whole ||
        (panel->witnesses >= ENOUGH_WITNESSES && 4 * panel->witnesses > panel->present))
        return true;
    if (!clearance->trials && (clearance->trials = trials_find(pool, run)))
        pace_weigh(pool, run, clearance->trials);
    if (!clearance->trials)
        return false;
    const struct strings named = clearance_list_devices(pool, concern->device);
    struct reals shares[COLLECTIVE_COUNT] = {0};
    LIST_EACH (const struct trial, trial, &clearance->trials[node]) {
        if (trial->retest || trial->stage != concern->stage ||
            !uses_all(pool, run, trial->site, &named))
            continue;
        const bool within = named.count && trial->control && trial->control->site.node == node &&
                            panel->present == 1;
        const double sound_gbs =
            within ? trial->typical_gbs : find_witnessed_gbs(clearance, panel, trial->site);
        reals_add(pool, &shares[trial->site.collective], trial_gbs(trial) / sound_gbs);
    }
    double least = NAN;
    for (size_t i = 0; i < COLLECTIVE_COUNT; i++)
        least = shares[i].count ? fmin(least, stats_median(shares[i].at, shares[i].count)) : least;
    /* A run too small to time a transfer with a witness can still show that it no longer fails. */
    return isnan(least) ? panel->witnesses > 0 : least >= run->policy.slow_percent / 100;
}

static bool was_slow(const struct clearance *clearance, const struct concern *concern,
                     const struct load *load)
{
    const struct concerns own = history_concerns_of(&clearance->earlier, load->node);
    LIST_EACH (const struct concern, other, &own) {
        const struct strings named = clearance_list_devices(clearance->pool, other->device);
        if (str_equal(other->check, concern->check) && strings_contain(&named, load->device))
            return true;
    }
    return false;
}

/* The check goes by the median GPU. Any GPU of the class that was not slow is a witness. */
static bool shows_compute(const struct clearance *clearance, const struct panel *panel,
                          const struct concern *concern)
{
    struct pool *pool = clearance->pool;
    const struct run *run = clearance->run;
    if (panel->whole || 2 * panel->witnesses > panel->present)
        return true;
    const struct strings named = clearance_list_devices(pool, concern->device);
    struct reals sound = {0};
    double least_tflops = NAN;
    LIST_EACH (const struct load, load, &run->loads) {
        const struct node *node = run_find_node(run, load->node);
        if (!node || load->retest || !panel->seats[node - run->nodes.at].present)
            continue;
        if (str_equal(load->node, concern->node) && strings_contain(&named, load->device))
            least_tflops = fmin(least_tflops, standing_tflops(load));
        else if (!was_slow(clearance, concern, load))
            reals_add(pool, &sound, standing_tflops(load));
    }
    return sound.count && least_tflops >= stats_median(sound.at, sound.count) *
                                              run->policy.site.compute_percent / 100;
}

bool yardstick_is_sound(struct clearance *clearance, const struct concern *concern)
{
    const struct node *node = run_find_node(clearance->run, concern->node);
    if (!node || panel_measure(concern->check) == MEASURE_NONE)
        return true;
    const size_t at = (size_t)(node - clearance->run->nodes.at);
    struct panel *panel = panel_find(clearance, concern, at);
    /* The same lack of speed may now be told by another check. */
    if (!panel || (panel->measure != MEASURE_FACTS && panel->seats[at].accused))
        return false;
    if (panel->measure == MEASURE_FACTS)
        return shows_facts(clearance, panel, concern, node);
    if (panel->measure == MEASURE_GPUS)
        return shows_gpus(clearance, panel, concern, at);
    if (panel->measure == MEASURE_COMPUTE)
        return shows_compute(clearance, panel, concern);
    if (!panel->shown)
        panel->shown = yardstick_pairs_show(clearance, panel);
    return panel->shown && panel->shown[at];
}
