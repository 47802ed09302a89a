/* Jobs of a soak that slowed down, suddenly or by degrees. */
#include "judge/check.h"
#include "judge/evidence.h"
#include "model/words.h"
#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>

/* Fewer intervals in a quarter show nothing of the noise. */
enum { LEAST_FOR_PACE = 2, LEAST_FOR_ENDS = 3 };

static struct answer basis(const struct judge *judge, size_t node, bool ends)
{
    const struct soak *soak = &judge->run->soak;
    if (!soak_is_asked(soak))
        return NOT_APPLICABLE;
    struct answer answer = NOT_CHECKED("no result from the soak");
    for (size_t job = 0; job < soak->jobs.count; job++) {
        if (!strings_contain(&soak->jobs.at[job].nodes, judge->subjects[node].node->name))
            continue;
        if (!soak_can_time(soak))
            answer = NOT_CHECKED("a soak of under 6 s is too short to judge its pace");
        else if (ends && soak->jobs.at[job].changed)
            answer = NOT_CHECKED("the nodes of its job changed during the soak");
        else if (soak_quarter(judge->pool, soak, job, false).intervals <
                 (ends ? LEAST_FOR_ENDS : LEAST_FOR_PACE))
            answer = NOT_CHECKED("the soak had too few windows");
        else
            return PASSED;
    }
    return answer;
}

static void give_basis(struct judge *judge, bool ends)
{
    for (size_t node = 0; node < judge->run->nodes.count; node++)
        answer_give(judge, node, NULL, basis(judge, node, ends));
}

static const char *say_us(struct pool *pool, double time_us)
{
    return units_seconds(pool, words_quantity(time_us) / 1e6);
}

/* NULL in a stored run that is damaged. */
static const struct soak_job *job_of(const struct soak *soak, const struct slow_spell *spell)
{
    return spell->job >= 1 && (size_t)spell->job <= soak->jobs.count
               ? &soak->jobs.at[spell->job - 1]
               : NULL;
}

static const char *say_spell(struct pool *pool, const struct soak *soak,
                             const struct slow_spell *spell)
{
    return pool_printf(
        pool,
        "the median step of job %" PRId64 " on %s went from %s, in the window from %s, to %s, "
        "starting in that from %s; %s",
        spell->job, words_hosts(pool, &job_of(soak, spell)->nodes, HOSTS_COLUMNS),
        say_us(pool, spell->usual_us), soak_moment(pool, soak, spell->sound_s),
        say_us(pool, spell->slow_us), soak_moment(pool, soak, spell->from_s),
        !isfinite(spell->until_s)
            ? "it stayed so"
            : pool_printf(pool, "that ended at %s", soak_moment(pool, soak, spell->until_s)));
}

static struct draft draft_spell(struct pool *pool, const struct soak *soak,
                                const struct slow_spell *spell)
{
    return (struct draft){
        .node = NO_NODE,
        .summary = pool_printf(pool, "job %" PRId64 " slowed %s-fold at %s", spell->job,
                               units_figure(pool, words_quantity(spell->slow_us / spell->usual_us)),
                               soak_moment(pool, soak, spell->from_s)),
        .observed = say_spell(pool, soak, spell),
        .expected =
            pool_printf(pool, "steps of about %s throughout", say_us(pool, spell->usual_us)),
        .stage = STAGE_PAIRS,
    };
}

static struct counters counters_since(struct pool *pool, const struct soak *soak, const char *node,
                                      double since_s)
{
    struct counters risen = {0};
    LIST_EACH (const struct soak_counter, sum, &soak->counters) {
        struct counter *counter =
            str_equal(sum->node, node) && sum->last_s >= since_s ? LIST_PUSH(pool, &risen) : NULL;
        if (counter)
            *counter = (struct counter){sum->node, sum->device, sum->name, sum->rise};
    }
    return risen;
}

static void report_node(struct judge *judge, const struct slow_spell *spell, const char *name)
{
    struct pool *pool = judge->pool;
    const struct soak *soak = &judge->run->soak;
    const size_t node = judge_position(judge, name);
    if (node == NO_NODE || judge_named(judge, judge->check->id, node))
        return;
    const struct counters risen = counters_since(pool, soak, name, spell->sound_s);
    struct draft draft = draft_spell(pool, soak, spell);
    draft.node = node;
    draft.observed = evidence_with_counters(
        pool,
        pool_printf(pool,
                    "%s; in pairs, this node was then slower than at the start with three "
                    "partners",
                    draft.observed),
        &risen);
    judge_add(judge, draft);
}

static void report_link(struct judge *judge, const struct slow_spell *spell, size_t first)
{
    struct pool *pool = judge->pool;
    const struct soak *soak = &judge->run->soak;
    const size_t ends[] = {judge_position(judge, spell->links.at[first]),
                           judge_position(judge, spell->links.at[first + 1])};
    if (ends[0] == NO_NODE || ends[1] == NO_NODE ||
        (judge_named(judge, judge->check->id, ends[0]) &&
         judge_named(judge, judge->check->id, ends[1])))
        return;
    struct draft draft = draft_spell(pool, soak, spell);
    draft.summary = pool_printf(pool, "%s, on the path between %s and %s", draft.summary,
                                judge_name(judge, ends[0]), judge_name(judge, ends[1]));
    draft.observed = pool_printf(
        pool, "%s; these two were then slow with each other, twice, and not with other partners",
        draft.observed);
    draft.unsure = true;
    for (size_t end = 0; end < COUNT_OF(ends); end++) {
        draft.node = ends[end];
        judge_add(judge, draft);
    }
}

/* Another spell at the same time may have found the node that this one's search missed. */
static bool is_explained(const struct judge *judge, const struct slow_spell *spell)
{
    const struct soak *soak = &judge->run->soak;
    LIST_EACH (const struct slow_spell, other, &soak->slow_spells) {
        if (other->until_s < spell->from_s || spell->until_s < other->from_s)
            continue;
        for (size_t i = 0; i < other->nodes.count; i++)
            if (strings_contain(&job_of(soak, spell)->nodes, other->nodes.at[i]))
                return true;
        if (other->job == spell->job && other->links.count)
            return true;
    }
    return false;
}

void check_net_slowdown(struct judge *judge)
{
    const struct soak *soak = &judge->run->soak;
    const struct slow_spell *longest = NULL;
    give_basis(judge, false);
    LIST_EACH (const struct slow_spell, spell, &soak->slow_spells) {
        if (!job_of(soak, spell))
            continue;
        for (size_t i = 0; i < spell->nodes.count; i++)
            report_node(judge, spell, spell->nodes.at[i]);
        if (slow_spell_counts(spell) && !is_explained(judge, spell) &&
            (!longest || spell->windows > longest->windows))
            longest = spell;
    }
    /* After the nodes, so that a link's end is still named for a fault of its own. */
    LIST_EACH (const struct slow_spell, spell, &soak->slow_spells)
        for (size_t i = 0; job_of(soak, spell) && i + 1 < spell->links.count; i += 2)
            report_link(judge, spell, i);
    if (!longest)
        return;
    struct draft draft = draft_spell(judge->pool, soak, longest);
    draft.summary =
        pool_printf(judge->pool, "%s; no one node was found to be the cause", draft.summary);
    draft.with = &job_of(soak, longest)->nodes;
    draft.unsure = draft.milder = true;
    draft.confidence = CONFIDENCE_LOW;
    judge_add(judge, draft);
}

static bool has_spell_after(const struct soak *soak, size_t job, double at_s)
{
    LIST_EACH (const struct slow_spell, spell, &soak->slow_spells)
        if (spell->job == (int64_t)job + 1 && !(spell->until_s <= at_s) && slow_spell_counts(spell))
            return true;
    return false;
}

void check_perf_decline(struct judge *judge)
{
    struct pool *pool = judge->pool;
    const struct soak *soak = &judge->run->soak;
    give_basis(judge, true);
    for (size_t job = 0; soak_can_time(soak) && job < soak->jobs.count; job++) {
        const struct soak_quarter start = soak_quarter(pool, soak, job, false);
        const struct soak_quarter end = soak_quarter(pool, soak, job, true);
        if (soak->jobs.at[job].changed || start.intervals < LEAST_FOR_ENDS ||
            !(end.low_us > start.high_us * (1 + judge->run->policy.drift_percent / 100)) ||
            has_spell_after(soak, job, end.from_s))
            continue;
        const struct strings *nodes = &soak->jobs.at[job].nodes;
        const char *summary = pool_printf(
            pool, "the steps of job %zu on %s grew from %s at the start to %s at the end", job + 1,
            words_hosts(pool, nodes, HOSTS_COLUMNS), say_us(pool, start.median_us),
            say_us(pool, end.median_us));
        judge_add(judge, (struct draft){.node = NO_NODE,
                                        .summary = summary,
                                        .observed = summary,
                                        .expected = "the same pace at the end as at the start",
                                        .stage = STAGE_CLUSTER,
                                        .with = nodes,
                                        .confidence = CONFIDENCE_MEDIUM});
    }
}
