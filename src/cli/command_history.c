/* gpuaudit history DIR: trends over the stored runs, which are read one at a time. */
#include "cli/command.h"

#include "cli/history/store.h"
#include "judge/history/trends.h"
#include "report/changes/changes.h"

static int survey(struct trends *trends, const char *dir)
{
    struct error err;
    struct strings names;
    if (store_list(&trends->pool, dir, &names, &err) < 0)
        return command_complain(EXIT_USAGE, &err);
    for (size_t i = 0; i < names.count; i++) {
        struct run run;
        if (command_load_stored(&run, pool_printf(&trends->pool, "%s/%s", dir, names.at[i])))
            trends_add(trends, names.at[i], &run);
        run_release(&run);
    }
    if (!trends->runs.count) {
        error_set(&err, "%s holds no readable run that was stored by --history", dir);
        return command_complain(EXIT_USAGE, &err);
    }
    const struct declines declines = trends_find_declines(trends);
    struct text text = {.failed = trends->pool.failed};
    changes_write_trends(trends, &declines, &text);
    return command_show(&text);
}

int command_history(const struct invocation *invocation)
{
    struct trends trends = {0};
    const int status = survey(&trends, invocation->given->operands.at[0]);
    pool_release(&trends.pool);
    return status;
}
