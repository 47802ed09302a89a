/* gpuaudit checks [ID]: lists the checks, or explains one. */
#include "cli/command.h"

#include "cli/values.h"
#include "judge/check.h"
#include "model/vendor.h"
#include "model/words.h"
#include "util/str.h"

static void list(struct pool *pool, struct text *out)
{
    const struct strings ids = judge_check_ids(pool);
    for (size_t i = 0; i < ids.count; i++) {
        const struct check *check = judge_find_check(ids.at[i]);
        words_wrap(pool, out,
                   pool_printf(pool, "%-22s %-4s  ", check->id, severity_names[check->severity]),
                   check->what, SIZE_MAX);
    }
}

static void explain(struct pool *pool, const struct check *check, struct text *out)
{
    const char *amd_fix = vendor_amd_advice(pool, check->fix);
    const bool differs =
        check->audience == FOR_ALL && !str_equal(amd_fix, vendor_amd_names(pool, check->fix));
    const char *const entries[][2] = {
        {"Check", check->id},
        {"Severity", severity_names[check->severity]},
        {"Looks for", check->what},
        {"Likely cause", check->cause},
        {"If unsure", check->unsure_cause},
        {"Fix", check->fix},
        {"Fix on AMD", differs ? amd_fix : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i][1])
            words_wrap(pool, out, pool_printf(pool, "%-14s", entries[i][0]), entries[i][1],
                       SIZE_MAX);
}

int command_checks(const struct invocation *invocation)
{
    const struct strings *operands = &invocation->given->operands;
    struct pool pool = {0};
    struct text out = {0};
    struct error err;
    int result = operands->count ? value_check_id(&pool, operands->at[0], &err) : 0;
    if (!operands->count)
        list(&pool, &out);
    else if (result == 0)
        explain(&pool, judge_find_check(operands->at[0]), &out);
    else if (!str_ends_with(err.text, "?"))
        error_set(&err, "%s; gpuaudit checks lists them", err.text);
    if (pool.failed || out.failed)
        result = FAIL_NO_MEMORY(&err);
    const int status = command_show(&out);
    pool_release(&pool);
    return result < 0 ? command_complain(EXIT_USAGE, &err) : status;
}
