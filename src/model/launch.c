#include "model/launch.h"

#include "model/omission.h"
#include "model/site_settings.h"
#include "model/words.h"
#include "util/escape.h"
#include "util/hostlist.h"
#include "util/str.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>

static const char *word(struct pool *pool, const char *string)
{
    return escape_shell(pool, escape_utf8(pool, string));
}

static const char *program(struct pool *pool, const struct run *run)
{
    return word(pool, *run->program ? run->program : PACKAGE_NAME);
}

static bool has_settings(const struct node *node)
{
    return !omission_of_node(node) && !node_find_unread(node, "settings");
}

static bool is_for_collectives(const char *name)
{
    return str_starts_with(name, "NCCL_") || str_starts_with(name, "RCCL_") ||
           str_starts_with(name, "HSA_");
}

/* Nodes may each name a file of their own, but without it they would lose its settings. */
static bool is_to_pass_on(const char *name)
{
    return str_equal(name, "NCCL_CONF_FILE") ||
           (is_for_collectives(name) && !site_setting_is_label(name) &&
            !site_setting_is_per_node(name));
}

/* Passing on a variable that the nodes disagreed about would hide the disagreement. */
static bool is_exported_everywhere(const struct run *run, const struct setting *setting)
{
    LIST_EACH (const struct node, node, &run->nodes) {
        const struct setting *own = node_find_setting(node, setting->name);
        if (has_settings(node) && (!own || !str_equal(own->source, "environment") ||
                                   !str_equal(own->value, setting->value)))
            return false;
    }
    return true;
}

/* Unlike srun, mpirun gives remote ranks only the variables that it is told to. Their values are
 * left to the shell, so that a retest sees a setting that has been put right. */
static void add_exports(struct text *out, struct pool *pool, const struct run *run)
{
    const struct node *first = NULL;
    bool library_path = false;
    LIST_EACH (const struct node, node, &run->nodes) {
        library_path = library_path || node_find_setting(node, SITE_LIBRARY_PATH);
        if (!first && has_settings(node))
            first = node;
    }
    if (library_path)
        text_add(out, "-x " SITE_LIBRARY_PATH " ");
    for (size_t i = 0; first && i < first->settings.count; i++) {
        const struct setting *setting = &first->settings.at[i];
        if (is_to_pass_on(setting->name) && is_exported_everywhere(run, setting))
            text_printf(out, "-x %s ", word(pool, setting->name));
    }
}

static bool was_started_by_hydra(const struct run *run)
{
    LIST_EACH (const struct node, node, &run->nodes)
        if (node->platform.hydra)
            return true;
    return false;
}

const char *launch_srun_mpi(struct pool *pool, const struct run *run)
{
    if (was_started_by_hydra(run))
        return "--mpi=pmi2";
    const char *plugin = run->launcher == LAUNCHER_SRUN && run->nodes.count
                             ? run->nodes.at[0].platform.slurm_mpi
                             : "";
    return pool_printf(pool, "--mpi=%s",
                       *plugin && !str_equal(plugin, "none") ? word(pool, plugin) : "pmix");
}

/* salloc takes the nodes, since srun's own --exclusive also holds each task to one CPU. The step
 * gets only the GPUs that the job asked for by number. */
const char *launch_then_srun(struct pool *pool, const struct run *run, size_t ranks_per_node)
{
    size_t fewest = 0;
    LIST_EACH (const struct node, node, &run->nodes) {
        const size_t gpus = node->gpus.count + node->unseen_gpus.count;
        if (node->platform.slurm_gpus && gpus && (!fewest || gpus < fewest))
            fewest = gpus;
    }
    return pool_printf(pool, "--exclusive%s srun --ntasks-per-node=%zu %s",
                       fewest ? pool_printf(pool, " --gres=gpu:%zu", fewest) : "", ranks_per_node,
                       launch_srun_mpi(pool, run));
}

/* MPICH's launcher refuses Open MPI's options, and passes on every variable unasked. */
static void add_mpirun(struct text *out, struct pool *pool, const struct run *run,
                       const char *hosts, size_t count)
{
    if (was_started_by_hydra(run)) {
        text_printf(out, "mpiexec.hydra -hosts %s -np %zu -ppn 1 ", hosts, count);
        return;
    }
    text_printf(out, "mpirun -H %s -np %zu --map-by node ", hosts, count);
    add_exports(out, pool, run);
}

static void add_launcher(struct text *out, struct pool *pool, const struct run *run,
                         const struct strings *nodes)
{
    if (!nodes->count || (run->launcher == LAUNCHER_NONE && run->nodes.count == 1))
        return;
    if (run->launcher == LAUNCHER_SRUN) {
        text_printf(out, "salloc -w %s -N %zu %s ", word(pool, hostlist_fold(pool, nodes)),
                    nodes->count, launch_then_srun(pool, run, 1));
        return;
    }
    add_mpirun(out, pool, run, word(pool, strings_join(pool, nodes, ",")), nodes->count);
}

static void add_simulation(struct text *out, struct pool *pool, const struct run *run,
                           const struct strings *nodes)
{
    text_add(out, " simulate");
    for (size_t i = 0; i < run->simulation.count; i++)
        text_printf(out, " %s", word(pool, run->simulation.at[i]));
    if (nodes->count)
        text_printf(out, " --hosts %s", word(pool, hostlist_fold(pool, nodes)));
}

static void add_size(struct text *out, const char *option, int64_t bytes)
{
    if (bytes > 0 && bytes % MIB == 0)
        text_printf(out, " %s %" PRId64 "M", option, bytes / MIB);
    else if (bytes > 0)
        text_printf(out, " %s %" PRId64, option, bytes);
}

static void add_test_options(struct text *out, const struct policy *policy, enum stage_name stage)
{
    /* A stage is judged by what the earlier ones measured, and without them could pass unjudged. */
    static const char *const stages[STAGE_COUNT] = {
        [STAGE_GPU] = "gpu",
        [STAGE_INTRA] = "gpu,intra",
        [STAGE_PAIRS] = "pairs --all-pairs",
        [STAGE_CLUSTER] = "intra,pairs,cluster",
    };
    /* The quick level pairs each node once, which cannot tell a node from its partner. */
    if (policy->level == LEVEL_ACCEPTANCE)
        text_add(out, " --level acceptance");
    text_printf(out, " --stages %s", stages[stage]);
    add_size(out, "--min-bytes", policy->min_bytes);
    add_size(out, "--max-bytes", policy->max_bytes);
    if (policy->ranks_per_gpu > 1)
        text_printf(out, " --ranks-per-gpu %" PRId64, policy->ranks_per_gpu);
    const double step_timeout_s = words_quantity(policy->step_timeout_s);
    if (!isnan(step_timeout_s))
        text_printf(out, " --step-timeout %.0f", ceil(step_timeout_s));
    if (policy->attendance.force)
        text_add(out, " --force");
    struct policy defaults;
    policy_init(&defaults);
    if (fabs(policy->slow_percent - defaults.slow_percent) > 0)
        text_printf(out, " --slow-percent %g", policy->slow_percent);
    if (policy->level == LEVEL_ACCEPTANCE && stage <= STAGE_INTRA &&
        fabs(policy->site.load_s - defaults.site.load_s) > 0)
        text_printf(out, " --load-time %.10g", policy->site.load_s);
}

const char *launch_retest(struct pool *pool, const struct run *run, const struct strings *nodes,
                          enum stage_name stage)
{
    struct text out = {0};
    if (!run->simulated)
        add_launcher(&out, pool, run, nodes);
    text_add(&out, program(pool, run));
    if (run->simulated)
        add_simulation(&out, pool, run, nodes);
    if (stage == STAGE_INVENTORY)
        text_add(&out, " --level inventory");
    else
        add_test_options(&out, &run->policy, stage);
    if (*run->fabric.source && !strings_contain(&run->simulation, "--true-fabric"))
        text_printf(&out, " --fabric %s", word(pool, run->fabric.source));
    text_add(&out, launch_site_options(pool, run));
    return text_finish(&out, pool);
}

const char *launch_site_options(struct pool *pool, const struct run *run)
{
    const struct policy *policy = &run->policy;
    struct text out = {0};
    if (policy->engine != ENGINE_AUTO)
        text_printf(&out, " --engine %s", engine_kind_names[policy->engine]);
    if (policy->site.config.use == FILE_CONFIG_GIVEN)
        text_printf(&out, " --config %s", word(pool, policy->site.config.path));
    return text_finish(&out, pool);
}

const char *launch_exports(struct pool *pool, const struct run *run)
{
    struct text out = {0};
    add_exports(&out, pool, run);
    return text_finish(&out, pool);
}

const char *launch_example(struct pool *pool, const struct run *run, enum launcher launcher)
{
    if (launcher == LAUNCHER_SRUN)
        return pool_printf(pool, "salloc -N 2 %s %s", launch_then_srun(pool, run, 1),
                           program(pool, run));
    const char *here = run->nodes.count ? run->nodes.at[0].name : "NODE1";
    struct text out = {0};
    add_mpirun(&out, pool, run, pool_printf(pool, "%s,NODE2", word(pool, here)), 2);
    text_add(&out, program(pool, run));
    return text_finish(&out, pool);
}
