/* What gpuaudit tune tried, and what came of it. */
#include "report/html/sections.h"

#include "util/keyed.h"
#include "util/str.h"

#include <math.h>

enum { MOST_SEARCHES = 4, MOST_TRIALS = 300, MOST_CHARTS = 4, LEAST_SIZES = 3, TEXT_COLUMNS = 400 };

/* A bar fills its half at the largest gain or loss, but no sooner than this. */
#define LEAST_SCALE_PERCENT 10.0

void html_tuning_brief(struct scene *scene)
{
    const struct page *page = scene->page;
    const struct tuning *tuning = &page->run->tuning;
    for (size_t i = 0; i < MIN_OF(tuning->searches.count, MOST_SEARCHES); i++) {
        const struct tuning_search *search = &tuning->searches.at[i];
        struct table table = {.pool = page->pool, .align = "lr"};
        table_row(&table, "Setting", "Time saved", NULL);
        LIST_EACH (const struct tuning_setting, setting, &search->settings)
            table_row(&table, tuning_setting_words(page->pool, setting),
                      html_change(page->pool, setting->gain_percent), NULL);
        markup(page, "<h2>Tuning %s</h2><p>%s</p>\n", tuning_search_words(page->pool, search),
               tuning_verdict_words(page->pool, search));
        html_table(page, &table);
        html_note(page, search->shared ? SHARED_NOTICE : "");
    }
    if (tuning->verification.outcome != VERIFICATION_NONE)
        markup(page, "<h2>Your own job</h2><p>%s</p>\n",
               tuning_verification_words(page->pool, &tuning->verification));
}

static void write_trial(const struct page *page, const struct tuning_trial *trial, double scale)
{
    static const struct look plain = {"note", "–", "not kept"};
    struct pool *pool = page->pool;
    const struct look *look = trial->outcome == TRIAL_KEPT             ? look_of_state(STATE_PASS)
                              : trial_outcome_is_fault(trial->outcome) ? look_of_state(STATE_FAIL)
                              : trial->outcome == TRIAL_HARMFUL        ? look_of_state(STATE_WARN)
                                                                       : &plain;
    const char *gain = html_change(pool, trial->gain_percent);
    markup(page, "<tr><td><code class='setting'>%s</code><td>", tuning_trial_words(pool, trial));
    html_badge(page, look, trial_outcome_words(trial->outcome));
    markup(page, "<td class='r'>%s<td>", gain);
    if (*gain)
        markup(page, "<span class='swing'><span class='%s' style='width:%g%%'></span></span>",
               trial->gain_percent < 0 ? "loss" : "gain",
               50 * fmin(fabs(trial->gain_percent) / scale, 1));
    const double noise = trial->noise_percent;
    markup(page, "<td class='r'>%s<td class='small'>%s\n",
           noise >= 0 && noise < 1e6 ? pool_printf(pool, "%.1f%%", noise) : "",
           words_clip(pool, *trial->detail ? trial->detail : trial->why, TEXT_COLUMNS));
}

static void write_trials(const struct page *page, const struct tuning_search *search, bool tried)
{
    double scale = LEAST_SCALE_PERCENT;
    size_t count = 0;
    LIST_EACH (const struct tuning_trial, trial, &search->trials) {
        scale = fmax(scale, fmin(fabs(trial->gain_percent), 100) * !isnan(trial->gain_percent));
        count += (trial->outcome > TRIAL_SKIPPED) == tried;
    }
    if (!count)
        return;
    if (!tried)
        markup(page, "<details class='fold'><summary>Not tried (%zu)</summary>\n", count);
    html_table_open(page, "trials", "Change|Outcome|>Time saved| |>Noise|Why");
    count = 0;
    LIST_EACH (const struct tuning_trial, trial, &search->trials)
        if ((trial->outcome > TRIAL_SKIPPED) == tried && count++ < MOST_TRIALS)
            write_trial(page, trial, scale);
    html_table_close(page);
    markup(page, tried ? "\n" : "</details>\n");
}

static void write_sizes(struct scene *scene, const struct tuning_search *search)
{
    struct pool *pool = scene->page->pool;
    struct keyed_list sizes = {0};
    LIST_EACH (const struct tuning_size, size, &search->sizes)
        keyed_add(pool, &sizes,
                  (struct keyed){{str_lookup(collective_names, size->collective), size->ranks,
                                  size->bytes, size - search->sizes.at},
                                 size});
    keyed_sort(&sizes);
    markup(scene->page, "<div class='charts'>\n");
    size_t count = 0;
    for (struct keyed_list same; count < MOST_CHARTS && (same = keyed_take(&sizes, 2)).count;) {
        const struct tuning_size *first = same.at->item;
        struct chart chart = {
            pool_printf(pool, "One %s on %s ranks", first->collective,
                        words_whole(pool, first->ranks, "")),
            "µs", SCALE_BYTES, .logarithmic = true,
            .curves = {{.name = "tuned"}, {.name = "the site's settings", .pen = PEN_BASELINE}}};
        for (size_t i = 0; i < same.count; i++) {
            const struct tuning_size *size = same.at[i].item;
            curve_add(pool, &chart.curves[0], (double)size->bytes, size->after_us, NULL);
            curve_add(pool, &chart.curves[1], (double)size->bytes, size->before_us, NULL);
        }
        if (same.count >= LEAST_SIZES) {
            chart_draw(scene, &chart);
            count++;
        }
    }
    markup(scene->page, "</div>\n");
}

static void write_rules(const struct page *page, const struct tuning_search *search)
{
    struct pool *pool = page->pool;
    struct table table = {.pool = pool, .align = "lrrllr"};
    table_row(&table, "Tuner plugin's rule", "From", "To", "Algorithm", "Protocol", "Time saved",
              NULL);
    LIST_EACH (const struct tuning_rule, rule, &search->rules)
        table_row(&table, rule->collective, words_bytes(pool, rule->min_bytes),
                  words_bytes(pool, rule->max_bytes), rule->algorithm, rule->protocol,
                  html_change(pool, rule->gain_percent), NULL);
    html_table(page, &table);
}

void html_tuning(struct scene *scene)
{
    const struct page *page = scene->page;
    const struct tuning *tuning = &page->run->tuning;
    for (size_t i = 0; i < MIN_OF(tuning->searches.count, MOST_SEARCHES); i++) {
        const struct tuning_search *search = &tuning->searches.at[i];
        markup(page, "<h3>Jobs %s</h3>\n", tuning_search_words(page->pool, search));
        if (*search->site_failure)
            markup(page, "<p>The site's own settings failed: %s</p>\n", search->site_failure);
        html_note(page, "Each trial is one change against the settings that stood at the time.");
        write_trials(page, search, true);
        write_trials(page, search, false);
        write_sizes(scene, search);
        write_rules(page, search);
        html_notes(page, &search->notes);
    }
    if (tuning->topology_differences.count)
        markup(page, "<h3>Where %s sees %s otherwise than the inventory</h3>\n",
               terms_of_run(page->run).count > 1 ? "the library" : terms_libraries(page->run),
               tuning->topology_node);
    html_notes(page, &tuning->topology_differences);
}
