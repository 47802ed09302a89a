#include "plan/soak/vigil.h"

#include "plan/soak/opening.h"
#include "plan/soak/teams.h"
#include "util/random.h"
#include "util/stats.h"

#include <math.h>

/* The jobs stand still during a search, so trouble that eludes it is not sought for ever. */
enum { MOST_SEARCHES = 3, MOST_SPELLS = 64 };

static size_t roll_of(const struct positions *team)
{
    size_t roll = 0;
    LIST_EACH (const size_t, node, team)
        roll += (size_t)random_next(&(struct random){*node});
    return roll;
}

static void end_spells(struct soaker *soaker, size_t team, double at_s)
{
    LIST_EACH (struct slow_spell, spell, &soaker->soak->slow_spells)
        if (spell->job == (int64_t)team + 1 && isnan(spell->until_s))
            spell->until_s = at_s;
    soaker->trackers[team].spell = NOBODY;
}

/* Once the list is full, the shortest spell that is over and names no node makes room. */
static size_t find_room(struct run *run)
{
    struct soak *soak = &run->soak;
    if (soak->slow_spells.count < MOST_SPELLS)
        return LIST_PUSH(&run->pool, &soak->slow_spells) ? soak->slow_spells.count - 1 : NOBODY;
    const struct slow_spell *spells = soak->slow_spells.at;
    size_t least = NOBODY;
    for (size_t i = 0; i < soak->slow_spells.count; i++)
        if (!isnan(spells[i].until_s) && !slow_spell_is_traced(&spells[i]) &&
            (least == NOBODY || spells[i].windows < spells[least].windows))
            least = i;
    return least;
}

static void begin_spell(struct soaker *soaker, size_t team)
{
    struct tracker *tracker = &soaker->trackers[team];
    const struct tempo *tempo = &tracker->tempo;
    tracker->spell = find_room(soaker->planner->run);
    tracker->searches = 0;
    if (tracker->spell != NOBODY)
        soaker->soak->slow_spells.at[tracker->spell] = (struct slow_spell){
            .job = (int64_t)team + 1,
            .sound_s = tempo->sound_s,
            .from_s = tempo->changed_s,
            .until_s = NAN,
            .windows = TEMPO_STREAK,
            .usual_us = stats_round(tempo->before_us),
            .slow_us = tempo->slow_us,
        };
}

/* Returns the job's spell, if its cause should now be sought. */
static struct slow_spell *follow(struct soaker *soaker, size_t team, double at_s, double median_us)
{
    struct tracker *tracker = &soaker->trackers[team];
    const enum tempo_news news = tempo_take(&tracker->tempo, at_s, median_us);
    if (news == TEMPO_RECOVERED)
        end_spells(soaker, team, tracker->tempo.changed_s);
    if (news == TEMPO_SLOWED)
        begin_spell(soaker, team);
    if (news == TEMPO_STEADY || tracker->spell == NOBODY)
        return NULL;
    struct slow_spell *spell = &soaker->soak->slow_spells.at[tracker->spell];
    spell->windows += news == TEMPO_STILL_SLOW;
    spell->slow_us = tracker->tempo.slow_us;
    return slow_spell_is_traced(spell) || tracker->searches++ >= MOST_SEARCHES ? NULL : spell;
}

/* A job on other nodes has another pace. */
static void notice_change(struct soaker *soaker, size_t team, const struct positions *nodes,
                          double at_s)
{
    struct tracker *tracker = &soaker->trackers[team];
    const size_t roll = roll_of(nodes);
    if (tracker->tempo.learnt && tracker->roll != roll) {
        soaker->soak->jobs.at[team].changed = true;
        tracker->tempo = (struct tempo){0};
        tracker->by_pairs = false;
        end_spells(soaker, team, at_s);
    }
    tracker->roll = roll;
}

static void note_cause(struct soaker *soaker, size_t team, const struct cause *cause)
{
    struct run *run = soaker->planner->run;
    if (soaker->trackers[team].spell == NOBODY)
        return;
    struct slow_spell *spell = &run->soak.slow_spells.at[soaker->trackers[team].spell];
    LIST_EACH (const size_t, node, &cause->nodes)
        strings_add(&run->pool, &spell->nodes, run->nodes.at[*node].name);
    LIST_EACH (const size_t, node, &cause->links)
        strings_add(&run->pool, &spell->links, run->nodes.at[*node].name);
}

static int trace_spells(struct soaker *soaker, const struct positions *slowed, double ratio,
                        const struct positions *teams, struct pool *pool, struct error *err)
{
    struct search search = {.trouble = {TROUBLE_SLOW, ratio}};
    if (ring_search(soaker, &search, pool, err) < 0)
        return -1;
    LIST_EACH (const size_t, team, slowed) {
        const struct tracker *tracker = &soaker->trackers[*team];
        struct cause cause;
        if (ring_explain(soaker, &search, &teams[*team],
                         tracker->by_pairs ? NAN : tracker->tempo.before_us, pool, &cause, err) < 0)
            return -1;
        note_cause(soaker, *team, &cause);
    }
    return 0;
}

static int test_openings(struct soaker *soaker, const struct positions *timed,
                         const struct positions *teams, struct pool *pool, struct error *err)
{
    struct false_starts starts;
    if (opening_test(soaker, timed, teams, pool, &starts, err) < 0)
        return -1;
    LIST_EACH (const struct false_start, start, &starts) {
        tempo_unlearn(&soaker->trackers[start->team].tempo, start->usual_us);
        soaker->trackers[start->team].by_pairs = start->by_pairs;
        begin_spell(soaker, start->team);
        note_cause(soaker, start->team, &start->cause);
    }
    return 0;
}

/* Slow steps are few for their time, so those late in a window move its mean and not its median. */
static void note_lap(struct tracker *tracker, const struct stint *stint)
{
    const double lap_s = stint->seconds / (double)MAX_OF(stint->sample.calls, 1);
    tracker->in_doubt = tracker->lap_s > 0 && lap_s > tracker->lap_s * (1 + TEMPO_LEAST_RISE);
    tracker->lap_s = lap_s;
}

int vigil_watch_pace(struct soaker *soaker, const struct window *window,
                     const struct positions *teams, struct error *err)
{
    if (!soak_can_time(soaker->soak))
        return 0;
    struct pool pool = {0};
    struct positions timed = {0};
    struct positions slowed = {0};
    double ratio = INFINITY;
    for (size_t j = 0; j < window->round.jobs.count; j++) {
        const size_t team = window->teams.at[j];
        const struct take take = window_take(&window->round.jobs.at[j]);
        notice_change(soaker, team, &teams[team], window->from_s);
        if (!take.done)
            continue;
        positions_add(&pool, &timed, team);
        note_lap(&soaker->trackers[team], take.slowest);
        const struct slow_spell *spell = follow(soaker, team, window->from_s, take.median_us);
        if (spell) {
            positions_add(&pool, &slowed, team);
            ratio = fmin(ratio, spell->slow_us / spell->usual_us);
        }
    }
    int result = slowed.count ? trace_spells(soaker, &slowed, ratio, teams, &pool, err) : 0;
    if (result == 0)
        result = test_openings(soaker, &timed, teams, &pool, err);
    pool_release(&pool);
    return result;
}

bool vigil_is_in_doubt(const struct soaker *soaker)
{
    for (size_t team = 0; team < soaker->soak->jobs.count; team++) {
        const struct tracker *tracker = &soaker->trackers[team];
        if (tracker->failures >= MOST_FAILURES)
            continue;
        if (tracker->in_doubt || tracker->tempo.slower ||
            (tracker->spell != NOBODY &&
             !slow_spell_counts(&soaker->soak->slow_spells.at[tracker->spell])))
            return true;
    }
    return false;
}

static int trace_corruption(struct soaker *soaker, struct pool *pool, struct error *err)
{
    struct run *run = soaker->planner->run;
    struct search search = {.trouble.kind = TROUBLE_CORRUPT};
    if (soaker->corruption_searches >= MOST_SEARCHES)
        return 0;
    if (ring_search(soaker, &search, pool, err) < 0)
        return -1;
    soaker->corruption_searches += !search.culprits.count;
    LIST_EACH (const size_t, node, &search.culprits) {
        strings_add(&run->pool, &run->soak.corruption.nodes, run->nodes.at[*node].name);
        teams_dismiss(soaker, *node, "it corrupts data, and the soak went on without it");
    }
    return 0;
}

/* The search has added incidents of the culprit, none of which could name it by itself. */
static void blame(struct soaker *soaker, size_t node)
{
    struct run *run = soaker->planner->run;
    const char *name = run->nodes.at[node].name;
    LIST_EACH (struct incident, incident, &run->incidents) {
        if (incident->stage != STAGE_CLUSTER || *incident->node ||
            !strings_contain(&incident->nodes, name))
            continue;
        incident->node = name;
        incident->detail =
            pool_printf(&run->pool, "%s; it then failed with every partner, and they with no other",
                        incident->detail);
        break;
    }
    teams_dismiss(soaker, node, "it failed during the soak, which went on without it");
}

static bool is_whole(const struct soaker *soaker, const struct positions *team)
{
    LIST_EACH (const size_t, node, team)
        if (!soaker->nodes[*node].ranks.count)
            return false;
    return true;
}

/* Two nodes that failed with each other, also when retested, are judged as in the pairs stage. */
static void blame_link(struct run *run, size_t a, size_t b)
{
    LIST_EACH (struct incident, incident, &run->incidents) {
        if (*incident->node || incident->nodes.count != 2 ||
            !strings_contain(&incident->nodes, run->nodes.at[a].name) ||
            !strings_contain(&incident->nodes, run->nodes.at[b].name))
            continue;
        if (incident->stage == STAGE_PAIRS)
            return;
        incident->stage = STAGE_PAIRS;
        const struct incident first = *incident;
        struct incident *again = LIST_PUSH(&run->pool, &run->incidents);
        if (again) {
            *again = first;
            again->retest = true;
            again->round++;
        }
        return;
    }
}

/* A search's pairs that failed and led to nothing only repeat the job's failure. */
static void drop_echoes(struct run *run, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < run->incidents.count; i++)
        if (*run->incidents.at[i].node || run->incidents.at[i].stage != STAGE_CLUSTER)
            run->incidents.at[kept++] = run->incidents.at[i];
    run->incidents.count = kept;
}

static int trace_failures(struct soaker *soaker, const struct positions *failed,
                          const struct positions *teams, struct pool *pool, struct error *err)
{
    struct planner *planner = soaker->planner;
    const size_t earlier = planner->run->incidents.count;
    struct search search = {.trouble.kind = TROUBLE_FAILED};
    if (ring_search(soaker, &search, pool, err) < 0)
        return -1;
    LIST_EACH (const size_t, node, &search.culprits)
        blame(soaker, *node);
    LIST_EACH (const size_t, team, failed) {
        struct cause cause;
        if (ring_explain(soaker, &search, &teams[*team], 0, pool, &cause, err) < 0)
            return -1;
        for (size_t i = 0; i + 1 < cause.links.count; i += 2)
            blame_link(planner->run, cause.links.at[i], cause.links.at[i + 1]);
    }
    drop_echoes(planner->run, earlier);
    LIST_EACH (const size_t, team, failed) {
        if (!is_whole(soaker, &teams[*team]) || ++soaker->trackers[*team].failures < MOST_FAILURES)
            continue;
        LIST_EACH (const size_t, node, &teams[*team])
            planner_add_gap(planner, planner->run->nodes.at[*node].name,
                            "its job failed again and again, and was given up", true);
    }
    return 0;
}

int vigil_watch_faults(struct soaker *soaker, const struct window *window,
                       const struct positions *teams, struct error *err)
{
    if (soaker->planner->cluster->stop_reason)
        return 0;
    struct pool pool = {0};
    struct positions failed = {0};
    bool corrupt = false;
    for (size_t j = 0; j < window->round.jobs.count; j++) {
        const size_t team = window->teams.at[j];
        const struct take take = window_take(&window->round.jobs.at[j]);
        corrupt |= take.wrong > 0;
        if (team == NOBODY)
            soaker->traffic_failures += !take.done;
        else if (!take.done && is_whole(soaker, &teams[team]))
            positions_add(&pool, &failed, team);
    }
    int result = corrupt ? trace_corruption(soaker, &pool, err) : 0;
    if (result == 0 && failed.count)
        result = trace_failures(soaker, &failed, teams, &pool, err);
    pool_release(&pool);
    return result;
}
