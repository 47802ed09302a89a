/* gpuaudit: picks the command, and answers for all of them on help, version and bad arguments. */
#include "cli/command.h"
#include "cli/launch/command_launch.h"
#include "cli/values.h"
#include "cluster/launcher.h"
#include "cluster/sim/fault.h"
#include "util/str.h"

#include <stdlib.h>
#include <string.h>

struct command {
    const char *name;
    enum option_scope scope;
    const char *operand; /* the one or two that it takes, in brackets if optional; or NULL */
    int (*run)(const struct invocation *invocation);
    const char *page; /* of the manual */
    const char *help;
};

static int launch(const struct invocation *invocation);

/* The first is the default. */
static const struct command commands[] = {
    {"run", SCOPE_RUN, NULL, command_run, "gpuaudit(1)",
     "Audit the nodes that mpirun or srun starts this on, or else this machine."},
    {"bench", SCOPE_BENCH, "COLLECTIVE", command_bench, "gpuaudit-bench(1)",
     "Time one collective with nccl-tests' flags and table."},
    {"soak", SCOPE_SOAK, NULL, command_run, "gpuaudit-soak(1)",
     "Load those nodes for a long time with several jobs."},
    {"tune", SCOPE_TUNE, "[-- COMMAND...]", command_run, "gpuaudit-tune(1)",
     "Search NCCL's settings for a workload on those nodes."},
    {"profile", SCOPE_PROFILE, "-- COMMAND...", command_profile, "gpuaudit-profile(1)",
     "Record the communication of a real job."},
    {"launch", SCOPE_LAUNCH, "[COMMAND [ARGUMENT]...]", launch, "gpuaudit-launch(1)",
     "From a login node, start run or another command on the nodes that are up."},
    {"explain", SCOPE_EXPLAIN, "[FILE|DIR]...", command_explain, "gpuaudit-explain(1)",
     "Judge nccl-tests' output, logs, topologies and more."},
    {"report", SCOPE_REPORT, "RUN", command_report, "gpuaudit(1)",
     "Judge a saved run (a folder or its report.json) again; -o remakes its files."},
    {"diff", SCOPE_DIFF, "OLD NEW", command_diff, "gpuaudit-history(1)",
     "Show what has changed between two saved runs; exit 0 if nothing got worse."},
    {"history", SCOPE_HISTORY, "DIR", command_history, "gpuaudit-history(1)",
     "Show trends, slow decline and repeat offenders in a folder of --history."},
    {"simulate", SCOPE_SIMULATE, NULL, command_simulate, "gpuaudit-simulate(1)",
     "Audit a modelled cluster with planted faults."},
    {"checks", SCOPE_CHECKS, "[ID]", command_checks, "gpuaudit-checks(7)",
     "List the checks, or explain one."},
};

static int print_help(const struct command *chosen)
{
    struct text out = {0};
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (chosen == commands || command == chosen)
            text_printf(&out, "%s gpuaudit %s%s%s [OPTION]...%s%s\n  %s\n",
                        out.length ? "  or: " : "Usage:", command == commands ? "[" : "",
                        command->name, command == commands ? "]" : "", command->operand ? " " : "",
                        command->operand ? command->operand : "", command->help);
    if (chosen == commands)
        text_add(&out, "Each command has its own --help.\n");
    text_printf(&out, "\nOptions of %s:\n", chosen->name);
    options_describe(chosen->scope, &out);
    if (chosen->scope == SCOPE_SIMULATE) {
        text_add(&out, "\nFaults:\n");
        fault_describe_all(&out);
    }
    if (chosen->scope == SCOPE_BENCH)
        bench_options_describe(&out);
    else if (chosen->scope == SCOPE_PROFILE)
        text_printf(&out, "\nThe exit status is the job's. The manual is %s.\n", chosen->page);
    else
        text_printf(&out,
                    "\nExit status: 0 pass, 1 warn, 2 fail, 3 incomplete, 64 bad usage or input.\n"
                    "The manual is %s.\n",
                    chosen->page);
    return command_show(&out);
}

static int print_version(void)
{
    static const char support[] = "tcp"
#ifdef HAVE_NVIDIA
                                  ", NVIDIA GPUs"
#endif
#ifdef HAVE_AMD
                                  ", AMD GPUs"
#endif
#ifdef HAVE_VERBS
                                  ", RDMA ports"
#endif
        ;
    struct text out = {0};
    text_printf(&out, "%s\nBuilt for: %s\n", PACKAGE_STRING, support);
    return command_show(&out);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (str_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

static int refuse_command(struct pool *pool, const char *word, struct error *err)
{
    struct strings known = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        strings_add(pool, &known, commands[i].name);
    return value_unknown("command", word, &known, err);
}

static int check_operands(const struct command *command, bool named, struct options *given,
                          struct error *err)
{
    const struct strings *operands = &given->operands;
    const size_t wanted = !command->operand ? 0 : strchr(command->operand, ' ') ? 2 : 1;
    if (operands->count < wanted && *command->operand != '[')
        return FAIL(err, "%s needs %s%s", command->name, wanted > 1 ? "" : "a ", command->operand);
    if (operands->count > wanted && !named && !find_command(operands->at[0]))
        return refuse_command(&given->pool, operands->at[0], err);
    if (operands->count > wanted)
        return FAIL(err, "unexpected argument '%s'", operands->at[wanted]);
    return 0;
}

/* Finds the command that the words name, or else the default one, and reads its arguments. */
static int understand(int count, char *const *words, struct options *given,
                      const struct command **command, struct invocation *invocation,
                      struct error *err)
{
    given->help = count > 0 && str_equal(words[0], "help");
    const int first = given->help ? 1 : 0;
    const struct command *named = count > first ? find_command(words[first]) : NULL;
    const int skipped = first + (named ? 1 : 0);
    *command = named ? named : commands;
    const enum option_scope scope = (*command)->scope;
    *invocation = (struct invocation){scope, count - skipped, words + skipped, given};
    if (options_parse(given, scope, invocation->count, invocation->arguments, err) < 0)
        return -1;
    if (given->help || given->version || scope & (SCOPE_LAUNCH | SCOPE_EXPLAIN | SCOPE_PROFILE))
        return 0;
    if (scope == SCOPE_TUNE)
        return tune_options_check(&given->tune, &given->operands, err);
    if (check_operands(*command, named != NULL, given, err) < 0)
        return -1;
    if (scope == SCOPE_BENCH)
        return bench_options_settle(&given->bench, given->operands.at[0], &given->policy, err);
    return 0;
}

/* For arguments that were refused, or that ask for the help or the version. */
static int answer(int result, const struct command *command, const struct options *given,
                  struct error *err)
{
    /* Every rank has come to the same answer. One gives it, and the rest must not fail first, or
     * the launcher would kill that one before it could. */
    if (!launcher_detect().first)
        return EXIT_PASS;
    if (result < 0) {
        /* A refusal that ends in a question has told the way already. */
        if (!str_ends_with(err->text, "?"))
            error_set(err, "%s; see gpuaudit %s%s--help%s", err->text,
                      command == commands ? "" : command->name, command == commands ? "" : " ",
                      command->scope == SCOPE_LAUNCH ? " (run's options go after 'run')" : "");
        return command_complain(EXIT_USAGE, err);
    }
    return given->help ? print_help(command) : print_version();
}

/* A mistake in the launched command's arguments is answered here, before any node is taken. */
static int launch(const struct invocation *invocation)
{
    const int count = (int)invocation->given->operands.count;
    const struct command *command = NULL;
    struct invocation launched;
    struct options given;
    struct error err;
    options_init(&given);
    int result = understand(count, invocation->arguments + invocation->count - count, &given,
                            &command, &launched, &err);
    if (result == 0 && command->scope == SCOPE_LAUNCH)
        result = FAIL(&err, "launch cannot start itself");
    const int status = result < 0 || given.help || given.version
                           ? answer(result, command, &given, &err)
                           : command_launch(invocation->given, command->name, &launched);
    options_release(&given);
    return status;
}

int main(int argc, char **argv)
{
    const struct command *command = NULL;
    struct invocation invocation;
    struct options given;
    struct error err;
    options_init(&given);
    const int skipped = MIN_OF(argc, 1);
    const int result =
        understand(argc - skipped, argv + skipped, &given, &command, &invocation, &err);
    /* A command that the launched one runs, to notify someone, does not speak for the job. */
    const char *launched = getenv(LAUNCHED_VARIABLE);
    if (launched && !str_equal(launched, command->name))
        unsetenv(LAUNCHED_VARIABLE);
    const int status = result < 0 || given.help || given.version
                           ? answer(result, command, &given, &err)
                           : command->run(&invocation);
    launcher_tell_status(status);
    options_release(&given);
    return status;
}
