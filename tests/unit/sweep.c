/* The levels' sweeps, run on an engine that only computes how long a link would take. */
#include "../lib/tap.h"
#include "nodes.h"

#include "engine/bench.h"
#include "engine/sweep.h"
#include "plan/level.h"
#include "util/random.h"

#include <math.h>

enum { MOST_SAMPLES = 64 };

struct link {
    struct engine engine;
    double latency_s;
    double speed_gbs;
    int64_t room_bytes;    /* 0 for no limit */
    int64_t corrupt_bytes; /* the size whose last element arrives wrong */
    int64_t broken_bytes;  /* the size that fails */
    int64_t hiccup_bytes;  /* the size whose first call stalls */
    double noise;          /* each block is off by up to this share */
    struct random random;
    double spent_s;
    double first_s;   /* the block that has no deadline to go by */
    double longest_s; /* of any block */
    int64_t period_bytes;
    int64_t loaded_bytes;
    int64_t fetched_bytes;
    int64_t calls; /* since the last load */
    char data[ENGINE_CHUNK_BYTES + sizeof(struct pattern)];
    struct sample samples[MOST_SAMPLES];
    int64_t all_calls[MOST_SAMPLES];
    size_t count;
};

static int reserve(struct engine *engine, enum collective collective, int64_t *bytes,
                   struct error *err)
{
    (void)collective, (void)err;
    const struct link *link = (struct link *)engine;
    if (link->room_bytes)
        *bytes = MIN_OF(*bytes, link->room_bytes);
    return 0;
}

static int join(struct engine *engine, enum collective collective, const struct group *group,
                struct error *err)
{
    (void)engine, (void)collective, (void)group, (void)err;
    return 0;
}

static int load(struct engine *engine, enum collective collective, const void *pattern,
                int64_t pattern_bytes, int64_t bytes, struct error *err)
{
    (void)collective, (void)err;
    struct link *link = (struct link *)engine;
    pattern_repeat(link->data, MIN_OF((size_t)bytes, sizeof link->data), pattern,
                   (size_t)pattern_bytes);
    link->period_bytes = pattern_bytes;
    link->loaded_bytes = bytes;
    link->fetched_bytes = link->calls = 0;
    return 0;
}

static int time_calls(struct engine *engine, enum collective collective, int64_t bytes,
                      int64_t calls, double *seconds, struct error *err)
{
    (void)collective;
    struct link *link = (struct link *)engine;
    *seconds = (double)calls * (link->latency_s + (double)bytes / link->speed_gbs / 1e9);
    if (bytes == link->hiccup_bytes) {
        *seconds += 1;
        link->hiccup_bytes = UNKNOWN;
    }
    *seconds *= 1 + link->noise * ((double)random_below(&link->random, 2001) / 1000 - 1);
    link->calls += calls;
    link->spent_s += *seconds;
    link->first_s = link->first_s > 0 ? link->first_s : *seconds;
    link->longest_s = fmax(link->longest_s, *seconds);
    return bytes == link->broken_bytes ? FAIL(err, "the link broke") : 0;
}

/* A chunk and a period stand for the whole destination. */
static const void *fetch(struct engine *engine, enum collective collective, int64_t offset_bytes,
                         int64_t bytes, struct error *err)
{
    (void)collective;
    struct link *link = (struct link *)engine;
    if (bytes > ENGINE_CHUNK_BYTES || offset_bytes != link->fetched_bytes) {
        error_set(err, "a fetch is out of order or too large");
        return NULL;
    }
    link->fetched_bytes += bytes;
    char *data = link->data + offset_bytes % link->period_bytes;
    if (link->loaded_bytes == link->corrupt_bytes && link->fetched_bytes == link->loaded_bytes)
        data[bytes - 1] ^= 1;
    return data;
}

static int exchange(void *context, const struct offer *offer, struct reply *reply,
                    struct error *err)
{
    (void)context, (void)err;
    *reply = (struct reply){offer->value, "", "", ""};
    return 0;
}

static int take(void *context, struct sample *sample, struct error *err)
{
    struct link *link = context;
    if (link->count == MOST_SAMPLES ||
        (sample->wrong != UNKNOWN && link->fetched_bytes != sample->bytes))
        return FAIL(err, "a size was recorded without a check of all its data");
    link->all_calls[link->count] = link->calls;
    link->samples[link->count++] = *sample;
    return 0;
}

static struct link *new_link(struct tap *t, double latency_s, double speed_gbs)
{
    static const struct engine_ops ops = {
        .reserve = reserve, .connect = join, .load = load, .time = time_calls, .fetch = fetch};
    struct link *link = must(pool_array(&t->pool, 1, sizeof *link));
    link->engine.ops = &ops;
    link->latency_s = latency_s;
    link->speed_gbs = speed_gbs;
    link->broken_bytes = link->hiccup_bytes = UNKNOWN;
    return link;
}

/* Gives the error's text, or "". */
static const char *run(struct tap *t, struct link *link, enum level level, enum sweep_shape shape)
{
    struct policy policy;
    policy_init(&policy);
    policy.level = level;
    struct task task = {0};
    level_add_sweep(&t->pool, &task, &policy, COLLECTIVE_SENDRECV, shape, UNKNOWN);
    struct error err = {""};
    const int result = sweep_run(&link->engine, &(struct group){0, 1, exchange, NULL},
                                 task.sweeps.at, 1, &(struct sample_sink){take, link, NULL}, &err);
    CHECK_INT(t, result, *err.text ? -1 : 0);
    return pool_string(&t->pool, err.text);
}

static int64_t last_bytes(const struct link *link)
{
    return link->count ? link->samples[link->count - 1].bytes : 0;
}

static void acceptance_doubles_with_5_warm_and_50_timed_calls(struct tap *t)
{
    struct link *link = new_link(t, 20e-6, 50);
    CHECK_STRING(t, run(t, link, LEVEL_ACCEPTANCE, SHAPE_CURVE), "");
    /* The first size at which a call takes 50 ms. */
    CHECK_INT(t, last_bytes(link), 4 * GIB);
    for (size_t i = 0; i < link->count; i++) {
        const struct sample *sample = &link->samples[i];
        CHECK_INT(t, sample->bytes, (int64_t)4 << i);
        CHECK_INT(t, sample->calls, 50);
        CHECK_INT(t, link->all_calls[i], 55);
        CHECK_INT(t, sample->wrong, 0);
        CHECK_NEAR(t, sample->call_s, 20e-6 + (double)sample->bytes / 50e9, 1e-12);
    }
}

static void acceptance_goes_on_to_the_plateau(struct tap *t)
{
    /* Doubling gains 6.5% on the way to 512 MiB, and then 3.4%. */
    struct link *link = new_link(t, 3750e-6, 10);
    CHECK_STRING(t, run(t, link, LEVEL_ACCEPTANCE, SHAPE_CURVE), "");
    CHECK_INT(t, last_bytes(link), GIB);
    /* A fast link may be flat only until NCCL changes its algorithm. */
    link = new_link(t, 100e-6, 375);
    CHECK_STRING(t, run(t, link, LEVEL_ACCEPTANCE, SHAPE_CURVE), "");
    CHECK_INT(t, last_bytes(link), 16 * GIB);
}

static void a_curve_stops_early_only_on_a_slow_link(struct tap *t)
{
    struct link *slow = new_link(t, 50e-6, 0.125);
    struct link *fast = new_link(t, 20e-6, 400);
    CHECK_STRING(t, run(t, slow, LEVEL_STANDARD, SHAPE_CURVE), "");
    CHECK_STRING(t, run(t, fast, LEVEL_QUICK, SHAPE_CURVE), "");
    CHECK_INT(t, last_bytes(slow), 32 * MIB);
    CHECK_INT(t, last_bytes(fast), 512 * MIB);
}

static const struct sample *last_sample(const struct link *link)
{
    return &link->samples[link->count ? link->count - 1 : 0];
}

static void the_ends_are_two_sizes_whatever_the_hiccups(struct tap *t)
{
    for (int64_t bytes = MIB; bytes <= 16 * MIB; bytes *= 2) {
        struct link *link = new_link(t, 50e-6, 0.125);
        link->hiccup_bytes = bytes;
        CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_ENDS), "");
        CHECK_INT(t, link->count, 2);
        CHECK_INT(t, link->samples[0].bytes, 8);
        CHECK_INT(t, last_bytes(link), 16 * MIB);
        CHECK_NEAR(t, last_sample(link)->call_s, 50e-6 + 16 * MIB / 0.125e9, 1e-9);
    }
}

static void the_ends_reach_the_plateau_of_any_link(struct tap *t)
{
    /* The third is a GPU that processes take turns on; the last two are 400 Gb/s and NVLink. */
    static const double links[][2] = {
        {1e-4, 0.00125}, {5e-5, 1.25}, {0.03, 0.24}, {1e-4, 50}, {3e-5, 450}};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct link *link = new_link(t, links[i][0], links[i][1]);
        CHECK_STRING(t, run(t, link, LEVEL_QUICK, SHAPE_ENDS), "");
        CHECK(t, (double)last_bytes(link) / last_sample(link)->call_s > 0.85 * links[i][1] * 1e9);
    }
}

static void a_later_job_skips_the_climb(struct tap *t)
{
    struct link *link = new_link(t, 0.018, 0.24);
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_ENDS), "");
    const double first_s = link->spent_s;
    link->spent_s = 0;
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_ENDS), "");
    CHECK_INT(t, last_bytes(link), link->samples[1].bytes);
    /* The checked call and one more. */
    CHECK_INT(t, link->all_calls[3], 2);
    CHECK_INT(t, last_sample(link)->blocks, 2);
    CHECK(t, link->spent_s < 0.8 * first_s);
}

static void a_path_far_slower_than_the_last_gets_no_huge_call(struct tap *t)
{
    struct link *link = new_link(t, 20e-6, 50);
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_ENDS), "");
    CHECK_INT(t, last_bytes(link), 512 * MIB);
    link->speed_gbs = 0.0125;
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_ENDS), "");
    CHECK(t, link->longest_s < 2);
}

static void sampling_goes_on_only_while_it_is_noisy(struct tap *t)
{
    struct link *calm = new_link(t, 20e-6, 50);
    struct link *noisy = new_link(t, 20e-6, 50);
    noisy->noise = 0.2;
    CHECK_STRING(t, run(t, calm, LEVEL_STANDARD, SHAPE_CURVE), "");
    CHECK_STRING(t, run(t, noisy, LEVEL_STANDARD, SHAPE_CURVE), "");
    REQUIRE(t, calm->count == noisy->count && calm->count > 10);
    int64_t blocks = 0;
    double spread_percent = 0;
    for (size_t i = 0; i < calm->count; i++) {
        CHECK_INT(t, calm->samples[i].blocks, 2);
        CHECK_NEAR(t, calm->samples[i].spread_percent, 0, 1e-6);
        blocks += noisy->samples[i].blocks;
        spread_percent += noisy->samples[i].spread_percent;
    }
    CHECK(t, blocks > 4 * (int64_t)noisy->count);
    CHECK_NEAR(t, spread_percent / (double)noisy->count, 8, 5);
}

static void a_pair_spends_little_on_a_long_latency(struct tap *t)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct link *link = new_link(t, 0.008, 0.24);
        link->random.state = seed;
        link->noise = 0.3;
        CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_ENDS), "");
        CHECK(t, link->all_calls[0] <= 3);
    }
    struct link *usual = new_link(t, 50e-6, 50);
    CHECK_STRING(t, run(t, usual, LEVEL_STANDARD, SHAPE_ENDS), "");
    CHECK_INT(t, usual->samples[0].calls, 100);
}

static void blocks_that_a_slow_start_made_short_do_not_count(struct tap *t)
{
    struct link *link = new_link(t, 20e-6, 50);
    link->hiccup_bytes = 8;
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_CURVE), "");
    CHECK_INT(t, link->samples[0].calls, 100);
    CHECK_INT(t, link->samples[0].blocks, 2);
}

/* The other member's blocks take a quarter longer. */
static int exchange_with_laggard(void *context, const struct offer *offer, struct reply *reply,
                                 struct error *err)
{
    (void)context, (void)err;
    *reply = (struct reply){offer->value > 0 ? 1.25 * offer->value : offer->value, "", "", ""};
    return 0;
}

static void a_pair_is_as_slow_as_its_slower_member(struct tap *t)
{
    static const struct {
        enum sweep_shape shape;
        size_t members;
        double factor;
    } cases[] = {{SHAPE_ENDS, 2, 1.25}, {SHAPE_ENDS, 3, 1}, {SHAPE_CURVE, 2, 1}};
    struct policy policy;
    policy_init(&policy);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct link *link = new_link(t, 0, 0.125);
        struct task task = {0};
        level_add_sweep(&t->pool, &task, &policy, COLLECTIVE_SENDRECV, cases[i].shape, 16 * MIB);
        /* Any wrong data, which a made-up peer brings, does not touch the timing. */
        const struct group group = {0, cases[i].members, exchange_with_laggard, NULL};
        CHECK_INT(t,
                  sweep_run(&link->engine, &group, task.sweeps.at, 1,
                            &(struct sample_sink){take, link, NULL}, NULL),
                  0);
        CHECK_NEAR(t, last_sample(link)->call_s * 0.125e9 / (double)last_bytes(link),
                   cases[i].factor, 1e-9);
    }
}

static int bench(struct link *link, const struct sweep *sweep)
{
    return bench_run(&link->engine, &(struct group){0, 1, exchange, NULL}, sweep, 1,
                     &(struct sample_sink){take, link, NULL}, &(struct error){""});
}

static void a_bench_steps_through_its_sizes_in_both_places(struct tap *t)
{
    struct sweep sweep = {
        .collective = COLLECTIVE_SENDRECV,
        .min_bytes = 1,
        .max_bytes = 20,
        .factor = 1,
        .min_calls = 7,
        .max_calls = 7,
        .blocks = 1,
        .bench = {.asked = true, .style.element = ELEMENT_HALF, .step_bytes = 8, .checks = 1}};
    struct link *link = new_link(t, 20e-6, 50);
    CHECK_INT(t, bench(link, &sweep), 0);
    CHECK_INT(t, link->count, 6);
    for (size_t i = 0; i < link->count; i++) {
        CHECK_INT(t, link->samples[i].bytes, i / 2 * 8);
        CHECK_INT(t, link->samples[i].in_place, i % 2);
        CHECK_INT(t, link->samples[i].wrong, i % 2 ? UNKNOWN : 0);
        CHECK_INT(t, link->samples[i].calls, 7);
    }
    link = new_link(t, 1, 50);
    sweep.warmup_calls = 8;
    CHECK_INT(t, bench(link, &sweep), 0);
    CHECK_NEAR(t, link->first_s, 1, 1e-6);
    link = new_link(t, 20e-6, 50);
    link->room_bytes = 8;
    sweep.min_bytes = 16;
    CHECK_INT(t, bench(link, &sweep), -1);
    CHECK_INT(t, link->engine.failure, OUTCOME_UNSUPPORTED);
}

static void no_size_passes_the_room(struct tap *t)
{
    struct link *link = new_link(t, 20e-6, 50);
    link->room_bytes = 1000003;
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_CURVE), "");
    CHECK_INT(t, last_bytes(link), 1000000);
}

static void one_wrong_element_is_counted_at_its_size(struct tap *t)
{
    struct link *link = new_link(t, 50e-6, 0.125);
    link->corrupt_bytes = 32 * MIB;
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_CURVE), "");
    CHECK_INT(t, last_bytes(link), 32 * MIB);
    for (size_t i = 0; i < link->count; i++)
        CHECK_INT(t, link->samples[i].wrong, i + 1 == link->count);
}

static void a_failure_keeps_the_earlier_sizes(struct tap *t)
{
    struct link *link = new_link(t, 20e-6, 50);
    link->broken_bytes = 512;
    CHECK_STRING(t, run(t, link, LEVEL_STANDARD, SHAPE_CURVE), "the link broke");
    CHECK_INT(t, last_bytes(link), 128);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(acceptance_doubles_with_5_warm_and_50_timed_calls),
        TEST(acceptance_goes_on_to_the_plateau),
        TEST(a_curve_stops_early_only_on_a_slow_link),
        TEST(the_ends_are_two_sizes_whatever_the_hiccups),
        TEST(the_ends_reach_the_plateau_of_any_link),
        TEST(a_later_job_skips_the_climb),
        TEST(a_path_far_slower_than_the_last_gets_no_huge_call),
        TEST(sampling_goes_on_only_while_it_is_noisy),
        TEST(a_pair_spends_little_on_a_long_latency),
        TEST(blocks_that_a_slow_start_made_short_do_not_count),
        TEST(a_pair_is_as_slow_as_its_slower_member),
        TEST(a_bench_steps_through_its_sizes_in_both_places),
        TEST(no_size_passes_the_room),
        TEST(one_wrong_element_is_counted_at_its_size),
        TEST(a_failure_keeps_the_earlier_sizes),
    };
    return tap_run(tests, COUNT_OF(tests));
}
