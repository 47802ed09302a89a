#include "cli/command.h"

#include "cli/config.h"
#include "cli/publish.h"
#include "cli/terminal.h"
#include "probe/custody.h"
#include "report/report.h"
#include "util/escape.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const char *command_new_folder(struct pool *pool, const char *prefix, time_t now)
{
    char date[32];
    struct tm local;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    const char *folder = pool_printf(pool, "%s-%s", prefix, date);
    for (int number = 2; mkdir(folder, 0777) < 0 && errno == EEXIST; number++)
        folder = pool_printf(pool, "%s-%s-%d", prefix, date, number);
    return folder;
}

const char *command_timestamp(struct pool *pool, time_t now)
{
    char stamp[32];
    struct tm utc;
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    return pool_string(pool, stamp);
}

int command_settle_options(const struct invocation *invocation, const char *default_config,
                           struct options *options, struct error *err)
{
    const char *config = invocation->given->config ? invocation->given->config : default_config;
    if ((config && config_read(options, config, err) < 0) ||
        options_parse(options, invocation->scope, invocation->count, invocation->arguments, err) <
            0)
        return -1;
    struct stat status;
    /* A pipe has no owner worth telling of, and cannot be read again by a retest. */
    if (config && stat(config, &status) == 0 && S_ISREG(status.st_mode))
        options->policy.site.config =
            custody_read(&options->pool, "", config,
                         invocation->given->config ? FILE_CONFIG_GIVEN : FILE_CONFIG_INSTALLED);
    return options_check(options, err) < 0 ? -1 : publish_check(options, err);
}

int command_complain(int status, const struct error *err)
{
    struct pool pool = {0};
    fprintf(stderr, "gpuaudit: %s\n", escape_line(&pool, err->text));
    pool_release(&pool);
    return status;
}

int command_print(struct text *text, struct error *err)
{
    const bool failed = text->failed;
    const bool written = fputs(text_string(text), stdout) >= 0 && fflush(stdout) == 0;
    const int cause = errno;
    text_release(text);
    if (!written)
        return FAIL(err, "cannot write to standard output: %s", strerror(cause));
    return failed ? FAIL_NO_MEMORY(err) : 0;
}

int command_show(struct text *text)
{
    struct error err;
    return command_print(text, &err) < 0 ? command_complain(EXIT_INCOMPLETE, &err) : EXIT_PASS;
}

int command_exit_status(enum run_status status)
{
    static const enum exit_status statuses[] = {
        [STATUS_PASS] = EXIT_PASS,
        [STATUS_WARN] = EXIT_WARN,
        [STATUS_FAIL] = EXIT_FAIL,
        [STATUS_INCOMPLETE] = EXIT_INCOMPLETE,
    };
    return (int)statuses[status];
}

int command_deliver(const struct run *run, const char *dir, bool quiet)
{
    struct error err;
    const bool unsaved = dir && report_write_folder(run, dir, &err) < 0;
    bool unseen = false;
    if (!quiet || run->status != STATUS_PASS) {
        struct text summary = {0};
        terminal_summary(run, unsaved ? NULL : dir, &summary);
        unseen = command_show(&summary) != EXIT_PASS;
    }
    if (unsaved)
        command_complain(EXIT_INCOMPLETE, &err);
    if (run->status != STATUS_FAIL && (unsaved || (unseen && !dir)))
        return EXIT_INCOMPLETE;
    return command_exit_status(run->status);
}
