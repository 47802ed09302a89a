#include "cli/tune/tune.h"

#include "cli/command.h"
#include "cli/profile/verify.h"
#include "import/import.h"
#include "judge/judge.h"
#include "model/words.h"
#include "report/report.h"

#include "util/file.h"
#include "util/folder.h"
#include "util/signals.h"
#include "util/stats.h"
#include "util/str.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRESET_SUFFIX ".workload"

int tune_load_workload(struct run *run, const struct install *install, const char *name,
                       struct error *err)
{
    static const char *const presets[] = {"training", "finetune", "inference", NULL};
    struct pool *pool = &run->pool;
    const int known = str_lookup(presets, name);
    const char *preset = pool_printf(pool, "%s/%s" PRESET_SUFFIX, install->workloads,
                                     known < 0 ? name : presets[known]);
    const bool bare = !strchr(name, '/');
    const char *path = bare && (known >= 0 || access(preset, F_OK) == 0) ? preset : name;
    if (bare && path == name && access(name, F_OK) < 0)
        return FAIL(err, "--workload: '%.100s' is no file, nor training, finetune or inference",
                    name);
    struct text text = {0};
    int result = file_read_text(path, WORKLOAD_LIMIT_BYTES, &text, err);
    if (result == 0 && workload_read(pool, &run->tuning.workload, text_string(&text), err) < 0)
        result = FAIL(err, "%s: %s", path, err->text);
    text_release(&text);
    if (result == 0 && !*run->tuning.workload.name)
        run->tuning.workload.name = pool_string(pool, bare ? name : strrchr(name, '/') + 1);
    return result < 0 ? FAIL(err, "--workload: %s", err->text) : 0;
}

int tune_apply_options(struct run *run, const struct install *install,
                       const struct options *options, struct error *err)
{
    const struct tune_options *own = &options->tune;
    struct policy *policy = &run->policy;
    const double budget_s = tune_options_budget_s(own, policy->timeout_s);
    if (policy->timeout_s <= budget_s)
        return FAIL(err, "a timeout of %g s would cut short a search of %g s; raise --timeout",
                    policy->timeout_s, budget_s);
    if (own->max_bytes && own->max_bytes < KIB)
        return FAIL(err, "--max-bytes: it must be at least 1K");
    if (own->verify && options->anonymize)
        return FAIL(err, "--verify would leave the job's own output in the folder; run gpuaudit "
                         "report --anonymize afterwards");
    run->tuning.budget_s = stats_round(budget_s);
    run->tuning.families = own->families;
    run->tuning.plugin = access(install->tuner, R_OK) == 0 ? install->tuner : "";
    /* A config file's settings for the audit's stages mean nothing here. */
    policy->level = LEVEL_STANDARD;
    policy->engine = own->engine;
    policy->stages = (struct strings){0};
    policy->min_bytes = UNKNOWN;
    policy->max_bytes = own->max_bytes ? own->max_bytes : UNKNOWN;
    policy->ranks_per_gpu = 1;
    return 0;
}

static const char *resolve(struct pool *pool, const char *path)
{
    char *resolved = realpath(path, NULL);
    const char *copy = pool_string(pool, resolved ? resolved : path);
    free(resolved);
    return copy;
}

int tune_take_folder(struct run *run, const char *dir, struct error *err)
{
    static const char *const occasional[] = {"tuner.table", "env-node.sh", "tuner-node.table"};
    static const char *const confs[] = {"nccl.conf", "nccl-node.conf", "rccl.conf",
                                        "rccl-node.conf", NULL};
    struct pool *pool = &run->pool;
    const char *folder = run->tuning.folder = resolve(pool, dir);
    const char *conf = getenv("NCCL_CONF_FILE");
    const char *used = resolve(pool, conf ? conf : "");
    const char *own = pool_printf(pool, "%s/", folder);
    if (str_starts_with(used, own) && str_lookup(confs, used + strlen(own)) >= 0)
        return FAIL(err, "NCCL_CONF_FILE names %s, which this run would replace; give another -o",
                    used);
    if (access(pool_printf(pool, "%s/trials.txt", folder), F_OK) < 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(occasional); i++)
        folder_remove_file(folder, occasional[i]);
    for (const char *const *name = confs; *name; name++)
        folder_remove_file(folder, *name);
    return 0;
}

bool tune_read_topology(struct pool *pool, const char *xml, struct node *node)
{
    struct run run;
    struct error ignored;
    const struct strings hosts = {0};
    run_init(&run);
    struct import *import = import_open(&run, &hosts);
    if (import) {
        import_begin_file(import, "dump.xml");
        import_feed(import, xml, strlen(xml));
        import_end_file(import);
    }
    /* Where NVLink joins several hosts, a dump has them all, and does not say which is which. */
    const bool read = import && import_finish(import, &ignored) == 0 && run.nodes.count == 1;
    if (read)
        schema_copy(pool, &node_schema, node, run.nodes.at);
    import_close(import);
    run_release(&run);
    return read && !pool->failed;
}

struct watch {
    int signal_fd;
    bool quiet;
    int64_t shown;
};

static bool tick(void *context, int64_t run, int64_t runs)
{
    struct watch *watch = context;
    if (!watch->quiet && run != watch->shown)
        fprintf(stderr, "verify     run %" PRId64 " of %" PRId64 "\n", run, runs);
    watch->shown = run;
    return watch->signal_fd < 0 || !signals_take(watch->signal_fd);
}

static void run_job(struct run *run, const struct install *install, const struct options *options)
{
    struct pool *pool = &run->pool;
    struct error ignored;
    struct strings settings = {0};
    LIST_EACH (const struct tuning_setting, setting, &tuning_widest(&run->tuning)->settings)
        strings_add(pool, &settings, tuning_setting_assignment(pool, setting));
    struct watch watch = {signals_open(&ignored),
                          options->quiet || options->progress == PROGRESS_NONE, 0};
    const struct verify_request request = {.install = install,
                                           .command = &options->operands,
                                           .settings = &settings,
                                           .folder = run->tuning.folder,
                                           .pairs = options->tune.verify_pairs,
                                           .limit_s = options->tune.verify_limit_s,
                                           .tick = tick,
                                           .context = &watch};
    verify_job(pool, &request, &run->tuning.verification);
    if (watch.signal_fd >= 0)
        close(watch.signal_fd);
}

int tune_verify(struct run *run, const struct install *install, const struct options *options,
                int status)
{
    const struct tuning_search *search = tuning_widest(&run->tuning);
    struct error err = {"no setting is changed, so there is nothing to verify"};
    if (!run->finished || !search || search->verdict != SEARCH_IMPROVED)
        return options->quiet ? status : command_complain(status, &err);
    run_job(run, install, options);
    const bool saved =
        judge_run(run, &err) == 0 && report_write_folder(run, run->tuning.folder, &err) == 0;
    if (!options->quiet || run->status != STATUS_PASS) {
        struct pool *pool = &run->pool;
        struct text out = {0};
        words_wrap(pool, &out,
                   "Verified: ", tuning_verification_words(pool, &run->tuning.verification),
                   SIZE_MAX);
        command_show(&out);
    }
    if (!saved)
        return command_complain(run->status == STATUS_FAIL ? EXIT_FAIL : EXIT_INCOMPLETE, &err);
    return command_exit_status(run->status);
}
