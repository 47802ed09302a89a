/* Part 4: the figures to hold the cluster to, and which alert is worth waking somebody for. */
#include "report/runbook/book.h"

#include "report/jobs/job_words.h"
#include "util/hostlist.h"
#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_JOBS = 12, MOST_CLASSES = 8 };

static void write_table(const struct book *book, struct table *table)
{
    if (table->rows.count > 1)
        table_write(table, book->page->out);
}

static void write_latencies(const struct book *book)
{
    struct pool *pool = book->pool;
    struct strings times = {0};
    LIST_EACH (const struct yardstick, row, &book->yardsticks)
        if (!isnan(row->latency_us) && !collective_is_copy(row->sample->collective) &&
            (!*row->node_class || (book->class && str_equal(row->node_class, book->class->name))))
            strings_add_unique(
                pool, &times,
                pool_printf(pool, "%s %s us", row->name, units_figure(pool, row->latency_us)));
    if (times.count)
        book_say(book, "The smallest messages took%s: %s.",
                 book->class && book->run->classes.count > 1
                     ? pool_printf(pool, ", on %s and in the cluster",
                                   words_plain(pool, book->class->name))
                     : "",
                 strings_join(pool, &times, "; "));
}

static void write_speeds(const struct book *book)
{
    struct pool *pool = book->pool;
    const struct yardsticks *all = &book->yardsticks;
    bool shared = false;
    bool low = false;
    bool expected = false;
    bool by_ports = false;
    if (!all->count)
        return;
    LIST_EACH (const struct yardstick, row, all) {
        expected |= !isnan(row->expected_gbs);
        by_ports |= !isnan(row->expected_gbs) && row->sample->stage == STAGE_PAIRS;
    }
    book_topic(book, "Bus bandwidth, GB/s");
    struct table table = {.pool = pool, .align = "lr"};
    LIST_EACH (const struct yardstick, row, all) {
        if (row == all->at ||
            (book->run->classes.count > 1 && !str_equal(row[-1].node_class, row->node_class))) {
            write_table(book, &table);
            table.rows.count = 0;
            if (book->run->classes.count > 1)
                book_say(book, "%s",
                         *row->node_class ? words_plain(pool, row->node_class) : "The cluster");
            table_row(&table, "", "size", "measured", "drift <", expected ? "expected" : NULL,
                      "warn <", "fail <", NULL);
        }
        const bool under = row->measured_gbs < row->warn_gbs || row->measured_gbs < row->fail_gbs;
        table_row(&table, pool_printf(pool, "%s%s", row->name, under ? " !" : ""),
                  words_bytes(pool, row->bytes), units_figure(pool, row->measured_gbs),
                  units_figure(pool, row->drift_gbs),
                  expected ? units_figure(pool, row->expected_gbs) : NULL,
                  units_figure(pool, row->warn_gbs), units_figure(pool, row->fail_gbs), NULL);
        shared |= row->shared;
        low |= under;
    }
    write_table(book, &table);
    text_add(book->page->out, "\n");
    book_say(
        book,
        "Measured is this run's median. A later run that is compared with this one warns below "
        "the drift figure, or somewhat lower if it is noisy.%s%s%s",
        expected ? " Warn and fail come from what the hardware should give." : "",
        by_ports ? " Between nodes, each port counts with its best partner, so the figure can be "
                   "above the summary's."
                 : "",
        book->network ? pool_printf(pool,
                                    " A node is also named when it falls below %g%% of "
                                    "its peers by more than the noise.",
                                    words_quantity(book->run->policy.slow_percent))
                      : "");
    if (low)
        book_say(book, "! is itself too low to be a reference. Measure again after part 1.");
    else if (book->run->status == STATUS_FAIL)
        book_say(book,
                 "This run had failures, which may lower its figures. Measure again after part 1.");
    if (shared)
        book_say(book, SHARED_NOTICE);
    write_latencies(book);
}

static void write_soak(const struct book *book)
{
    struct pool *pool = book->pool;
    struct table table = {.pool = pool, .align = "lr"};
    table_row(&table, "nodes", "size", "alone", "together", "99%", "slowdown >", NULL);
    LIST_EACH (const struct soak_job, job, &book->run->soak.jobs) {
        const double median_us = words_quantity(job->together.median_us);
        if (!isnan(median_us))
            table_row(&table, words_hosts(pool, &job->nodes, 24), words_bytes(pool, job->bytes),
                      units_figure(pool, words_quantity(job->alone.median_us) / 1e3),
                      units_figure(pool, median_us / 1e3),
                      units_figure(pool, words_quantity(job->together.p99_us) / 1e3),
                      units_figure(pool, 1.25 * median_us / 1e3), NULL);
    }
    if (table.rows.count < 2)
        return;
    book_topic(book, "A step of each of the soak's jobs, ms");
    table_write(&table, book->page->out);
    book_say(book, "A median that stays a quarter longer is a slowdown. soak.txt has the course.");
    if (book->run->soak.slow_spells.count)
        book_say(book,
                 "A job slowed down in this soak, so its figures are no reference. Soak again "
                 "after part 1.");
}

static void write_profile(const struct book *book)
{
    const struct profile *profile = &book->run->profile;
    const double step_ms = words_quantity(profile->step_ms);
    const double percent = words_quantity(profile->communication_percent);
    if (!profile_is_given(profile) || isnan(step_ms))
        return;
    book_topic(book, "The job that was recorded");
    book_say(book, "A step of %s took %s%s. profile.txt has the rest.",
             words_clip(book->pool, profile->program, NAME_COLUMNS),
             units_seconds(book->pool, step_ms / 1e3),
             isnan(percent) ? ""
                            : pool_printf(book->pool, ", %.0f%% of it in communication", percent));
}

static void write_logged(const struct book *book)
{
    struct pool *pool = book->pool;
    struct table table = {.pool = pool, .align = "lrrrrrl"};
    size_t count = 0;
    table_row(&table, "test", "nodes", "ranks", "size", "measured", "expected", "", NULL);
    LIST_EACH (const struct logged_job, job, &book->run->jobs)
        if (job->source == JOB_OF_TEST && words_quantity(job->appraisal.busbw_gbs) > 0 &&
            count++ < MOST_JOBS)
            table_row(&table, words_clip(pool, logged_job_test(pool, job), 16),
                      pool_printf(pool, "%zu", job->hosts.count),
                      words_whole(pool, job->ranks, "-"), words_bytes(pool, job->appraisal.bytes),
                      job_figure(pool, job->appraisal.busbw_gbs),
                      job_figure(pool, job->appraisal.expected_gbs), job_verdict(job), NULL);
    if (!count)
        return;
    book_topic(book, "Bus bandwidth in nccl-tests' output, GB/s");
    table_write(&table, book->page->out);
    if (count > MOST_JOBS)
        book_say(book, "topology.txt has %zu more.", count - MOST_JOBS);
}

static void add_gpu_limits(const struct book *book, struct strings *limits)
{
    struct pool *pool = book->pool;
    const struct gpu *gpu = book->specimen->gpus.at;
    const struct gpu_health *health = &gpu->health;
    const int64_t site_c = book->run->policy.site.max_temperature_c;
    const int64_t limit_c = site_c > 0 ? site_c : health->limit_c;
    size_t links = (size_t)MAX_OF(xgmi_active_links(&gpu->xgmi), 0);
    LIST_EACH (const struct nvlink, link, &gpu->nvlinks)
        links += link->active;
    if (limit_c > 0 && health->temperature_c > 0)
        strings_add(pool, limits,
                    pool_printf(pool,
                                "GPU temperature: %" PRId64 " C when idle; %" PRId64 " C warns",
                                health->temperature_c, limit_c));
    if (health->power_default_w > 0)
        strings_add(pool, limits,
                    pool_printf(pool, "GPU power limit: %" PRId64 " W by default",
                                health->power_default_w));
    if (health->ecc == GPU_MODE_ON)
        strings_add(pool, limits, "uncorrected ECC errors: one fails");
    if (links)
        strings_add(pool, limits,
                    pool_printf(pool, "%ss up: %zu on each GPU", book->terms->link, links));
    if (gpu->pcie_gen_max > 0 && gpu->pcie_width_max > 0)
        strings_add(pool, limits,
                    pool_printf(pool, "a GPU's PCIe link under load: Gen%" PRId64 " x%" PRId64,
                                gpu->pcie_gen_max, gpu->pcie_width_max));
}

static void write_limits(const struct book *book)
{
    struct pool *pool = book->pool;
    struct strings limits = {0};
    LIST_EACH (const struct contract, contract, &book->run->policy.site.contracts)
        strings_add(pool, &limits,
                    pool_printf(pool, "by contract, %s of %s on %s: below %g GB/s fails",
                                words_clip(pool, contract->collective, NAME_COLUMNS),
                                words_bytes(pool, contract->bytes),
                                contract->nodes > 0
                                    ? words_count(pool, (size_t)contract->nodes, "node")
                                    : "all nodes",
                                words_quantity(contract->busbw_gbs)));
    if (book->specimen && book->specimen->gpus.count && book->run->classes.count == 1)
        add_gpu_limits(book, &limits);
    if (book->rdma && !book->run->imported)
        strings_add(pool, &limits,
                    "an RDMA port under test: any rise of link_downed fails, and "
                    "symbol errors warn at over 120 an hour");
    if (limits.count)
        book_topic(book, "Other values to hold it to");
    for (size_t i = 0; i < limits.count; i++)
        book_item(book, "%s", limits.at[i]);
}

static void write_class_limits(const struct book *book)
{
    const struct run *run = book->run;
    for (size_t i = 0; run->classes.count > 1 && i < MIN_OF(run->classes.count, MOST_CLASSES);
         i++) {
        const struct book own = book_of_class(book, &run->classes.at[i]);
        struct strings limits = {0};
        if (own.specimen && own.specimen->gpus.count)
            add_gpu_limits(&own, &limits);
        if (limits.count)
            book_topic(book,
                       pool_printf(book->pool, "Values for %s",
                                   words_clip(book->pool, run->classes.at[i].name, NAME_COLUMNS)));
        for (size_t k = 0; k < limits.count; k++)
            book_item(book, "%s", limits.at[k]);
    }
}

static void write_alerts(const struct book *book)
{
    book_topic(book, "When on-call must act");
    book_entry(book, "At any hour",
               pool_printf(book->pool,
                           "Exit status 2, or the alert GpuauditNodeFailed%s%s. Keep "
                           "jobs off what is named, and follow part 1 of that run's runbook.",
                           book->network ? " or GpuauditClusterFailed" : "",
                           book_aside(book, DUTY_ON_CALL)));
    book_entry(book, "Next day",
               pool_printf(book->pool,
                           "Exit status 1 or 3, or any other alert of gpuaudit-alerts.yml: a "
                           "warning, drift, an incomplete audit, or none for 50 hours.%s",
                           book->network || book->census.absent.count
                               ? " A node that is merely "
                                 "absent can wait too, though it gives status 2."
                               : ""));
    book_entry(book, "Never", "Notes, and findings that are muted.");
    if (!book->crew.count)
        return;
    struct strings all = {0};
    LIST_EACH (const struct node, node, &book->run->nodes)
        strings_add(book->pool, &all, node->name);
    /* Those that missed this run are the more worth watching. */
    LIST_EACH (const char *, name, &book->census.absent)
        strings_add(book->pool, &all, *name);
    LIST_EACH (const char *, name, &book->census.busy)
        strings_add(book->pool, &all, *name);
    hostlist_settle(&all);
    const char *path = book->run->history.path;
    book_say(book, "%s Its latest/metrics.prom feeds the alerts.",
             *path
                 ? "This line adds a run to the history, and prints only what is new."
                 : "To be told of changes, run this each night on idle nodes; it keeps a history, "
                   "and prints only what is new.");
    book_command(book, "%s",
                 book_audit(book, &all,
                            pool_printf(book->pool, "--history %s --quiet",
                                        *path ? book_word(book, path) : "DIR")));
}

void runbook_references(const struct book *book)
{
    const size_t before = book->page->out->length;
    write_speeds(book);
    write_soak(book);
    write_profile(book);
    write_logged(book);
    if (book->page->out->length == before)
        book_say(book, "This run has no speeds to serve as a reference.%s",
                 book->nccl || book->network ? " An audit at the standard level measures them."
                                             : "");
    write_limits(book);
    write_class_limits(book);
    write_alerts(book);
}
