/* Bandwidth and time against size, with what is expected and what the baseline had. */
#include "report/html/sections.h"

#include "util/keyed.h"
#include "util/stats.h"
#include "util/str.h"

#include <math.h>

enum { MOST_TESTS = 6 };

/* One result at one size. */
struct sized {
    double gbs;
    double us;
};

struct sweep_charts {
    struct scene *scene;
    struct chart speed;
    struct chart time;
};

static struct sweep_charts begin_charts(struct scene *scene)
{
    return (struct sweep_charts){
        scene,
        {.title = "Bus bandwidth", .unit = "GB/s", .scale = SCALE_BYTES},
        {.title = "Time of one call", .unit = "µs", .scale = SCALE_BYTES, .logarithmic = true},
    };
}

static void add_sized(struct pool *pool, struct keyed_list *list, int64_t bytes, double gbs,
                      double us)
{
    struct sized *sized = pool_array(pool, 1, sizeof *sized);
    if (!sized || bytes <= 0)
        return;
    *sized = (struct sized){gbs == 0 ? 0 : words_quantity(gbs), words_quantity(us)};
    keyed_add(pool, list, (struct keyed){{bytes}, sized});
}

/* The quantile of the speeds at each size, and the opposite one of the times. */
static void add_curve(struct sweep_charts *charts, size_t slot, struct curve curve,
                      struct keyed_list list, double quantile)
{
    struct pool *pool = charts->scene->page->pool;
    double *speeds = pool_array(pool, list.count, sizeof *speeds);
    double *times = pool_array(pool, list.count, sizeof *times);
    charts->speed.curves[slot] = charts->time.curves[slot] = curve;
    for (struct keyed_list same; speeds && times && (same = keyed_take(&list, 1)).count;) {
        for (size_t i = 0; i < same.count; i++) {
            const struct sized *sized = same.at[i].item;
            speeds[i] = sized->gbs;
            times[i] = sized->us;
        }
        const double bytes = (double)same.at->key[0];
        curve_add(pool, &charts->speed.curves[slot], bytes,
                  stats_quantile(speeds, same.count, quantile), NULL);
        curve_add(pool, &charts->time.curves[slot], bytes,
                  stats_quantile(times, same.count, 1 - quantile), NULL);
    }
}

static void write_charts(const struct sweep_charts *charts, const char *title, const char *note)
{
    const struct page *page = charts->scene->page;
    if (charts->speed.curves->points.count < 2)
        return;
    markup(page, "<figure><h3>%s</h3>\n", title);
    html_note(page, note);
    markup(page, "<div class='charts'>\n");
    chart_draw(charts->scene, &charts->speed);
    chart_draw(charts->scene, &charts->time);
    markup(page, "</div></figure>\n");
}

static void add_baseline(struct sweep_charts *charts, const struct measurement *like, size_t group)
{
    const struct page *page = charts->scene->page;
    const struct run *run = page->run;
    const size_t *groups = run->baseline.scores.count ? pair_result_classes(page->pool, run) : NULL;
    struct keyed_list sizes = {0};
    LIST_EACH (const struct score, score, &run->baseline.scores) {
        if (!groups || score->ranks != like->ranks || score->shared != like->shared ||
            !str_equal(score->stage, stage_name_names[like->stage]) ||
            !str_equal(score->collective, collective_names[like->collective]) ||
            !str_equal(score->engine, engine_kind_names[like->engine]))
            continue;
        const struct node *node = run_find_node(run, score->node);
        if (like->stage == STAGE_CLUSTER || (node && groups[node - run->nodes.at] == group))
            add_sized(page->pool, &sizes, score->bytes, score->busbw_gbs, score->time_us);
    }
    keyed_sort(&sizes);
    add_curve(charts, 2, (struct curve){.name = "baseline", .pen = PEN_BASELINE}, sizes, 0.5);
}

/* Returns what to say of it. Where several apply, that of the most results is drawn. */
static const char *add_expected(struct sweep_charts *charts, const struct measurement *like,
                                const char *class)
{
    struct pool *pool = charts->scene->page->pool;
    const struct expectation *best = NULL;
    LIST_EACH (const struct expectation, each, &charts->scene->page->run->expectations)
        if (str_equal(each->stage, stage_name_names[like->stage]) &&
            str_equal(each->collective, collective_names[like->collective]) &&
            str_equal(each->node_class, class) && (!best || each->results > best->results))
            best = each;
    if (like->stage == STAGE_CLUSTER)
        best = peaks_expectation(charts->scene->page->run, like);
    if (!best || isnan(words_quantity(best->expected_gbs)))
        return like->shared ? "Nothing is expected of ranks that share a GPU."
                            : "The inventory does not tell what to expect.";
    charts->speed.level = words_quantity(best->expected_gbs);
    charts->speed.level_name = "expected";
    return pool_printf(pool, "Expected: %s GB/s from %s up, limited by %s.",
                       html_figure(pool, best->expected_gbs),
                       words_bytes(pool, best->plateau_bytes), best->bottleneck);
}

static void write_sweep(struct scene *scene, struct peaks jobs, size_t group)
{
    const struct page *page = scene->page;
    struct pool *pool = page->pool;
    const struct peak *usual = jobs.at;
    struct keyed_list sizes = {0};
    LIST_EACH (const struct peak, job, &jobs) {
        usual = job->top->ranks > usual->top->ranks ? job : usual;
        for (size_t i = 0; i < job->count; i++) {
            const struct measurement *m = job->readings[i].measurement;
            add_sized(pool, &sizes, m->bytes, m->busbw_gbs, m->time_us);
        }
    }
    keyed_sort(&sizes);
    struct sweep_charts charts = begin_charts(scene);
    add_curve(&charts, 0, (struct curve){.name = jobs.count > 1 ? "median node" : "measured"},
              sizes, 0.5);
    if (jobs.count > 1)
        add_curve(&charts, 1, (struct curve){.name = "slowest node", .pen = PEN_LOWEST}, sizes, 0);
    const struct measurement *top = usual->top;
    const bool across = top->stage == STAGE_CLUSTER;
    const char *class = across ? "" : page->run->classes.at[group].name;
    add_baseline(&charts, top, group);
    const char *expected = add_expected(&charts, top, class);
    struct route route = {0};
    route_add(pool, &route, top);
    write_charts(&charts, words_with_detail(pool, peaks_name(pool, top), class),
                 pool_printf(pool, "%s ranks on %s, over %s. %s", words_whole(pool, top->ranks, ""),
                             across ? words_hosts(pool, &top->nodes, NAME_COLUMNS) : "a node",
                             route_words(pool, &route), expected));
}

static void write_test(struct scene *scene, const struct logged_job *job)
{
    struct pool *pool = scene->page->pool;
    struct keyed_list sizes = {0};
    LIST_EACH (const struct logged_row, row, &job->rows)
        add_sized(pool, &sizes, row->bytes, row->busbw_gbs, row->time_us);
    keyed_sort(&sizes);
    struct sweep_charts charts = begin_charts(scene);
    add_curve(&charts, 0, (struct curve){.name = "out of place"}, sizes, 0.5);
    charts.speed.level = fmax(words_quantity(job->appraisal.expected_gbs), 0);
    charts.speed.level_name = "expected";
    write_charts(&charts,
                 pool_printf(pool, "%s, %s ranks", logged_job_test(pool, job),
                             words_whole(pool, job->ranks, "")),
                 pool_printf(pool, "From %s.", logged_job_place(pool, job)));
}

static void write_scaling(struct scene *scene)
{
    const struct page *page = scene->page;
    struct pool *pool = page->pool;
    struct chart speed = {"Bus bandwidth by nodes", "GB/s", SCALE_COUNT,
                          .curves = {{.name = "median job"},
                                     {.name = "slowest job", .pen = PEN_LOWEST},
                                     {.name = "expected", .pen = PEN_EXPECTED}}};
    struct chart time = {"Latency by nodes", "µs", SCALE_COUNT, .curves = {{.name = "median job"}}};
    LIST_EACH (const struct scaling_step, step, &page->run->scaling) {
        const double nodes = (double)step->nodes;
        curve_add(pool, &speed.curves[0], nodes, step->busbw_gbs, NULL);
        curve_add(pool, &speed.curves[1], nodes, step->lowest_gbs, NULL);
        curve_add(pool, &speed.curves[2], nodes, step->expected_gbs, NULL);
        curve_add(pool, &time.curves[0], nodes, step->latency_us, NULL);
    }
    write_charts(&(struct sweep_charts){scene, speed, time}, "all-reduce, by the number of nodes",
                 "The bandwidth stays level where all-reduce scales. Two nodes may beat the rest.");
}

void html_sweeps(struct scene *scene)
{
    const struct page *page = scene->page;
    const struct run *run = page->run;
    for (struct peaks rest = page->peaks; rest.count;) {
        const struct peaks kind = peaks_take_kind(&rest);
        const struct peaks lasts =
            kind.at->top->stage == STAGE_CLUSTER ? peaks_last(page->pool, kind) : (struct peaks){0};
        LIST_EACH (const struct peak, last, &lasts)
            write_sweep(scene, (struct peaks){last, 1}, 0);
        if (kind.at->top->stage != STAGE_INTRA || kind.at->top->collective != COLLECTIVE_ALL_REDUCE)
            continue;
        for (size_t i = 0; i < MIN_OF(run->classes.count, SCENE_MOST_CLASSES); i++)
            if (peaks_narrow(kind, i, SIZE_MAX).count)
                write_sweep(scene, peaks_narrow(kind, i, SIZE_MAX), i);
    }
    write_scaling(scene);
    size_t tests = 0;
    LIST_EACH (const struct logged_job, job, &run->jobs)
        if (job->rows.count > 1 && tests++ < MOST_TESTS)
            write_test(scene, job);
    if (page->out->length)
        html_quote_writer(page, "Every result against what is expected, with the sources",
                          expected_write);
}
