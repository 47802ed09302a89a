/* The switch tree, with a cell for each host beside its leaf. */
#include "report/svg/pictures.h"

#include "report/svg/parts.h"
#include "report/switches/tree.h"
#include "util/name_index.h"
#include "util/str.h"

#define ROW 28.0
#define BOX 22.0
#define INDENT 26.0
#define SWITCH_WIDTH 290.0
#define HOSTS_WIDTH 190.0
#define CELL 15.0

/* Beyond so many, only the leaves with a host in trouble are drawn. */
enum { MOST_SOUND_LEAVES = 16, MOST_ROWS = 120, NAMES_COLUMNS = 40, HOSTS_COLUMNS = 27 };

struct row {
    size_t branch; /* MAP_NONE for the leaves that are left out */
    size_t depth;
    size_t above; /* the row of its parent */
    size_t left_out;
};

struct drawing {
    struct scene *scene;
    const struct fabric_map *map;
    struct tree tree;
    LIST(struct row) rows;
    struct name_index strangers; /* hosts that only findings name, with the worst of those */
    size_t sound;
    size_t deepest;
};

static const struct strings *hosts_of(const struct drawing *d, size_t branch)
{
    return &d->map->groups.at[branch].hosts;
}

/* A host that the run does not have was not tested, though a fault of its cables may be known. */
static enum state state_of(const struct drawing *d, const char *host)
{
    const size_t member = scene_find(d->scene, host);
    if (member != MAP_NONE)
        return d->scene->members.at[member].state;
    const struct index_entry *named = name_index_find(&d->strangers, host);
    if (!named)
        return STATE_UNTESTED;
    return d->scene->page->run->findings.at[named->place].severity == SEVERITY_FAIL ? STATE_FAIL
                                                                                    : STATE_WARN;
}

static void find_strangers(struct drawing *d)
{
    const struct run *run = d->scene->page->run;
    LIST_EACH (const struct finding, finding, &run->findings)
        for (size_t i = 0; finding->severity != SEVERITY_INFO && i < finding->nodes.count; i++)
            if (!run_find_node(run, finding->nodes.at[i]))
                name_index_add(d->scene->page->pool, &d->strangers, finding->nodes.at[i],
                               (size_t)(finding - run->findings.at));
    name_index_sort(&d->strangers);
}

/* The worst warning or failure that names one of the branch's switches, or MAP_NONE. */
static size_t find_fault(const struct drawing *d, const struct branch *branch)
{
    const struct run *run = d->scene->page->run;
    for (size_t i = 0; i < MIN_OF(run->findings.count, SCENE_MOST_FINDINGS); i++) {
        const struct finding *finding = &run->findings.at[i];
        if (finding->severity == SEVERITY_INFO || !str_starts_with(finding->check, "net."))
            continue;
        LIST_EACH (const size_t, place, &branch->switches)
            if (device_names(finding->device, d->map->switches.at[*place].name))
                return i;
    }
    return MAP_NONE;
}

static bool is_wanted(struct drawing *d, size_t branch)
{
    if (d->rows.count >= MOST_ROWS || d->tree.at[branch].height)
        return d->rows.count < MOST_ROWS;
    const struct strings *hosts = hosts_of(d, branch);
    for (size_t i = 0; i < hosts->count; i++)
        if (state_of(d, hosts->at[i]) >= STATE_WARN)
            return true;
    return find_fault(d, &d->tree.at[branch]) != MAP_NONE || d->sound++ < MOST_SOUND_LEAVES;
}

static void add_row(struct drawing *d, struct row row)
{
    struct row *slot = LIST_PUSH(d->scene->page->pool, &d->rows);
    if (slot)
        *slot = row;
    d->deepest = MAX_OF(d->deepest, row.depth);
}

static void add_branches(struct drawing *d, const struct positions *branches, size_t depth,
                         size_t above)
{
    size_t left_out = 0;
    LIST_EACH (const size_t, branch, branches) {
        if (!is_wanted(d, *branch)) {
            left_out++;
            continue;
        }
        add_row(d, (struct row){*branch, depth, above, 0});
        add_branches(d, &d->tree.at[*branch].children, depth + 1, d->rows.count - 1);
    }
    if (left_out)
        add_row(d, (struct row){MAP_NONE, depth, above, left_out});
}

/* Where they do not all fit, the cells of those in trouble come first. */
static void draw_hosts(const struct drawing *d, const struct strings *hosts, double x, double y)
{
    const struct scene *scene = d->scene;
    struct pool *pool = scene->page->pool;
    picture_text(scene, "remark", x, y + 15, HOSTS_WIDTH,
                 hosts->count ? words_hosts(pool, hosts, HOSTS_COLUMNS) : "no named host");
    x += HOSTS_WIDTH;
    const size_t room = (size_t)((SCENE_WIDTH - x - 40) / CELL);
    size_t shown = 0;
    for (size_t i = 0; i < 2 * hosts->count && shown < room; i++) {
        const char *name = hosts->at[i % hosts->count];
        const size_t member = scene_find(scene, name);
        const enum state state = state_of(d, name);
        if ((i < hosts->count) != (hosts->count <= room || state >= STATE_WARN))
            continue;
        const struct look *look = look_of_state(state);
        const double left = x + (double)shown++ * CELL;
        picture_link(scene, LINK_NODE, member, pool_printf(pool, "%s: %s", name, look->word));
        picture_box(scene, look->style, left, y + 3, CELL - 2, 16);
        if (state >= STATE_WARN)
            picture_text(scene, pool_printf(pool, "sign on-%s", look->style), left + CELL / 2 - 1,
                         y + 15, 0, look->sign);
        picture_unlink(scene);
    }
    if (shown < hosts->count)
        picture_text(scene, "small", x + (double)shown * CELL + 2, y + 15, 40,
                     pool_printf(pool, "+%zu", hosts->count - shown));
}

static const char *say_switches(const struct drawing *d, const struct branch *branch)
{
    struct pool *pool = d->scene->page->pool;
    if (!branch->switches.count)
        return "(joined directly)";
    return fabric_map_names(pool, d->map, &branch->switches, NAMES_COLUMNS);
}

static const char *say_load(const struct drawing *d, const struct branch *branch)
{
    struct pool *pool = d->scene->page->pool;
    const size_t count = branch->switches.count;
    return pool_printf(pool, "%zu switch%s above %s", count, count == 1 ? "" : "es",
                       words_count(pool, branch->hosts, "host"));
}

static void draw_switches(const struct drawing *d, const struct branch *branch, double x, double y)
{
    const struct scene *scene = d->scene;
    struct pool *pool = scene->page->pool;
    const size_t fault = find_fault(d, branch);
    const char *names = say_switches(d, branch);
    const char *style = branch->height ? "nic" : "switch";
    const char *tip = names;
    if (fault != MAP_NONE) {
        const struct finding *finding = &scene->page->run->findings.at[fault];
        style = pool_printf(pool, "hit-%s", look_of_severity(finding->severity)->style);
        names =
            pool_printf(pool, "%s %s", look_of_severity(finding->severity)->sign, finding->device);
        tip = page_finding(scene->page, finding, NAMES_COLUMNS);
    }
    picture_link(scene, LINK_FINDING, fault, tip);
    picture_box(scene, style, x, y, SWITCH_WIDTH, BOX);
    picture_text(scene, "remark", x + 8, y + 15, SWITCH_WIDTH - 8, names);
    picture_unlink(scene);
}

static void draw_row(const struct drawing *d, const struct row *row, double y)
{
    const struct scene *scene = d->scene;
    struct pool *pool = scene->page->pool;
    const double x = (double)row->depth * INDENT;
    const double beside = (double)d->deepest * INDENT + SWITCH_WIDTH + 12;
    if (row->depth)
        markup(scene->page, "<path class='wire' d='M%g %gV%gH%g'/>", x - INDENT / 2,
               (double)row->above * ROW + BOX, y + BOX / 2, x);
    if (row->branch == MAP_NONE) {
        picture_text(scene, "small", x + 4, y + 15, SCENE_WIDTH - x,
                     pool_printf(pool, "%zu more%s, which topology.txt lists", row->left_out,
                                 d->rows.count < MOST_ROWS ? " with no node in trouble" : ""));
        return;
    }
    const struct branch *branch = &d->tree.at[row->branch];
    draw_switches(d, branch, x, y);
    if (branch->height)
        picture_text(scene, "small", beside, y + 15, SCENE_WIDTH - beside, say_load(d, branch));
    else
        draw_hosts(d, hosts_of(d, row->branch), beside, y);
    markup(scene->page, "\n");
}

void picture_of_switches(struct scene *scene)
{
    const struct page *page = scene->page;
    const struct fabric_map *map = &page->pairs.seating.map;
    struct drawing d = {.scene = scene, .map = map, .tree = tree_make(page->pool, map)};
    struct positions roots = {0};
    for (size_t i = 0; i < d.tree.count; i++)
        if (d.tree.at[i].root)
            positions_add(page->pool, &roots, i);
    if (roots.count)
        find_strangers(&d);
    add_branches(&d, &roots, 0, 0);
    if (!d.rows.count)
        return;
    picture_open(scene, SCENE_WIDTH, (double)d.rows.count * ROW, "The switch tree");
    for (size_t i = 0; i < d.rows.count; i++)
        draw_row(&d, &d.rows.at[i], (double)i * ROW);
    picture_close(scene);
}
