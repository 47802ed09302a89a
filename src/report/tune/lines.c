#include "report/tune/lines.h"

#include "model/nccl_rules.h"
#include "model/nccl_variables.h"
#include "model/site_settings.h"
#include "model/vendor.h"
#include "model/words.h"
#include "plugin/table.h"
#include "report/terms.h"
#include "util/escape.h"
#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define IB_TIMEOUT "NCCL_IB_TIMEOUT"
#define IB_TICK_S 4.096e-6
#define ROUGH_NOISE_SHARE 0.5
enum { LONGEST_VALUE = 1023, QUOTED_COLUMNS = 200, USUAL_RETRIES = 7, LAST_EXPONENT = 31 };

struct finder {
    struct pool *pool;
    const struct run *run;
    const struct tuning_search *search;
    LIST(const struct node *) nodes;
    struct setting_lines lines;
};

bool lines_can_hold(struct pool *pool, const char *value)
{
    return strlen(value) <= LONGEST_VALUE && str_equal(escape_line(pool, value), value) &&
           !str_equal(value, "(withheld)");
}

static const struct setting *site_setting(const struct finder *f, const char *name)
{
    for (size_t i = 0; i < f->nodes.count; i++)
        if (node_find_setting(f->nodes.at[i], name))
            return node_find_setting(f->nodes.at[i], name);
    return NULL;
}

static bool is_agreed(const struct finder *f, const char *name)
{
    for (size_t i = 1; i < f->nodes.count; i++)
        if (!str_equal(nccl_setting(f->nodes.at[i], name), nccl_setting(f->nodes.at[0], name)))
            return false;
    return true;
}

static void add(struct finder *f, enum line_kind kind, const char *name, const char *value,
                const char *comment)
{
    struct setting_line *line = LIST_PUSH(f->pool, &f->lines);
    if (!line)
        return;
    *line = (struct setting_line){kind,
                                  name,
                                  value,
                                  comment,
                                  site_setting_is_system(name),
                                  is_agreed(f, name),
                                  site_setting(f, name)};
    if (kind == LINE_REMARK || (tuning_covers(name) && lines_can_hold(f->pool, value)))
        return;
    line->kind = LINE_REMARK;
    line->comment =
        pool_printf(f->pool, "%s is left out: it is too long, secret or not plain text.",
                    words_clip(f->pool, name, QUOTED_COLUMNS));
}

static const char *site_words(struct pool *pool, const struct setting *site)
{
    return pool_printf(pool, "%s, from %s%s", words_clip(pool, site->value, QUOTED_COLUMNS),
                       str_equal(site->source, "environment") ? "the " : "",
                       words_clip(pool, site->source, QUOTED_COLUMNS));
}

static const char *caution(const struct tuning_setting *setting, const struct setting *site)
{
    if (setting->masks)
        return site && str_equal(site->source, "environment")
                   ? " A file sets it too, and this value undoes that line."
                   : " This value undoes that line.";
    if (!setting->dropped && str_equal(setting->name, TUNER_PLUGIN_VARIABLE))
        return " Every rank needs this file and the table, since ranks that choose differently "
               "hang.";
    if ((str_equal(setting->name, "NCCL_ALGO") || str_equal(setting->name, "NCCL_PROTO")) &&
        strchr(setting->value, ':'))
        return " This form needs NCCL 2.24, and a framework may bring an older one.";
    return "";
}

static const char *gain_words(const struct finder *f, const struct tuning_setting *setting)
{
    struct pool *pool = f->pool;
    const double noise_percent = tuning_setting_noise_percent(f->search, setting);
    const char *gain = tuning_percent_words(pool, setting->gain_percent);
    if (!isfinite(setting->gain_percent))
        return "";
    if (!isfinite(noise_percent))
        return pool_printf(pool, " Measured gain: %s.", gain);
    return pool_printf(pool, " Measured gain: %s, with noise of %s%s.", gain,
                       tuning_percent_words(pool, noise_percent),
                       noise_percent > ROUGH_NOISE_SHARE * setting->gain_percent
                           ? ", so the figure is rough; the result above was measured afresh"
                           : "");
}

static void add_change(struct finder *f, const struct tuning_setting *setting)
{
    struct pool *pool = f->pool;
    const struct setting *site = site_setting(f, setting->name);
    const char *gain = gain_words(f, setting);
    const char *was = site ? pool_printf(pool, " It was %s.", site_words(pool, site)) : "";
    add(f, setting->dropped && !setting->masks ? LINE_UNSET : LINE_SET, setting->name,
        setting->value,
        pool_printf(pool, "%s%s%s%s", setting->why, gain, was, caution(setting, site)));
}

static const char *timeout_words(const struct finder *f, int64_t exponent)
{
    if (exponent < 1 || exponent > LAST_EXPONENT)
        return pool_printf(f->pool, "%" PRId64 " waits for ever", exponent);
    const double try_s = ldexp(IB_TICK_S, (int)exponent);
    const int64_t retries = nccl_number(f->nodes.at[0], "NCCL_IB_RETRY_CNT", USUAL_RETRIES);
    return pool_printf(
        f->pool, "%" PRId64 " is %s a try, and about %s until an error", exponent,
        units_seconds(f->pool, try_s),
        units_seconds(f->pool, try_s * fmin(fmax((double)retries, 1), USUAL_RETRIES)));
}

/* A rule of thumb: more nodes mean longer stalls when the fabric reroutes or is congested. */
static void advise_timeout(struct finder *f)
{
    const struct node *node = f->nodes.at[0];
    bool rdma = false;
    LIST_EACH (const struct port, port, &node->ports)
        rdma |= nccl_may_use_port(node, port);
    if (!rdma || f->search->scope != SEARCH_BETWEEN_NODES)
        return;
    const size_t nodes = f->run->nodes.count;
    const int64_t advised = nodes <= 64 ? 20 : nodes <= 512 ? 21 : 22;
    const int64_t usual = nccl_is_at_least(node, "2.23")   ? 20
                          : nccl_is_at_least(node, "2.14") ? 18
                                                           : 14;
    const int64_t present = nccl_number(node, IB_TIMEOUT, usual);
    const bool own = site_setting(f, IB_TIMEOUT) != NULL;
    const char *advice = pool_printf(
        f->pool, IB_TIMEOUT " is advised from the cluster's size, and not measured. For %s, %s.",
        words_count(f->pool, nodes, "node"), timeout_words(f, advised));
    const char *now =
        present == advised
            ? pool_printf(f->pool, "That is %s.", own ? "the site's value" : "NCCL's default")
            : pool_printf(f->pool, "%s %s.", own ? "The site's" : "NCCL's default of",
                          timeout_words(f, present));
    add(f, !own && present < advised ? LINE_SET : LINE_REMARK, IB_TIMEOUT,
        pool_printf(f->pool, "%" PRId64, advised), pool_printf(f->pool, "%s %s", advice, now));
}

static const char *trial_of_drop(const struct finder *f, const char *name)
{
    const char *words = "";
    LIST_EACH (const struct tuning_trial, trial, &f->search->trials) {
        if (trial->changes.count != 1 || !str_equal(trial->changes.at[0], name))
            continue;
        if (trial->outcome == TRIAL_NO_GAIN && isfinite(trial->gain_percent))
            words = pool_printf(f->pool, " Dropping it changed the time by %+.1f%%.",
                                0 - trial->gain_percent);
        else if (trial_outcome_is_fault(trial->outcome))
            words = pool_printf(f->pool, " Without it the job %s.",
                                trial_outcome_names[trial->outcome]);
        else if (trial->outcome == TRIAL_SKIPPED)
            words = pool_printf(f->pool, " Not tried without: %s.", trial->detail);
    }
    return words;
}

static void add_site(struct finder *f, const char *name)
{
    const struct setting *site = site_setting(f, name);
    if (!is_agreed(f, name))
        add(f, LINE_REMARK, name, "",
            pool_printf(f->pool, "%s differs between the nodes, and each has to keep its own.",
                        name));
    else if (!nccl_variable_find(name) && !nccl_name_is_foreign(name) &&
             !nccl_name_is_of_rocm(name) && !str_starts_with(name, "RCCL_"))
        add(f, LINE_REMARK, name, "",
            pool_printf(f->pool, "%s is left out: NCCL never reads it.", name));
    else
        add(f, LINE_SITE, name, site->value,
            pool_printf(f->pool, "The site's own: %s.%s", site_words(f->pool, site),
                        trial_of_drop(f, name)));
}

static void add_sites(struct finder *f)
{
    struct strings names = {0};
    for (size_t i = 0; i < f->nodes.count; i++)
        LIST_EACH (const struct setting, setting, &f->nodes.at[i]->settings)
            if (tuning_covers(setting->name) && !site_setting_is_label(setting->name) &&
                !site_setting_is_per_node(setting->name) &&
                !(str_starts_with(setting->name, "NCCL_DEBUG") &&
                  str_equal(setting->source, "environment")))
                strings_add_unique(f->pool, &names, setting->name);
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        bool changed = false;
        LIST_EACH (const struct tuning_setting, setting, &f->search->settings)
            changed |= str_equal(setting->name, names.at[i]);
        if (!changed)
            add_site(f, names.at[i]);
    }
}

bool lines_are_amd(const struct run *run)
{
    const struct tuning_search *search = tuning_widest(&run->tuning);
    if (search && search->nodes.count)
        return node_is_amd(run_find_node(run, search->nodes.at[0]));
    return terms_are_amd(terms_of_run(run).at[0]);
}

struct setting_lines lines_find(struct pool *pool, const struct run *run,
                                const struct tuning_search *search)
{
    struct finder f = {.pool = pool, .run = run, .search = search};
    for (size_t i = 0; i < search->nodes.count; i++) {
        const struct node *node = run_find_node(run, search->nodes.at[i]);
        const struct node **slot =
            node ? (const struct node **)list_push(pool, &f.nodes, sizeof(void *)) : NULL;
        if (slot)
            *slot = node;
    }
    LIST_EACH (const struct tuning_setting, setting, &search->settings)
        add_change(&f, setting);
    if (f.nodes.count)
        advise_timeout(&f);
    add_sites(&f);
    return f.lines;
}
