#include "judge/history/news.h"

#include "judge/history/clearance.h"
#include "judge/history/panel.h"
#include "model/history.h"
#include "model/omission.h"
#include "util/escape.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_SET = 8, MOST_UNTOLD = 1000 };

struct item {
    enum news_kind kind;
    struct concern concern;
};

struct ledger {
    struct pool *pool;
    const struct run *run;
    struct concerns found;
    struct concerns quiet; /* found too, but only as information */
    struct concerns muted;
    struct concerns open;
    LIST(struct item) items;
};

static void push(struct pool *pool, struct concerns *list, struct concern concern)
{
    struct concern *slot = LIST_PUSH(pool, list);
    if (slot)
        *slot = concern;
}

static void announce(struct ledger *ledger, enum news_kind kind, const struct concern *concern)
{
    struct item *item = LIST_PUSH(ledger->pool, &ledger->items);
    if (item)
        *item = (struct item){kind, *concern};
}

/* These are no faults, but whoever reads the mail wants to hear of them once. */
static bool is_event(const char *check)
{
    static const char *const events[] = {"drift.swapped", "drift.software", "drift.setting", NULL};
    return str_lookup(events, check) >= 0;
}

static bool takes_them_all(const struct finding *finding)
{
    static const char *const of_pairs[] = {"net.slow-link",    "net.unreachable", "net.one-way",
                                           "net.intermittent", "data.corrupt",    NULL};
    static const char *const of_sets[] = {"net.failing-set", "net.slow-set", NULL};
    if (finding->stage == STAGE_PAIRS)
        return finding->nodes.count == 2 && str_lookup(of_pairs, finding->check) >= 0;
    return finding->nodes.count <= LARGEST_SET && str_lookup(of_sets, finding->check) >= 0;
}

static const char *peers_of(struct pool *pool, const struct finding *finding, size_t own)
{
    struct strings others = {0};
    for (size_t i = 0; takes_them_all(finding) && i < finding->nodes.count; i++)
        if (i != own)
            strings_add(pool, &others, finding->nodes.at[i]);
    return others.count ? hostlist_fold(pool, &others) : "";
}

/* Some faults of the cluster stage show only in jobs of three nodes, or only in large ones. More
 * than half of the nodes of a tie hold both of its sides. */
static int64_t job_nodes_of(const struct run *run, const struct finding *finding)
{
    if (panel_is_tied(run, finding))
        return (int64_t)finding->nodes.count / 2 + 1;
    const size_t most = (3 * finding->nodes.count + 3) / 4;
    return finding->stage == STAGE_CLUSTER ? (int64_t)MIN_OF(MAX_OF(most, 3), run->nodes.count) : 1;
}

static int compare_concerns(const void *left, const void *right)
{
    const struct concern *a = left;
    const struct concern *b = right;
    int order = str_compare_natural(a->node, b->node);
    order = order ? order : strcmp(a->check, b->check);
    order = order ? order : str_compare_natural(a->peer, b->peer);
    order = order ? order : str_compare_natural(a->device, b->device);
    return order ? order : strcmp(a->summary, b->summary);
}

static void sort(struct concerns *concerns)
{
    if (concerns->at)
        qsort(concerns->at, concerns->count, sizeof *concerns->at, compare_concerns);
}

static void take_finding(struct ledger *ledger, const struct finding *finding)
{
    struct concerns *list = *finding->muted ? &ledger->muted
                            : finding->severity != SEVERITY_INFO || is_event(finding->check)
                                ? &ledger->found
                                : &ledger->quiet;
    const struct strings *nodes = &finding->nodes;
    const int64_t job_nodes = job_nodes_of(ledger->run, finding);
    for (size_t i = 0; i < MAX_OF(nodes->count, 1); i++)
        push(ledger->pool, list,
             (struct concern){.check = finding->check,
                              .severity = finding->severity,
                              .worst = finding->severity,
                              .stage = finding->stage,
                              .node = nodes->count ? escape_utf8(ledger->pool, nodes->at[i]) : "",
                              .peer = peers_of(ledger->pool, finding, i),
                              .device = finding->device,
                              .summary = *finding->summary ? finding->summary : finding->observed,
                              .since = ledger->run->started,
                              .seen = ledger->run->started,
                              .runs = 1,
                              .job_nodes = job_nodes,
                              .max_bytes = ledger->run->policy.max_bytes});
}

/* An absent node has a finding of its own, and a busy one gets node.stale if it stays so. */
static bool is_of_attendance(const struct run *run, const struct omission *omission)
{
    for (size_t i = 0; i < omission->nodes.count; i++)
        if (run_find_node(run, omission->nodes.at[i]) &&
            !attendance_is_passive(run, omission->nodes.at[i]))
            return false;
    return omission->nodes.count > 0;
}

static struct ledger open_ledger(struct pool *pool, const struct run *run)
{
    struct ledger ledger = {.pool = pool, .run = run};
    LIST_EACH (const struct finding, finding, &run->findings)
        take_finding(&ledger, finding);
    const struct omissions omissions = omissions_find(pool, run);
    /* What this run can do without, as GPUs under --engine tcp, is still missing. */
    LIST_EACH (const struct omission, omission, &omissions)
        if (!is_of_attendance(run, omission))
            take_finding(
                &ledger,
                &(struct finding){.check = CONCERN_INCOMPLETE,
                                  .severity = omission->incomplete ? SEVERITY_WARN : SEVERITY_INFO,
                                  .nodes = omission->nodes,
                                  .device = "",
                                  .summary = omission->text,
                                  .observed = "",
                                  .muted = ""});
    sort(&ledger.found);
    sort(&ledger.quiet);
    sort(&ledger.muted);
    return ledger;
}

static bool reads_alike(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789.");
        b += strspn(b, "0123456789.");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* One check may fault a node twice, and the figures in its words differ from run to run. So the
 * closest matches are made first. */
enum likeness { SAME_WORDS, SAME_BUT_FIGURES, SAME_PLACE, LIKENESS_COUNT };

/* Of devices named as "GPU[0-3]" or "GPU2 mlx5_2:1, GPU5 mlx5_5:1", how many are not in the other
 * list; and in *count how many there are. */
static size_t count_beyond(const char *devices, const char *others, size_t *count)
{
    struct pool pool = {0};
    const struct strings own = clearance_list_devices(&pool, devices);
    const struct strings known = clearance_list_devices(&pool, others);
    size_t beyond = 0;
    for (size_t i = 0; i < own.count; i++)
        beyond += !strings_contain(&known, own.at[i]);
    *count = own.count;
    pool_release(&pool);
    return beyond;
}

/* The rails on which a marginal node is caught differ from night to night. */
static bool is_same_place(const struct concern *now, const struct concern *earlier)
{
    size_t count = 0;
    return now->stage == STAGE_PAIRS || !*now->device || !*earlier->device ||
           count_beyond(now->device, earlier->device, &count) < count;
}

static bool has_spread(const struct concern *now, const struct concern *earlier)
{
    size_t count = 0;
    return now->stage == STAGE_INVENTORY && *earlier->device &&
           count_beyond(now->device, earlier->device, &count) > 0;
}

static bool continues(const struct concern *now, const struct concern *earlier,
                      enum likeness likeness)
{
    if (!str_equal(now->check, earlier->check) || !str_equal(now->peer, earlier->peer))
        return false;
    const bool same_device = str_equal(now->device, earlier->device);
    if (likeness == SAME_WORDS || is_event(now->check))
        return same_device && str_equal(now->summary, earlier->summary);
    if (likeness == SAME_BUT_FIGURES || str_equal(now->check, CONCERN_INCOMPLETE))
        return same_device && reads_alike(now->summary, earlier->summary);
    return same_device || is_same_place(now, earlier);
}

static bool has_like(const struct concerns *sorted, const struct concern *earlier)
{
    const struct concerns own = history_concerns_of(sorted, earlier->node);
    LIST_EACH (const struct concern, now, &own)
        if (continues(now, earlier, SAME_PLACE))
            return true;
    return false;
}

/* Returns whether it is still found. */
static bool follow(struct ledger *ledger, const struct concern *earlier, enum likeness likeness,
                   bool *taken)
{
    const struct concerns own = history_concerns_of(&ledger->found, earlier->node);
    LIST_EACH (struct concern, now, &own) {
        if (taken[now - ledger->found.at] || !continues(now, earlier, likeness))
            continue;
        taken[now - ledger->found.at] = true;
        now->since = earlier->since;
        now->worst = MAX_OF(now->severity, earlier->worst);
        now->runs = MIN_OF(MAX_OF(earlier->runs, 1), INT32_MAX) + 1;
        if (now->severity > earlier->worst || has_spread(now, earlier))
            announce(ledger, NEWS_WORSE, now);
        return true;
    }
    return false;
}

/* A muted one is dropped, so that it is news again when the mute ends. */
static void settle(struct ledger *ledger, struct clearance *clearance,
                   const struct concern *earlier)
{
    if (has_like(&ledger->muted, earlier) ||
        (earlier->stage == STAGE_PAIRS && has_like(&ledger->found, earlier)))
        return;
    if (!has_like(&ledger->quiet, earlier) && clearance_clears(clearance, earlier)) {
        if (!is_event(earlier->check))
            announce(ledger, NEWS_CLEARED, earlier);
    } else if (!history_has_forgotten(ledger->run, earlier->seen)) {
        struct concern carried = *earlier;
        carried.carried = true;
        push(ledger->pool, &ledger->open, carried);
    }
}

/* One slow node may be told in one finding or in several, as its rails read alike or not. */
static bool is_part_of_known(const struct ledger *ledger, const struct concern *now,
                             const bool *taken)
{
    const struct concerns own = history_concerns_of(&ledger->found, now->node);
    LIST_EACH (const struct concern, known, &own)
        if (now->stage == STAGE_PAIRS && taken[known - ledger->found.at] &&
            known->severity >= now->severity && continues(now, known, SAME_PLACE))
            return true;
    return false;
}

static struct concerns unite(struct pool *pool, const struct concerns *a, const struct concerns *b)
{
    struct concerns all = {0};
    for (size_t i = 0; i < a->count + b->count; i++)
        push(pool, &all, i < a->count ? a->at[i] : b->at[i - a->count]);
    sort(&all);
    return all;
}

/* `muted` is what the run before found besides `earlier`, and `known` names its cluster. */
static struct clearance open_clearance(const struct ledger *ledger, const struct concerns *earlier,
                                       const struct concerns *muted, struct strings known)
{
    struct pool *pool = ledger->pool;
    const struct concerns unmuted = unite(pool, &ledger->found, &ledger->quiet);
    return (struct clearance){.pool = pool,
                              .run = ledger->run,
                              .earlier = unite(pool, earlier, muted),
                              .now = unite(pool, &unmuted, &ledger->muted),
                              .known = known};
}

static void balance(struct ledger *ledger, const struct concerns *earlier,
                    struct clearance clearance)
{
    bool *taken = pool_array(ledger->pool, ledger->found.count, sizeof *taken);
    bool *followed = pool_array(ledger->pool, earlier->count, sizeof *followed);
    if (!taken || !followed)
        return;
    for (enum likeness likeness = SAME_WORDS; likeness < LIKENESS_COUNT; likeness++)
        for (size_t i = 0; i < earlier->count; i++)
            followed[i] = followed[i] || follow(ledger, &earlier->at[i], likeness, taken);
    for (size_t i = 0; i < earlier->count; i++)
        if (!followed[i])
            settle(ledger, &clearance, &earlier->at[i]);
    for (size_t i = 0; i < ledger->found.count; i++) {
        if (!taken[i] && !is_part_of_known(ledger, &ledger->found.at[i], taken))
            announce(ledger, NEWS_NEW, &ledger->found.at[i]);
        push(ledger->pool, &ledger->open, ledger->found.at[i]);
    }
    sort(&ledger->open);
}

static int compare_tidings(const struct item *a, const struct item *b)
{
    int order = (int)a->kind - (int)b->kind;
    order = order ? order : (int)b->concern.severity - (int)a->concern.severity;
    order = order ? order : strcmp(a->concern.check, b->concern.check);
    order = order ? order : str_compare_natural(a->concern.device, b->concern.device);
    return order ? order : strcmp(a->concern.summary, b->concern.summary);
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    const int order = compare_tidings(a, b);
    return order ? order : str_compare_natural(a->concern.node, b->concern.node);
}

static struct news_list gather(struct ledger *ledger)
{
    struct news_list list = {0};
    struct news *news = NULL;
    if (ledger->items.at)
        qsort(ledger->items.at, ledger->items.count, sizeof *ledger->items.at, compare_items);
    LIST_EACH (const struct item, item, &ledger->items) {
        const struct concern *c = &item->concern;
        if (!news || compare_tidings(item - 1, item)) {
            news = LIST_PUSH(ledger->pool, &list);
            if (!news)
                break;
            *news = (struct news){item->kind, c->check,   c->severity, {0},
                                  c->device,  c->summary, c->since};
        }
        news->since = strcmp(c->since, news->since) < 0 ? c->since : news->since;
        if (*c->node &&
            (!news->nodes.count || !str_equal(news->nodes.at[news->nodes.count - 1], c->node)))
            strings_add(ledger->pool, &news->nodes, c->node);
    }
    return list;
}

static void publish(struct run *run, const struct news *news)
{
    struct news *slot = LIST_PUSH(&run->pool, &run->history.news);
    if (slot)
        schema_copy(&run->pool, &news_schema, slot, news);
}

void news_publish(struct pool *scratch, struct run *run)
{
    struct ledger ledger = open_ledger(scratch, run);
    const struct concerns *earlier = &run->history.earlier;
    struct strings known = {0};
    LIST_EACH (const struct visit, visit, &run->history.visits)
        strings_add(scratch, &known, visit->node);
    balance(&ledger, earlier, open_clearance(&ledger, earlier, &(struct concerns){0}, known));
    const struct news_list list = gather(&ledger);
    LIST_EACH (const struct concern, concern, &ledger.open) {
        struct concern *slot = LIST_PUSH(&run->pool, &run->history.open);
        if (slot)
            schema_copy(&run->pool, &concern_schema, slot, concern);
    }
    const struct news_list *untold = &run->history.untold;
    for (size_t i = untold->count - MIN_OF(untold->count, MOST_UNTOLD); i < untold->count; i++)
        publish(run, &untold->at[i]);
    LIST_EACH (const struct news, news, &list)
        publish(run, news);
}

struct news_list news_between(struct pool *pool, const struct run *old, const struct run *run)
{
    const struct ledger before = open_ledger(pool, old);
    struct ledger ledger = open_ledger(pool, run);
    struct clearance clearance = {.pool = pool, .run = old};
    struct strings known = {0};
    LIST_EACH (const struct node, node, &old->nodes)
        strings_add(pool, &known, node->name);
    balance(&ledger, &before.found, open_clearance(&ledger, &before.found, &before.muted, known));
    size_t kept = 0;
    LIST_EACH (const struct item, item, &ledger.items) {
        const struct concern *concern = &item->concern;
        const bool shared = item->kind != NEWS_NEW || (clearance_covers(&clearance, concern) &&
                                                       !has_like(&before.muted, concern));
        if (shared && !str_starts_with(concern->check, "drift."))
            ledger.items.at[kept++] = *item;
    }
    ledger.items.count = kept;
    return gather(&ledger);
}
