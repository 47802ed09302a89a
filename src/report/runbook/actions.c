/* Part 1: an item for each root cause. */
#include "report/runbook/book.h"

#include "model/history.h"
#include "report/drain_case.h"
#include "util/hostlist.h"
#include "util/str.h"

#include <inttypes.h>
#include <string.h>

enum { HOSTS_COLUMNS = 40, FEWEST_INDEXED = 4, MOST_INDEXED = 30, MOST_CARRIED = 20 };

static const char *const urgencies[] = {
    [SEVERITY_INFO] = "no action needed",
    [SEVERITY_WARN] = "next working day",
    [SEVERITY_FAIL] = "now",
};

static enum duty duty_of(const struct finding *finding)
{
    static const char of_network[] =
        " net.link-degraded net.miscabled net.uplinks net.slow-group net.slow-link net.slow-rail"
        " net.slow-set net.failing-set net.unreachable net.tiers net.rail-only perf.rail"
        " perf.scaling rdma.partition-key rdma.subnet rdma.gid rdma.mtu odd.port-mtu env.qos ";
    if (str_lists(of_network, finding->check))
        return DUTY_NETWORK;
    if (str_starts_with(finding->check, "env.") || str_starts_with(finding->check, "tune.") ||
        str_lists(" odd.setting drift.setting ", finding->check))
        return DUTY_SETTINGS;
    return runbook_is_of_hardware(finding) ? DUTY_HARDWARE : DUTY_ON_CALL;
}

static void write_index(const struct book *book)
{
    struct pool *pool = book->pool;
    const struct causes *causes = &book->causes;
    if (causes->count < FEWEST_INDEXED)
        return;
    struct table table = {.pool = pool, .align = "rl"};
    table_row(&table, "item", "when", "what", "where", NULL);
    for (size_t i = 0; i < MIN_OF(causes->count, MOST_INDEXED); i++) {
        const struct finding *root = causes->at[i].root;
        table_row(&table, pool_printf(pool, "%zu", i + 1), urgencies[causes->at[i].worst->severity],
                  words_clip(pool, root->check, 24),
                  root->nodes.count ? words_hosts(pool, &root->nodes, 26) : "the cluster", NULL);
    }
    text_add(book->page->out, "\n");
    table_write(&table, book->page->out);
    if (causes->count > MOST_INDEXED)
        text_printf(book->page->out, "  ... and %zu more, none of them graver\n",
                    causes->count - MOST_INDEXED);
}

/* The nodes that failures name, either for their programs' doing or for anything else. */
static struct strings list_failed(const struct book *book, bool by_program)
{
    struct strings names = {0};
    LIST_EACH (const struct finding, finding, &book->run->findings)
        if (finding->severity == SEVERITY_FAIL && drain_is_programs_doing(finding) == by_program)
            for (size_t i = 0; i < finding->nodes.count; i++)
                strings_add(book->pool, &names, finding->nodes.at[i]);
    hostlist_settle(&names);
    return names;
}

static void write_containment(const struct book *book, const struct drain_cases *cases)
{
    struct pool *pool = book->pool;
    const struct run *run = book->run;
    struct strings sure = {0};
    struct strings suspect = {0};
    struct strings spared = {0};
    const struct strings by_program = list_failed(book, true);
    const struct strings otherwise = list_failed(book, false);
    for (size_t i = 0; i < run->nodes.count; i++) {
        const char *name = run->nodes.at[i].name;
        if (hostlist_among(&by_program, name) && !hostlist_among(&otherwise, name))
            strings_add(pool, &spared, name);
        else if (book->census.statuses[i] == STATUS_FAIL)
            strings_add(pool, cases->nodes[i].finding ? &sure : &suspect, name);
    }
    if (!sure.count && !suspect.count && !spared.count)
        return;
    text_add(book->page->out, "\n");
    if (sure.count)
        book_say(book, "First keep jobs off %s.", words_hosts(pool, &sure, BOOK_VALUE_COLUMNS));
    if (sure.count && book->slurm && !run->imported && !run->anonymized && !run->simulated) {
        book_say(book, "As a Slurm administrator, read drain.sh and run it.%s",
                 run->launcher == LAUNCHER_SRUN ? " Part 6 says how to retest a drained node."
                                                : "");
        book_command(book, "sh drain.sh");
    }
    if (suspect.count)
        book_say(book, "Start no new job on %s before a retest.",
                 words_hosts(pool, &suspect, BOOK_VALUE_COLUMNS));
    if (spared.count)
        book_say(book,
                 "Leave %s in service: a rank out of step is mostly the program's doing. Suspect a "
                 "node if that rank's output or dmesg shows a GPU error, if it falls behind in "
                 "different jobs, or if it fails its retest.",
                 words_hosts(pool, &spared, BOOK_VALUE_COLUMNS));
    if (book->crew_is_fit && !run->imported)
        book_say(book, "good.hostfile lists the nodes that are fit for work.");
}

/* A failure that drain.sh leaves alone still needs somebody to decide. */
static const char *say_standing(const struct book *book, const struct drain_cases *cases,
                                const struct cause *cause)
{
    const struct finding *worst = cause->worst;
    if (worst != cause->root || worst->severity != SEVERITY_FAIL || !worst->nodes.count ||
        book->run->imported || !book->network)
        return "";
    bool condemned = true;
    for (size_t i = 0; condemned && i < worst->nodes.count; i++) {
        const struct node *node = run_find_node(book->run, worst->nodes.at[i]);
        condemned = node && cases->nodes[node - book->run->nodes.at].finding;
    }
    LIST_EACH (const struct reprieve, reprieve, &cases->reprieves)
        if (!condemned && reprieve->finding == worst)
            return pool_printf(book->pool, "Retest before draining: %s.", reprieve->why);
    return "";
}

static const char *say_age(const struct book *book, const struct finding *finding)
{
    const struct concerns open = history_concerns_of(
        &book->run->history.open, finding->nodes.count ? finding->nodes.at[0] : "");
    LIST_EACH (const struct concern, concern, &open)
        if (str_equal(concern->check, finding->check) && concern->runs > 1)
            return pool_printf(book->pool, "in %" PRId64 " runs since %.10s", concern->runs,
                               concern->since);
    return "";
}

/* Of a hundred slow nodes, the first tells what to do. */
static size_t find_like(const struct causes *causes, size_t place)
{
    const struct finding *own = causes->at[place].root;
    size_t first = 0;
    while (!str_equal(causes->at[first].root->check, own->check) ||
           !str_equal(causes->at[first].root->cause, own->cause))
        first++;
    return first;
}

/* A check's fixed line starts on one node, and a search or a soak needs them all. */
static const char *say_retest(const struct book *book, const char *retest)
{
    if (!str_starts_with(retest, PACKAGE_NAME " tune") &&
        !str_starts_with(retest, PACKAGE_NAME " soak"))
        return retest;
    return pool_printf(book->pool, "%s%s", book_start(book, &book->crew),
                       retest + strlen(PACKAGE_NAME));
}

static void write_retests(const struct book *book, const struct cause *cause)
{
    struct strings commands = {0};
    if (*cause->root->retest)
        strings_add(book->pool, &commands, say_retest(book, cause->root->retest));
    /* What was put down to the root may have a cause of its own, which its own stage would show. */
    bool covered[STAGE_COUNT] = {[STAGE_INVENTORY] = true};
    covered[cause->root->stage] = true;
    for (size_t i = 0; i < cause->followers.count; i++) {
        const struct finding *follower = cause->followers.at[i];
        if (!*follower->retest || follower->severity == SEVERITY_INFO || covered[follower->stage])
            continue;
        covered[follower->stage] = true;
        strings_add_unique(book->pool, &commands, follower->retest);
    }
    /* Never folded, so that they can be pasted. */
    text_add(book->page->out, commands.count ? "  Retest\n" : "");
    for (size_t i = 0; i < commands.count; i++)
        text_printf(book->page->out, "    %s\n", words_plain(book->pool, commands.at[i]));
}

static void write_item(const struct book *book, const struct drain_cases *cases, size_t place)
{
    struct pool *pool = book->pool;
    const struct cause *cause = &book->causes.at[place];
    const struct finding *root = cause->root;
    const enum severity severity = cause->worst->severity;
    book_topic(book, pool_printf(pool, "%zu. %s %s", place + 1, page_severity(severity),
                                 words_clip(pool, root->check, NAME_COLUMNS)));
    page_paragraph(book->page, "", page_finding(book->page, root, HOSTS_COLUMNS));
    text_add(book->page->out, "\n");
    if (severity != SEVERITY_INFO) {
        const char *standing = say_standing(book, cases, cause);
        book_entry(
            book, "When",
            pool_printf(pool, "%s%s%s", urgencies[severity], *standing ? ". " : "", standing));
        const char *contact = book_contact(book, duty_of(root));
        book_entry(book, "Who", *contact ? contact : book_contact(book, DUTY_ON_CALL));
    }
    book_entry(book, "Muted", root->muted);
    book_entry(book, "Nodes", hostlist_fold(pool, &root->nodes));
    book_entry(book, "Device", root->device);
    book_entry(book, "Evidence", root->observed);
    book_entry(book, "Seen", say_age(book, root));
    book_entry(book, "Confidence", confidence_names[root->confidence]);
    book_entry(book, "Expected", root->expected);
    for (size_t i = 0; i < cause->followers.count; i++) {
        const struct finding *follower = cause->followers.at[i];
        book_entry(book, i ? "" : "May explain",
                   pool_printf(pool, "%s %s: %s", page_severity(follower->severity),
                               follower->check,
                               *follower->observed ? follower->observed : follower->summary));
    }
    const size_t like = find_like(&book->causes, place);
    if (like == place) {
        book_entry(book, "Likely cause", root->cause);
        book_entry(book, "Fix", root->fix);
    } else {
        book_entry(book, "Cause and fix", pool_printf(pool, "as in item %zu", like + 1));
    }
    write_retests(book, cause);
}

static void write_carried(const struct book *book)
{
    size_t count = 0;
    LIST_EACH (const struct concern, concern, &book->run->history.open) {
        if (!history_is_unsettled(concern))
            continue;
        if (!count)
            book_topic(book, "Still open from earlier runs, and not tested by this one");
        if (count++ < MOST_CARRIED)
            book_item(book, "%s",
                      words_plain(book->pool,
                                  pool_printf(book->pool, "%s %s %s%s%s (last seen %.10s)",
                                              page_severity(concern->severity), concern->check,
                                              concern->node, *concern->node ? ": " : "",
                                              concern->summary, concern->seen)));
    }
    if (count > MOST_CARRIED)
        book_item(book, "and %zu more, under history.open in report.json", count - MOST_CARRIED);
}

void runbook_actions(const struct book *book)
{
    const struct page *page = book->page;
    const struct causes *causes = &book->causes;
    struct drain_cases cases;
    if (!drain_cases_find(page, &cases))
        return;
    if (book->run->status == STATUS_PASS)
        book_say(book,
                 "Nothing needs fixing, in what was checked; the last part says what was not.%s",
                 causes->count ? " The items below are notes." : "");
    else if (!causes->count || causes->at->worst->severity == SEVERITY_INFO)
        book_say(book, "No fault was found, but the audit is incomplete: deal with the reasons "
                       "below, and run it again.");
    else
        book_say(book,
                 "%s%s. Once a fault is mended, its retest no longer names it, "
                 "and exits with 0 unless it finds another.",
                 causes->count < book->run->findings.count
                     ? pool_printf(book->pool, "%s come down to %s",
                                   words_count(book->pool, book->run->findings.count, "finding"),
                                   words_count(book->pool, causes->count, "item"))
                     : words_count(book->pool, causes->count, "item"),
                 causes->count > 1 ? ", the gravest first" : "");
    write_index(book);
    write_containment(book, &cases);
    for (size_t i = 0; i < causes->count; i++)
        write_item(book, &cases, i);
    if (page->omissions.count && page->omissions.at[0].incomplete) {
        book_topic(book, "Why the audit is incomplete");
        runbook_write_incomplete(page);
    }
    write_carried(book);
    runbook_tickets(book);
}
