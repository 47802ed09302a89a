#include "cli/progress.h"

#include "model/words.h"
#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIVE_INTERVAL_S 0.25
#define PLAIN_INTERVAL_S 30.0

struct display display_make(const struct options *options, enum launcher launcher)
{
    if (options->quiet)
        return (struct display){.style = PROGRESS_NONE};
    if (options->progress != PROGRESS_AUTO)
        return (struct display){.style = options->progress};
    /* A launcher gives its ranks pipes and terminals of its own, whatever it writes to itself. */
    const char *term = getenv("TERM");
    const bool terminal =
        launcher == LAUNCHER_NONE && isatty(STDERR_FILENO) && term && !str_equal(term, "dumb");
    return (struct display){.style = terminal ? PROGRESS_LIVE : PROGRESS_PLAIN};
}

void display_clear(struct display *display)
{
    if (display->drawn)
        fputs("\r\033[K", stderr);
    display->drawn = false;
}

static const char *rough_time(struct pool *pool, double seconds)
{
    if (seconds < 100)
        return pool_printf(pool, "%.0f s", ceil(seconds));
    return pool_printf(pool, "%.0f min", round(seconds / 60));
}

static const char *stage_title(const struct display *display, enum stage_name stage)
{
    return display->work && stage == STAGE_CLUSTER ? display->work : stage_name_names[stage];
}

void display_progress(struct display *display, const struct progress *progress)
{
    const bool live = display->style == PROGRESS_LIVE;
    if (display->style == PROGRESS_NONE ||
        progress->elapsed_s - display->shown_s < (live ? LIVE_INTERVAL_S : PLAIN_INTERVAL_S))
        return;
    struct pool pool = {0};
    const char *of = display->work ? "" : pool_printf(&pool, " of %" PRId64, progress->rounds);
    /* A search knows only its budget, and mostly ends before that. */
    const bool budgeted = display->work && str_equal(display->work, "tune");
    fprintf(stderr, "%s%-9s  round %" PRId64 "%s, %s so far, about %s%s left%s", live ? "\r" : "",
            stage_title(display, progress->stage), progress->round, of,
            rough_time(&pool, progress->elapsed_s), rough_time(&pool, progress->left_s),
            budgeted ? " of the budget" : "", live ? "\033[K" : "\n");
    pool_release(&pool);
    display->drawn = live;
    display->shown_s = progress->elapsed_s;
}

void display_stage(struct display *display, const struct run *run, const struct stage *stage)
{
    if (display->style == PROGRESS_NONE || stage->status == STAGE_SKIPPED)
        return;
    struct pool pool = {0};
    size_t gpus = 0;
    LIST_EACH (const struct node, node, &run->nodes)
        gpus += node->gpus.count;
    const char *scope =
        stage->name == STAGE_INVENTORY
            ? pool_printf(&pool, "%s, %s", words_count(&pool, run->nodes.count, "node"),
                          words_count(&pool, gpus, "GPU"))
            : words_count(&pool, (size_t)stage->rounds, "round");
    display_clear(display);
    fprintf(stderr, "%-9s  %s in %s: %s%s%s\n", stage_title(display, stage->name),
            stage_status_names[stage->status], units_seconds(&pool, stage->seconds), scope,
            *stage->reason ? "; " : "", stage->reason);
    pool_release(&pool);
}

void display_trials(struct display *display, const struct tuning *tuning)
{
    size_t seen = 0;
    LIST_EACH (const struct tuning_search, search, &tuning->searches) {
        LIST_EACH (const struct tuning_trial, trial, &search->trials) {
            if (seen++ < display->shown_trials || display->style == PROGRESS_NONE ||
                trial->outcome <= TRIAL_SKIPPED)
                continue;
            struct pool pool = {0};
            display_clear(display);
            fprintf(stderr, "%-9s  %s: %s%s\n",
                    search->scope == SEARCH_WITHIN_NODE ? "within" : "between",
                    str_equal(trial->why, TUNING_CONFIRMATION) ? "the final set"
                                                               : tuning_trial_words(&pool, trial),
                    trial_outcome_words(trial->outcome),
                    isfinite(trial->gain_percent)
                        ? pool_printf(&pool, " (time %+.1f%%)", 0 - trial->gain_percent)
                        : "");
            pool_release(&pool);
        }
    }
    display->shown_trials = seen;
}
