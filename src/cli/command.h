/* The commands, a file each, and what they share. */
#ifndef GPUAUDIT_CLI_COMMAND_H
#define GPUAUDIT_CLI_COMMAND_H

#include "cli/options.h"

#include <time.h>

/* As Nagios and NHC expect. */
enum exit_status {
    EXIT_PASS = 0,
    EXIT_WARN = 1,
    EXIT_FAIL = 2,
    EXIT_INCOMPLETE = 3,
    EXIT_USAGE = 64
};

/* A command's arguments, known to be well formed, and what they say before any config is read. */
struct invocation {
    enum option_scope scope;
    int count;
    char *const *arguments;
    const struct options *given;
};

/* With SCOPE_SOAK it is gpuaudit soak, and with SCOPE_TUNE gpuaudit tune. */
int command_run(const struct invocation *invocation);
int command_bench(const struct invocation *invocation);
int command_profile(const struct invocation *invocation);
int command_report(const struct invocation *invocation);
int command_simulate(const struct invocation *invocation);
int command_checks(const struct invocation *invocation);
int command_explain(const struct invocation *invocation);
int command_diff(const struct invocation *invocation);
int command_history(const struct invocation *invocation);

/* Makes a folder named after the time, so that no earlier report is overwritten. */
const char *command_new_folder(struct pool *pool, const char *prefix, time_t now);
/* As a run's `started`. */
const char *command_timestamp(struct pool *pool, time_t now);

/* Applies --config or else default_config, which may be NULL, and then the arguments. */
int command_settle_options(const struct invocation *invocation, const char *default_config,
                           struct options *options, struct error *err);

/* Reads a folder's report.json, or the file itself. Call run_release afterwards, even on failure.
 */
int command_load_run(struct run *run, const char *name, struct error *err);
/* Likewise for a folder of a history. One that cannot be read is named on standard error. */
bool command_load_stored(struct run *run, const char *folder);
/* Refuses to compare a simulated run with a real one. `name` is the other's. */
int command_check_alike(const struct run *run, const struct run *other, const char *name,
                        struct error *err);
/* Gives a saved run the thresholds and site policy of this command, where it has any. The run's
 * policy then lasts as long as the options. */
int command_rejudge_by(const struct invocation *invocation, struct options *options,
                       struct run *run, struct error *err);

int command_exit_status(enum run_status status);
/* Writes the text to standard output, and releases it. */
int command_print(struct text *text, struct error *err);
/* Likewise, but complains by itself, and returns EXIT_PASS or EXIT_INCOMPLETE. */
int command_show(struct text *text);
/* Prints "gpuaudit: ..." on standard error, and returns the status. */
int command_complain(int status, const struct error *err);

/* Writes a judged run's outputs to dir, unless that is NULL, prints the summary, and returns the
 * exit status. A run is at best incomplete if its report cannot be saved, or if it has only a
 * summary and that is lost. */
int command_deliver(const struct run *run, const char *dir, bool quiet);

#endif
