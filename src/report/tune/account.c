/* What gpuaudit tune tells people: its part of the summary, tuning.txt and trials.txt. */
#include "report/tune/tune.h"

#include "model/vendor.h"
#include "report/tune/lines.h"
#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>

#define DDP_BUCKET_BYTES (25 * MIB)
enum { SUMMARY_SETTINGS = 4, SETTING_COLUMNS = 62 };

static const char *time_of(struct pool *pool, double time_us)
{
    return isnan(words_quantity(time_us)) ? "" : units_seconds(pool, words_quantity(time_us) / 1e6);
}

static const char *percent_of(struct pool *pool, double percent)
{
    return isfinite(percent) ? tuning_percent_words(pool, percent) : "";
}

static const char *tally_trials(struct pool *pool, const struct tuning_search *search)
{
    size_t tried = 0;
    size_t untried = 0;
    size_t faulty = 0;
    LIST_EACH (const struct tuning_trial, trial, &search->trials) {
        tried += trial->outcome > TRIAL_SKIPPED;
        untried += trial->outcome == TRIAL_UNTRIED && search->verdict != SEARCH_UNFINISHED &&
                   search->verdict != SEARCH_BROKEN;
        faulty += trial_outcome_is_fault(trial->outcome);
    }
    return pool_printf(pool, "%s%s%s", words_count(pool, tried, "trial"),
                       faulty ? pool_printf(pool, ", %zu of them not to be used here", faulty) : "",
                       untried ? pool_printf(pool,
                                             "; %zu more left undone, so a longer --budget "
                                             "may find more",
                                             untried)
                               : "");
}

static void write_result(const struct page *page, const struct tuning_search *search, size_t most)
{
    struct pool *pool = page->pool;
    struct table table = {.pool = pool, .align = "lrr"};
    page_paragraph(page, "  ", tuning_verdict_words(pool, search));
    table_row(&table, "setting", "gain", "noise", NULL);
    for (size_t i = 0; i < MIN_OF(search->settings.count, most); i++) {
        const struct tuning_setting *setting = &search->settings.at[i];
        table_row(&table, words_clip(pool, tuning_setting_words(pool, setting), SETTING_COLUMNS),
                  percent_of(pool, setting->gain_percent),
                  percent_of(pool, tuning_setting_noise_percent(search, setting)), NULL);
    }
    if (search->settings.count > most)
        table_row(&table, pool_printf(pool, "... and %zu more", search->settings.count - most), "",
                  "", NULL);
    if (search->settings.count)
        table_write(&table, page->out);
    page_paragraph(page, "  ", tally_trials(pool, search));
}

static const char *title_of(const struct page *page, const struct tuning_search *search)
{
    return pool_printf(page->pool, "Workload %s, %s",
                       words_clip(page->pool, page->run->tuning.workload.name, NAME_COLUMNS),
                       tuning_search_words(page->pool, search));
}

void tuning_write_summary(const struct page *page)
{
    const struct tuning *tuning = &page->run->tuning;
    bool shared = false;
    LIST_EACH (const struct tuning_search, search, &tuning->searches) {
        page_wrap(page, "", title_of(page, search), 1);
        write_result(page, search,
                     tuning->searches.count > 1 ? SUMMARY_SETTINGS / 2 : SUMMARY_SETTINGS);
        shared |= search->shared;
    }
    if (tuning->searches.count)
        text_add(page->out, shared ? "  " SHARED_NOTICE "\n\n" : "\n");
    if (tuning->verification.outcome != VERIFICATION_NONE)
        page_wrap(page, "Verified: ", tuning_verification_words(page->pool, &tuning->verification),
                  2);
}

static void write_size(const struct page *page, const struct tuning_search *search,
                       const struct tuning_size *size, struct table *table)
{
    struct pool *pool = page->pool;
    const bool same = !*size->after_choice || str_equal(size->before_choice, size->after_choice);
    table_row(
        table,
        pool_printf(pool, "%s%s", words_clip(pool, size->collective, NAME_COLUMNS),
                    size->ranks == search->ranks ? "" : "*"),
        words_bytes(pool, size->bytes), size->calls > 0 ? units_figure(pool, size->calls) : "",
        time_of(pool, size->before_us), time_of(pool, size->after_us),
        percent_of(pool, 100 * (1 - size->after_us / size->before_us)),
        words_clip(pool,
                   same ? size->before_choice
                        : pool_printf(pool, "%s > %s", size->before_choice, size->after_choice),
                   NAME_COLUMNS),
        NULL);
}

static void write_sizes(const struct page *page, const struct tuning_search *search)
{
    struct table table = {.pool = page->pool, .align = "lrrrrrl"};
    bool local = false;
    if (!search->sizes.count)
        return;
    text_add(page->out, "\n");
    page_paragraph(page, "",
                   "The time of one call, by size. Rows without a count are outside the "
                   "workload, and rest on fewer readings.");
    table_row(&table, "collective", "size", "calls", "before", "after", "gain", "NCCL's choice",
              NULL);
    LIST_EACH (const struct tuning_size, size, &search->sizes) {
        write_size(page, search, size, &table);
        local |= size->ranks != search->ranks;
    }
    table_write(&table, page->out);
    if (local)
        text_add(page->out, "  * within one node\n");
}

static void write_bucket(const struct page *page, const struct tuning_search *search)
{
    struct pool *pool = page->pool;
    if (page->run->tuning.workload.graphs || !search->sizes.count)
        return;
    text_add(page->out, "\n");
    if (search->bucket_bytes <= 0) {
        page_paragraph(page, "DDP bucket: ",
                       "none is advised, since all-reduce's bandwidth was "
                       "still rising at the largest size measured.");
        return;
    }
    page_paragraph(
        page, "DDP bucket: ",
        pool_printf(pool,
                    "bucket_cap_mb=%" PRId64
                    ". From %s on, all-reduce has 85%% of its full bandwidth. "
                    "Smaller buckets lose bandwidth, and larger ones overlap less with the "
                    "backward pass. PyTorch's default of 25 is %s.",
                    (search->bucket_bytes - 1) / MIB + 1, words_bytes(pool, search->bucket_bytes),
                    search->bucket_bytes > DDP_BUCKET_BYTES ? "below that knee" : "large enough"));
}

static void write_search(const struct page *page, const struct tuning_search *search)
{
    struct pool *pool = page->pool;
    const bool widest = search == tuning_widest(&page->run->tuning);
    page_section(page, title_of(page, search));
    write_result(page, search, SIZE_MAX);
    const bool amd = lines_are_amd(page->run);
    page_paragraph(page, "  Files: ",
                   widest
                       ? pool_printf(pool, "env.sh, or %s", vendor_terms(amd)->conf_name)
                       : pool_printf(pool, "env-node.sh, or %s-node.conf", amd ? "rccl" : "nccl"));
    if (search->shared)
        text_add(page->out, "  " SHARED_NOTICE "\n");
    if (*search->site_failure)
        page_paragraph(page,
                       "  The site's settings fail: ", words_plain(pool, search->site_failure));
    for (size_t i = 0; i < search->notes.count; i++)
        page_paragraph(page, "  Note: ", words_plain(pool, search->notes.at[i]));
    LIST_EACH (const struct tuning_trial, trial, &search->trials)
        if (trial_outcome_is_fault(trial->outcome))
            page_paragraph(
                page, "  Do not use here: ",
                words_with_detail(pool,
                                  pool_printf(pool, "%s (%s)", tuning_trial_words(pool, trial),
                                              trial_outcome_names[trial->outcome]),
                                  trial->detail));
    write_sizes(page, search);
    write_bucket(page, search);
}

static void write_topology(const struct page *page)
{
    const struct tuning *tuning = &page->run->tuning;
    if (!tuning->topology_differences.count)
        return;
    page_section(page, pool_printf(page->pool, "NCCL's view of %s",
                                   words_clip(page->pool, tuning->topology_node, NAME_COLUMNS)));
    for (size_t i = 0; i < tuning->topology_differences.count; i++)
        page_paragraph(page, "- ", words_plain(page->pool, tuning->topology_differences.at[i]));
    page_paragraph(page, "",
                   TUNING_TOPOLOGY_FILE
                   " has the node's own tree. The settings name it "
                   "in NCCL_TOPO_FILE only if that was measured to help. Every node must "
                   "then find it at that path.");
}

static void write_verification(const struct page *page)
{
    struct pool *pool = page->pool;
    const struct verification *verification = &page->run->tuning.verification;
    struct table table = {.pool = pool, .align = "lr"};
    if (verification->outcome == VERIFICATION_NONE)
        return;
    page_section(page, "The job itself, with and without the settings");
    page_paragraph(page, "  ", tuning_verification_words(pool, verification));
    table_row(&table, "run", "took", "steps", "a step", NULL);
    LIST_EACH (const struct verification_run, run, &verification->runs)
        table_row(&table, run->tuned ? "with" : "without", time_of(pool, run->seconds * 1e6),
                  run->steps > 0 ? pool_printf(pool, "%" PRId64, run->steps) : "",
                  time_of(pool, run->step_ms * 1e3), NULL);
    if (verification->runs.count)
        table_write(&table, page->out);
}

static void write_use(const struct page *page)
{
    struct strings measured = {0};
    bool changed = false;
    LIST_EACH (const struct tuning_search, search, &page->run->tuning.searches) {
        changed |= search->settings.count > 0;
        LIST_EACH (const struct tuning_setting, setting, &search->settings)
            if (!setting->dropped)
                strings_add_unique(
                    page->pool, &measured,
                    words_plain(page->pool, tuning_setting_assignment(page->pool, setting)));
    }
    if (!changed)
        return;
    page_section(page, "Using the result, and rolling back");
    page_paragraph(
        page, "Use:       ",
        pool_printf(
            page->pool,
            "source env.sh in the workload's job script, or %s and unset what it says to. The "
            "figures hold for these nodes, this number of ranks and this NCCL; tune again when one "
            "of them changes.",
            lines_are_amd(page->run) ? "copy rccl.conf to ~/.rccl.conf"
                                     : "name nccl.conf in NCCL_CONF_FILE"));
    page_paragraph(page, "Roll back: ",
                   "take that line out of the script again, or in a shell that has sourced env.sh, "
                   "source rollback.sh. Nothing on the nodes has been changed.");
    if (measured.count)
        text_add(page->out,
                 "\nSo that audits do not warn of these settings, add to gpuaudit.conf:\n");
    for (size_t i = 0; i < measured.count; i++)
        text_printf(page->out, "  measured-setting = %s\n", measured.at[i]);
}

static void write_opening(const struct page *page, const char *title)
{
    const struct tuning *tuning = &page->run->tuning;
    struct pool *pool = page->pool;
    page_heading(page, title);
    if (*tuning->workload.description)
        page_paragraph(page, "", words_plain(pool, tuning->workload.description));
    if (tuning->families.count)
        page_paragraph(
            page, "Tried only: ", words_plain(pool, strings_join(pool, &tuning->families, ", ")));
    page_paragraph(page, "",
                   "A gain is the share of the communication's time that is saved. A "
                   "change is kept if it gains 3%, and more than the noise.");
    if (!tuning->searches.count)
        text_add(page->out, "\nNothing was searched; runbook.txt says why.\n");
}

static void write_account(const struct page *page)
{
    write_opening(page, "gpuaudit tune");
    LIST_EACH (const struct tuning_search, search, &page->run->tuning.searches)
        write_search(page, search);
    write_topology(page);
    write_verification(page);
    write_use(page);
}

static void write_trial(const struct page *page, size_t number, const struct tuning_trial *trial)
{
    struct pool *pool = page->pool;
    text_add(page->out, "\n");
    page_paragraph(page, pool_printf(pool, "%3zu. ", number), tuning_trial_words(pool, trial));
    page_paragraph(page, "     Why:      ", words_plain(pool, trial->why));
    if (*trial->evidence)
        page_paragraph(page, "     Effect:   ", words_plain(pool, trial->evidence));
    if (isfinite(trial->gain_percent))
        page_paragraph(
            page, "     Measured: ",
            pool_printf(pool, "%s > %s, gain %s%s%s (%s)", time_of(pool, trial->before_us),
                        time_of(pool, trial->after_us), percent_of(pool, trial->gain_percent),
                        isfinite(trial->noise_percent) ? ", noise " : "",
                        percent_of(pool, trial->noise_percent),
                        trial->pairs > 0 ? words_count(pool, (size_t)trial->pairs, "pair")
                                         : "one look"));
    page_paragraph(page, "     Outcome:  ",
                   words_with_detail(pool, trial_outcome_words(trial->outcome), trial->detail));
}

static void write_trials(const struct page *page)
{
    write_opening(page, "gpuaudit tune, every trial");
    LIST_EACH (const struct tuning_search, search, &page->run->tuning.searches) {
        page_section(page, title_of(page, search));
        page_paragraph(page, "",
                       "Each is measured against the site's settings with all that had "
                       "been kept by then.");
        LIST_EACH (const struct tuning_trial, trial, &search->trials)
            write_trial(page, (size_t)(trial - search->trials.at) + 1, trial);
    }
}

static void write_in_vendors_terms(const struct page *page, void (*write)(const struct page *))
{
    struct text draft = {0};
    struct page own = *page;
    own.out = &draft;
    if (tuning_is_asked(&page->run->tuning))
        write(&own);
    const char *text = text_finish(&draft, page->pool);
    if (*text)
        text_add(page->out, lines_are_amd(page->run) ? vendor_amd_names(page->pool, text) : text);
}

void tuning_write_account(const struct page *page)
{
    write_in_vendors_terms(page, write_account);
}

void tuning_write_trials(const struct page *page)
{
    write_in_vendors_terms(page, write_trials);
}
