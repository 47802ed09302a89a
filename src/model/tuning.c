#include "model/tuning.h"

#include "model/nccl_variables.h"
#include "model/words.h"
#include "util/stats.h"
#include "util/str.h"
#include "util/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LARGEST_PERCENT 1e9
enum { CHANGE_COLUMNS = 200, NODE_COLUMNS = 40 };

const char *const trial_outcome_names[] = {
    "untried", "skipped", "no_effect", "no_gain",   "harmful", "kept",
    "failed",  "crashed", "hung",      "corrupted", NULL,
};
const char *const family_names[] = {
    "drop",        "interface", "ports",     "topology",   "recipes",
    "p2p",         "offload",   "gpudirect", "algorithms", "channels",
    "queue-pairs", "sockets",   "buffers",   "threads",    NULL,
};
static const char *const search_scope_names[] = {"within_node", "between_nodes", NULL};
static const char *const search_verdict_names[] = {"unfinished", "unchanged", "improved", "broken",
                                                   NULL};

static const struct field trial_fields[] = {
    FIELD(struct tuning_trial, changes),
    FIELD(struct tuning_trial, why),
    FIELD_AS_ENUM(struct tuning_trial, outcome, trial_outcome_names),
    FIELD(struct tuning_trial, evidence),
    FIELD(struct tuning_trial, detail),
    FIELD(struct tuning_trial, pairs),
    FIELD(struct tuning_trial, before_us),
    FIELD(struct tuning_trial, after_us),
    FIELD(struct tuning_trial, gain_percent),
    FIELD(struct tuning_trial, noise_percent),
    FIELD(struct tuning_trial, seconds),
};
const struct schema tuning_trial_schema = SCHEMA(struct tuning_trial, trial_fields);

static const struct field setting_fields[] = {
    FIELD(struct tuning_setting, name),  FIELD(struct tuning_setting, dropped),
    FIELD(struct tuning_setting, value), FIELD(struct tuning_setting, masks),
    FIELD(struct tuning_setting, why),   FIELD(struct tuning_setting, gain_percent),
};
const struct schema tuning_setting_schema = SCHEMA(struct tuning_setting, setting_fields);

static const struct field size_fields[] = {
    FIELD(struct tuning_size, collective),   FIELD(struct tuning_size, bytes),
    FIELD(struct tuning_size, nodes),        FIELD(struct tuning_size, ranks),
    FIELD(struct tuning_size, calls),        FIELD(struct tuning_size, before_us),
    FIELD(struct tuning_size, after_us),     FIELD(struct tuning_size, before_choice),
    FIELD(struct tuning_size, after_choice),
};
const struct schema tuning_size_schema = SCHEMA(struct tuning_size, size_fields);

static const struct field rule_fields[] = {
    FIELD(struct tuning_rule, collective), FIELD(struct tuning_rule, min_bytes),
    FIELD(struct tuning_rule, max_bytes),  FIELD(struct tuning_rule, nodes),
    FIELD(struct tuning_rule, ranks),      FIELD(struct tuning_rule, algorithm),
    FIELD(struct tuning_rule, protocol),   FIELD(struct tuning_rule, gain_percent),
};
const struct schema tuning_rule_schema = SCHEMA(struct tuning_rule, rule_fields);

static const struct field search_fields[] = {
    FIELD_AS_ENUM(struct tuning_search, scope, search_scope_names),
    FIELD(struct tuning_search, nodes),
    FIELD(struct tuning_search, ranks),
    FIELD(struct tuning_search, shared),
    FIELD_AS_ENUM(struct tuning_search, verdict, search_verdict_names),
    FIELD(struct tuning_search, site_failure),
    FIELD(struct tuning_search, notes),
    FIELD(struct tuning_search, pairs),
    FIELD(struct tuning_search, before_us),
    FIELD(struct tuning_search, after_us),
    FIELD(struct tuning_search, gain_percent),
    FIELD(struct tuning_search, noise_percent),
    FIELD(struct tuning_search, bucket_bytes),
    FIELD_AS_LIST(struct tuning_search, trials, tuning_trial_schema),
    FIELD_AS_LIST(struct tuning_search, settings, tuning_setting_schema),
    FIELD_AS_LIST(struct tuning_search, sizes, tuning_size_schema),
    FIELD_AS_LIST(struct tuning_search, rules, tuning_rule_schema),
};
const struct schema tuning_search_schema = SCHEMA(struct tuning_search, search_fields);

static const struct field tuning_fields[] = {
    FIELD_AS_OBJECT(struct tuning, workload, workload_schema),
    FIELD(struct tuning, budget_s),
    FIELD(struct tuning, families),
    FIELD(struct tuning, folder),
    FIELD(struct tuning, plugin),
    FIELD(struct tuning, topology_node),
    FIELD(struct tuning, topology_differences),
    FIELD_AS_LIST(struct tuning, searches, tuning_search_schema),
    FIELD_AS_OBJECT(struct tuning, verification, verification_schema),
};
const struct schema tuning_schema = SCHEMA(struct tuning, tuning_fields);

bool tuning_is_asked(const struct tuning *tuning)
{
    return isfinite(tuning->budget_s) && tuning->budget_s > 0;
}

bool tuning_covers(const char *name)
{
    return nccl_name_has_prefix(name) &&
           !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

bool trial_outcome_is_fault(enum trial_outcome outcome)
{
    return outcome >= TRIAL_FAILED;
}

const struct tuning_search *tuning_widest(const struct tuning *tuning)
{
    return tuning->searches.count ? &tuning->searches.at[tuning->searches.count - 1] : NULL;
}

const char *tuning_setting_assignment(struct pool *pool, const struct tuning_setting *setting)
{
    return setting->dropped && !setting->masks
               ? setting->name
               : pool_printf(pool, "%s=%s", setting->name, setting->value);
}

double tuning_setting_noise_percent(const struct tuning_search *search,
                                    const struct tuning_setting *setting)
{
    const size_t length = strlen(setting->name);
    double percent = NAN;
    LIST_EACH (const struct tuning_trial, trial, &search->trials) {
        if (trial->outcome != TRIAL_KEPT || str_equal(trial->why, TUNING_CONFIRMATION))
            continue;
        for (size_t i = 0; i < trial->changes.count; i++)
            if (strcspn(trial->changes.at[i], "=") == length &&
                str_starts_with(trial->changes.at[i], setting->name))
                percent = fmax(percent, trial->noise_percent);
    }
    return isfinite(setting->gain_percent) ? percent : NAN;
}

const char *tuning_rule_row(struct pool *pool, const struct tuning_rule *rule, char separator)
{
    struct text row = {0};
    const char *spaced =
        pool_printf(pool, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s %s *",
                    rule->collective, rule->nodes, rule->ranks, rule->min_bytes, rule->max_bytes,
                    rule->algorithm, rule->protocol);
    /* NCCL's names have no underscores. */
    for (const char *at = spaced; *at; at++)
        if (*at == ' ' || *at == '*' || isalnum((unsigned char)*at))
            text_printf(&row, "%c", *at == ' ' ? separator : tolower((unsigned char)*at));
    return text_finish(&row, pool);
}

const char *tuning_trial_words(struct pool *pool, const struct tuning_trial *trial)
{
    struct strings words = {0};
    for (size_t i = 0; i < trial->changes.count; i++) {
        const char *change = words_clip(pool, trial->changes.at[i], CHANGE_COLUMNS);
        strings_add(pool, &words,
                    strchr(change, '=') ? change : pool_printf(pool, "drop %s", change));
    }
    return strings_join(pool, &words, ", ");
}

const char *tuning_setting_words(struct pool *pool, const struct tuning_setting *setting)
{
    return words_clip(pool,
                      setting->dropped ? pool_printf(pool, "drop %s", setting->name)
                                       : pool_printf(pool, "%s=%s", setting->name, setting->value),
                      CHANGE_COLUMNS);
}

const char *trial_outcome_words(enum trial_outcome outcome)
{
    static const char *const words[] = {
        [TRIAL_UNTRIED] = "not tried",
        [TRIAL_SKIPPED] = "skipped",
        [TRIAL_NO_EFFECT] = "no effect",
        [TRIAL_NO_GAIN] = "no gain",
        [TRIAL_HARMFUL] = "harms another collective",
        [TRIAL_KEPT] = "kept",
        [TRIAL_FAILED] = "failed: do not use here",
        [TRIAL_CRASHED] = "crashed: do not use here",
        [TRIAL_HUNG] = "hung: do not use here",
        [TRIAL_CORRUPTED] = "corrupted data: do not use here",
    };
    return words[outcome];
}

const char *tuning_search_words(struct pool *pool, const struct tuning_search *search)
{
    const char *ranks = words_count(pool, (size_t)MAX_OF(search->ranks, 0), "rank");
    if (search->scope == SEARCH_BETWEEN_NODES)
        return pool_printf(pool, "between %zu nodes (%s)", search->nodes.count, ranks);
    return pool_printf(pool, "within a node (%s, %s)",
                       words_hosts(pool, &search->nodes, NODE_COLUMNS), ranks);
}

static const char *time_words(struct pool *pool, double seconds)
{
    return isnan(words_quantity(seconds)) ? "-" : units_seconds(pool, words_quantity(seconds));
}

const char *tuning_percent_words(struct pool *pool, double percent)
{
    return fabs(percent) < LARGEST_PERCENT
               ? pool_printf(pool, "%.1f%%", round(stats_round(percent) * 10) / 10 + 0.0)
               : "-";
}

static bool has_tried_dropping(const struct tuning_search *search)
{
    LIST_EACH (const struct tuning_trial, trial, &search->trials)
        if (trial->changes.count == 1 && !strchr(trial->changes.at[0], '=') &&
            trial->outcome != TRIAL_SKIPPED)
            return true;
    return false;
}

const char *tuning_verdict_words(struct pool *pool, const struct tuning_search *search)
{
    if (search->verdict == SEARCH_UNFINISHED)
        return "no result: the search did not finish";
    if (search->verdict == SEARCH_BROKEN)
        return "no result: the workload does not run on these nodes";
    if (search->verdict == SEARCH_UNCHANGED && !search->trials.count)
        return "keep the defaults: no candidate applies here";
    if (search->verdict == SEARCH_UNCHANGED)
        return pool_printf(pool, "keep the defaults%s: no change was shown to gain %.0f%%",
                           has_tried_dropping(search) ? ", and the site's settings" : "",
                           TUNING_LEAST_GAIN_PERCENT);
    if (!isfinite(search->gain_percent))
        return "with these changes it works, and no other was shown to gain";
    return pool_printf(pool, "%s a step, from %s: %s less (noise %s, %s)",
                       time_words(pool, search->after_us / 1e6),
                       time_words(pool, search->before_us / 1e6),
                       tuning_percent_words(pool, search->gain_percent),
                       tuning_percent_words(pool, search->noise_percent),
                       words_count(pool, (size_t)MAX_OF(search->pairs, 0), "pair"));
}

const char *tuning_verification_words(struct pool *pool, const struct verification *verification)
{
    if (verification->outcome == VERIFICATION_NONE || verification->outcome == VERIFICATION_FAILED)
        return words_with_detail(pool, "the job could not be timed", verification->problem);
    const char *finding =
        verification->outcome == VERIFICATION_SAME
            ? "no difference beyond the noise"
            : pool_printf(pool, "%s %s",
                          tuning_percent_words(pool, fabs(verification->gain_percent)),
                          verification->outcome == VERIFICATION_FASTER ? "less" : "MORE");
    return pool_printf(pool, "%s took %s with the settings, and %s without: %s (noise %s)",
                       verification->by_steps ? "the job's step" : "the whole job",
                       time_words(pool, verification->after_ms / 1e3),
                       time_words(pool, verification->before_ms / 1e3), finding,
                       tuning_percent_words(pool, verification->noise_percent));
}
