#include "cli/publish.h"

#include "cli/command.h"
#include "judge/judge.h"
#include "model/document.h"
#include "report/anonymize/anonymize.h"
#include "report/report.h"
#include "util/file.h"
#include "util/str.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define KEY_ENDING ".real-names"
#define MOST_KEY_BYTES (256 * MIB)
#define KEY_OPENING "# gpuaudit's aliases"

struct key_place {
    const char *folder; /* NULL for no key */
    const char *name;
};

static struct key_place place_key(struct pool *pool, const struct options *options, const char *dir)
{
    char resolved[PATH_MAX];
    const char *path = options->real_names;
    if (!path && dir)
        path = pool_printf(pool, "%s" KEY_ENDING, realpath(dir, resolved) ? resolved : dir);
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (!slash)
        return (struct key_place){path ? "." : NULL, path};
    return (struct key_place){pool_substring(pool, path, MAX_OF((size_t)(slash - path), 1)),
                              slash + 1};
}

static bool holds_something_else(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    struct text content = {0};
    const bool key = file_read_text(path, MOST_KEY_BYTES, &content, NULL) == 0 &&
                     str_starts_with(text_string(&content), KEY_OPENING);
    text_release(&content);
    return !key;
}

static int check_key(struct pool *pool, const struct options *options, struct error *err)
{
    char folder[PATH_MAX];
    char output[PATH_MAX];
    if (!options->real_names)
        return 0;
    if (!realpath(place_key(pool, options, NULL).folder, folder))
        return FAIL(err, "--real-names: cannot write %s: %s", options->real_names, strerror(errno));
    if (options->output && realpath(options->output, output) &&
        str_starts_with(pool_printf(pool, "%s/", folder), pool_printf(pool, "%s/", output)))
        return FAIL(err, "--real-names must lie outside the folder that is anonymized");
    if (holds_something_else(options->real_names))
        return FAIL(err, "--real-names: %s is not a key of aliases, and would be overwritten",
                    options->real_names);
    return 0;
}

static bool holds_anonymized_run(struct pool *pool, const char *dir)
{
    struct run run;
    struct error ignored;
    struct stat status;
    run_init(&run);
    const bool anonymized = stat(pool_printf(pool, "%s/" DOCUMENT_FILE, dir), &status) == 0 &&
                            S_ISREG(status.st_mode) && command_load_run(&run, dir, &ignored) == 0 &&
                            run.anonymized;
    run_release(&run);
    return anonymized;
}

/* An earlier report is not replaced either: it may have files that this one lacks, and its
 * report.json may be the only one with the real names. */
static int check_folder(struct pool *pool, const char *dir, struct error *err)
{
    DIR *stream = dir ? opendir(dir) : NULL;
    if (!stream)
        return 0;
    const bool reusable = holds_anonymized_run(pool, dir);
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(stream));)
        if (!str_equal(entry->d_name, ".") && !str_equal(entry->d_name, "..") &&
            !(reusable && report_is_output(entry->d_name)))
            result =
                FAIL(err, "--anonymize: %s/%s may hold real names; give -o a new or empty folder",
                     dir, entry->d_name);
    closedir(stream);
    return result;
}

int publish_check(const struct options *options, struct error *err)
{
    struct pool pool = {0};
    const bool refused = options->anonymize && (check_folder(&pool, options->output, err) < 0 ||
                                                check_key(&pool, options, err) < 0);
    pool_release(&pool);
    return refused ? -1 : 0;
}

static void save_key(struct key_place place, const struct text *key)
{
    struct error err;
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    const int result = file_replace(place.folder, place.name, key, &err);
    umask(mask);
    if (result < 0) {
        error_set(&err, "%s; the aliases have no key, unless --real-names gives it a place",
                  err.text);
        command_complain(EXIT_INCOMPLETE, &err);
    }
}

int publish_prepare(const struct options *options, const struct run *run, const char *dir,
                    struct shown *shown, struct error *err)
{
    run_init(&shown->copy);
    /* Aliases of aliases would hide no more, and their key could replace the true one. */
    shown->run = options->anonymize && !run->anonymized ? &shown->copy : run;
    if (shown->run == run)
        return 0;
    struct text key = {0};
    text_add(&key, KEY_OPENING ", each with its real name. Do not send this with the report.\n");
    int result = anonymize_run(run, &shown->copy, &key, err);
    if (result == 0)
        result = judge_run(&shown->copy, err);
    const struct key_place place = place_key(&shown->copy.pool, options, dir);
    if (result == 0 && place.folder)
        save_key(place, &key);
    text_release(&key);
    return result;
}

void publish_release(struct shown *shown)
{
    run_release(&shown->copy);
}

static int publish(int (*write)(const struct run *, const char *, struct error *),
                   const struct options *options, const struct run *run, const char *dir,
                   struct error *err)
{
    struct shown shown;
    const bool failed =
        publish_prepare(options, run, dir, &shown, err) < 0 || write(shown.run, dir, err) < 0;
    publish_release(&shown);
    return failed ? -1 : 0;
}

int publish_document(const struct options *options, const struct run *run, const char *dir,
                     struct error *err)
{
    return publish(report_write_document, options, run, dir, err);
}

int publish_folder(const struct options *options, const struct run *run, const char *dir,
                   struct error *err)
{
    return publish(report_write_folder, options, run, dir, err);
}

static void tell_places(const struct options *options, const char *dir)
{
    struct pool pool = {0};
    struct error note;
    const struct key_place place = place_key(&pool, options, dir);
    if (place.folder) {
        error_set(&note, "%s%s%skeep %s/%s, which has the real names, to yourself",
                  dir ? "the anonymized folder is " : "", dir ? dir : "", dir ? "; " : "",
                  place.folder, place.name);
        command_complain(EXIT_PASS, &note);
    }
    pool_release(&pool);
}

/* No known run does this, but one that did must not pass for the real one. */
static int check_verdicts(const struct run *run, const struct run *shown, struct error *err)
{
    if (shown->status == run->status && shown->findings.count == run->findings.count)
        return 0;
    return FAIL(err,
                "the aliases have changed the findings; with the real names there are %zu, and the "
                "verdict is %s",
                run->findings.count, run_status_names[run->status]);
}

int publish_run(const struct options *options, const struct run *run, const char *dir)
{
    struct error err;
    struct shown shown;
    int status = EXIT_INCOMPLETE;
    const int prepared = publish_prepare(options, run, dir, &shown, &err);
    if (prepared == 0)
        status = command_deliver(shown.run, dir, options->quiet);
    if (prepared < 0 || check_verdicts(run, shown.run, &err) < 0)
        status = command_complain(run->status == STATUS_FAIL ? EXIT_FAIL : EXIT_INCOMPLETE, &err);
    else if (shown.run != run && !options->quiet)
        tell_places(options, dir);
    publish_release(&shown);
    return status;
}
