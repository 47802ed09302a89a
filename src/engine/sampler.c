#include "engine/sampler.h"

#include "engine/range.h"
#include "util/stats.h"

#include <math.h>
#include <stdlib.h>

static int exchange(const struct sampler *s, struct offer offer, double *most, struct error *err)
{
    offer.text = "";
    struct reply reply;
    if (s->group->exchange(s->group->context, &offer, &reply, err) < 0)
        return -1;
    *most = reply.most;
    return 0;
}

int sampler_agree(const struct sampler *s, double value, double *most, struct error *err)
{
    return exchange(s, (struct offer){.value = value, .alone = true}, most, err);
}

struct sampler *sampler_open(struct engine *engine, const struct group *group,
                             const struct sweep *sweep, int64_t bytes, uint64_t salt,
                             const struct sample_sink *sink, struct error *err)
{
    struct sampler *s = calloc(1, sizeof *s);
    if (!s) {
        error_set(err, "out of memory");
        return NULL;
    }
    s->engine = s->cargo.engine = engine;
    s->group = s->cargo.group = group;
    s->sweep = sweep;
    s->sink = sink;
    s->cargo.salt = salt;
    engine->style = sweep->bench.asked ? sweep->bench.style : (struct style){0};
    double least_room = 0;
    if (engine->ops->reserve(engine, sweep->collective, &bytes, err) < 0 ||
        exchange(s, (struct offer){.value = -(double)bytes}, &least_room, err) < 0 ||
        engine->ops->connect(engine, sweep->collective, group, err) < 0) {
        free(s);
        return NULL;
    }
    s->room_bytes = (int64_t)-least_room;
    return s;
}

static int64_t fit(const struct sampler *s, int64_t bytes)
{
    return bench_fit_bytes(s->sweep->collective, s->engine->style.element, bytes,
                           (int64_t)s->group->members);
}

/* Also gives this member's own time per call. */
static int time_block(struct sampler *s, int64_t bytes, int64_t calls, double *call_s,
                      struct error *err)
{
    const double growth = MAX_OF((double)bytes / (double)MAX_OF(s->last_bytes, 1), 1);
    /* Below a megabyte a call's time is latency, which does not grow with the size. */
    const double expect_call_s = s->last_call_s * MIN_OF(growth, 1 + (double)bytes / MIB);
    const double all_calls = (double)calls * (double)MAX_OF(s->engine->style.graph_launches, 1);
    double ignored = 0;
    double seconds = 0;
    if (exchange(s, (struct offer){.expect_s = expect_call_s * all_calls}, &ignored, err) < 0 ||
        s->engine->ops->time(s->engine, s->sweep->collective, fit(s, bytes), calls, &seconds, err) <
            0)
        return -1;
    *call_s = MAX_OF(seconds / all_calls, 1e-9);
    s->last_bytes = bytes;
    return sampler_agree(s, *call_s, &s->last_call_s, err);
}

int sampler_time(struct sampler *s, int64_t bytes, int64_t calls, struct error *err)
{
    double call_s = 0;
    return time_block(s, bytes, calls, &call_s, err);
}

static void watch(const struct sampler *s, bool on)
{
    if (s->sink->watch && s->sweep->bench.asked)
        s->sink->watch(s->sink->context, on);
}

static int check(struct sampler *s, int64_t bytes, int64_t checks, struct sample *sample,
                 struct error *err)
{
    for (int64_t done = 0; done < MAX_OF(checks, 1); done++) {
        if (checks && cargo_load(&s->cargo, sample->collective, sample->bytes, err) < 0)
            return -1;
        watch(s, true);
        if (time_block(s, bytes, 1, &sample->call_s, err) < 0)
            return -1;
        watch(s, false);
        int64_t wrong = 0;
        if (checks && cargo_count_wrong(&s->cargo, &wrong, err) < 0)
            return -1;
        sample->wrong = checks ? MAX_OF(sample->wrong, wrong) : UNKNOWN;
    }
    return 0;
}

int sampler_check(struct sampler *s, int64_t bytes, int64_t checks, struct sample *sample,
                  struct error *err)
{
    struct style *style = &s->engine->style;
    const struct style asked = *style;
    schema_init(&sample_schema, sample);
    sample->collective = s->sweep->collective;
    sample->bytes = fit(s, bytes);
    sample->in_place = style->in_place;
    /* A replay would reduce in place what has been reduced already. */
    style->graph_launches = MIN_OF(style->graph_launches, 1);
    style->blocking = BLOCKING_NONE;
    range_begin_size(sample->collective, sample->bytes, sample->in_place);
    range_begin("check");
    const int result = check(s, bytes, checks, sample, err);
    range_end();
    range_end();
    *style = asked;
    return result;
}

/* A member is done with a call while some of its data is still in buffers, so over a pair's few
 * calls one of the two can read faster than the link is. */
static bool goes_by_slower_member(const struct sampler *s)
{
    return s->sweep->ends_only && s->group->members == 2 &&
           !collective_is_copy(s->sweep->collective);
}

static int estimate(struct sampler *s, struct sample *sample, struct error *err)
{
    const int64_t bytes = s->last_bytes;
    const struct sweep at_size = sampling_at(s->sweep, bytes);
    const struct sweep *sweep = &at_size;
    const struct style *style = &s->engine->style;
    struct tally tally = {0};
    double own_s[SAMPLING_MOST_BLOCKS] = {sample->call_s};
    const bool plain = style->blocking == BLOCKING_NONE && !style->graph_launches;
    if (!sweep->bench.asked && sweep->warmup_calls > 0) {
        if (sampler_time(s, bytes, sweep->warmup_calls, err) < 0)
            return -1;
    } else if (plain && sweep->blocks > 1 && sampling_calls(sweep, s->last_call_s) == 1) {
        /* On a slow link the checked call is as good a block as any, and a third of the cost. */
        tally_add(&tally, 1, s->last_call_s);
    }
    while (!tally_is_enough(&tally, sweep)) {
        const int64_t calls = sampling_calls(sweep, s->last_call_s);
        double call_s = 0;
        if (time_block(s, bytes, calls, &call_s, err) < 0)
            return -1;
        tally_add(&tally, calls, s->last_call_s);
        own_s[tally.blocks - 1] = call_s;
    }
    sample->calls = tally.calls;
    sample->blocks = (int64_t)tally.blocks;
    sample->spread_percent = tally_spread_percent(&tally);
    s->last_call_s = tally_median_s(&tally);
    sample->call_s = goes_by_slower_member(s) ? s->last_call_s : stats_median(own_s, tally.blocks);
    return 0;
}

int sampler_estimate(struct sampler *s, struct sample *sample, struct error *err)
{
    range_begin_size(sample->collective, sample->bytes, sample->in_place);
    const int result = estimate(s, sample, err);
    range_end();
    return result;
}
