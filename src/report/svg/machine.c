/* A node from the inside, with a row for each device, and its faults written beside it. */
#include "report/svg/pictures.h"

#include "model/paths.h"
#include "report/equipment.h"
#include "report/svg/parts.h"
#include "util/str.h"

#include <math.h>

#define ROW 26.0
#define BOX 22.0
#define GAP 18.0
#define DOMAIN_WIDTH 136.0
#define SWITCH_WIDTH 100.0
#define DEVICE_WIDTH 262.0
#define NAME_WIDTH 92.0
#define LINKS_WIDTH 96.0
#define ARCS_WIDTH 160.0
#define HUB_WIDTH 26.0

enum { MOST_LOOSE = 4, HOSTS_COLUMNS = 60, NOTE_HOSTS = 20, MOST_EVEN_ARCS = 6 };

struct fault {
    size_t finding; /* the worst */
    size_t count;
    bool repeated; /* the row above has it too */
};

struct machine {
    struct scene *scene;
    const struct node *node;
    struct parts parts;
    struct fault *faults;   /* by part */
    struct positions loose; /* findings that name no part */
    bool of_class;
    double devices_x;
    double notes_x;
};

static double middle_of(const struct part *part)
{
    return ((double)part->row + (double)part->rows / 2) * ROW - (ROW - BOX) / 2;
}

static double left_of(const struct machine *m, const struct part *part)
{
    if (part->kind >= PART_GPU)
        return m->devices_x;
    return part->depth ? DOMAIN_WIDTH + GAP + (double)(part->depth - 1) * (SWITCH_WIDTH + GAP) : 0;
}

static double width_of(const struct part *part)
{
    return part->kind >= PART_GPU ? DEVICE_WIDTH : part->depth ? SWITCH_WIDTH : DOMAIN_WIDTH;
}

/* A node that has lost a GPU numbers the others differently, so its own numbers are looked up. */
static bool is_at(const struct machine *m, const struct part *part, const struct finding *finding)
{
    const struct page *page = m->scene->page;
    const struct node *own = m->of_class ? run_find_node(page->run, finding->nodes.at[0]) : NULL;
    const char *device = words_plain(page->pool, finding->device);
    if (!own || part->kind != PART_GPU || own->gpus.count == m->node->gpus.count)
        return part_is_named(part, device);
    struct part twin = *part;
    twin.name = "";
    LIST_EACH (const struct gpu, gpu, &own->gpus)
        twin.name = str_equal(gpu->pci, part->pci) ? gpu_label(page->pool, gpu) : twin.name;
    return part_is_named(&twin, device);
}

/* A node that is slow over TCP is named with the GPU that sent, which is seldom at fault. */
static const char *say_device(const struct machine *m, const struct finding *finding)
{
    const struct page *page = m->scene->page;
    const struct node *own = m->of_class ? run_find_node(page->run, finding->nodes.at[0]) : m->node;
    struct strings ways = {0};
    for (size_t i = 0; own && i < own->interfaces.count; i++)
        if (equipment_is_at_interface(own, &own->interfaces.at[i], finding))
            strings_add(page->pool, &ways, own->interfaces.at[i].name);
    return ways.count ? strings_join(page->pool, &ways, " ") : finding->device;
}

static bool is_at_every_gpu(const struct machine *m, const struct finding *finding)
{
    for (size_t i = 0; i < m->parts.gpu_count; i++)
        if (!is_at(m, &m->parts.list.at[m->parts.gpus[i]], finding))
            return false;
    return m->parts.gpu_count > 2;
}

static void place_faults(struct machine *m, const struct positions *findings)
{
    LIST_EACH (const size_t, place, findings) {
        struct finding finding = m->scene->page->run->findings.at[*place];
        finding.device = say_device(m, &finding);
        /* Marked on every device, it would hide the others. */
        if (m->of_class && findings->count > 1 && is_at_every_gpu(m, &finding))
            finding.device = "";
        bool placed = false;
        for (size_t i = 0; *finding.device && i < m->parts.list.count; i++) {
            if (!is_at(m, &m->parts.list.at[i], &finding))
                continue;
            if (!m->faults[i].count++)
                m->faults[i].finding = *place;
            placed |= m->parts.list.at[i].kind >= PART_GPU;
        }
        if (!placed && finding.severity != SEVERITY_INFO)
            positions_add(m->scene->page->pool, &m->loose, *place);
    }
}

static void find_repeats(const struct machine *m)
{
    const struct part *parts = m->parts.list.at;
    for (size_t i = 0; i < m->parts.list.count; i++)
        for (size_t k = 0; m->faults[i].count && k < m->parts.list.count; k++)
            m->faults[i].repeated |= parts[k].kind >= PART_GPU &&
                                     parts[k].row + 1 == parts[i].row && m->faults[k].count &&
                                     m->faults[k].finding == m->faults[i].finding;
}

static const struct look *look_of_fault(const struct machine *m, struct fault fault)
{
    return look_of_severity(m->scene->page->run->findings.at[fault.finding].severity);
}

static void draw_note(const struct machine *m, struct fault fault, double x, double y)
{
    const struct page *page = m->scene->page;
    struct finding finding = page->run->findings.at[fault.finding];
    const struct look *look = look_of_fault(m, fault);
    finding.nodes.count = m->of_class ? finding.nodes.count : 0;
    const char *text = page_finding(page, &finding, NOTE_HOSTS);
    picture_link(m->scene, LINK_FINDING, fault.finding, text);
    text = fault.repeated ? "likewise" : text;
    if (fault.count > 1)
        text = pool_printf(page->pool, "(1 of %zu) %s", fault.count, text);
    picture_box(m->scene, look->style, x, y - 8, 16, 16);
    picture_text(m->scene, pool_printf(page->pool, "sign on-%s", look->style), x + 8, y + 4, 0,
                 look->sign);
    picture_text(m->scene, "remark", x + 22, y + 4, (SCENE_WIDTH - x - 22) * 1.08, text);
    picture_unlink(m->scene);
}

static void draw_part(const struct machine *m, const struct part *part, struct fault fault)
{
    static const char *const styles[] = {"domain", "switch", "gpu", "nic"};
    const struct scene *scene = m->scene;
    const double x = left_of(m, part);
    const double y = middle_of(part);
    const double width = width_of(part);
    if (part->parent != MAP_NONE) {
        const struct part *parent = &m->parts.list.at[part->parent];
        markup(scene->page, "<path class='wire' d='M%g %gH%g'/>",
               left_of(m, parent) + width_of(parent), y, x);
    }
    picture_box(scene,
                pool_printf(scene->page->pool, "%s%s%s%s", styles[part->kind],
                            part->idle ? " idle" : "", fault.count ? " hit-" : "",
                            fault.count ? look_of_fault(m, fault)->style : ""),
                x, (double)part->row * ROW, width, (double)(part->rows - 1) * ROW + BOX);
    if (part->kind >= PART_GPU) {
        const double name_width = fmax(NAME_WIDTH, *part->detail ? 0 : width - 16);
        picture_text(scene, "name", x + 8, y + 4, name_width, part->name);
        picture_text(scene, "small end", x + width - 8, y + 4, (width - NAME_WIDTH) * 1.05,
                     part->detail);
        if (fault.count)
            draw_note(m, fault, m->notes_x, y);
        return;
    }
    const bool tall = part->rows > 1 && *part->detail;
    picture_text(scene, "name middle", x + width / 2, tall ? y - 2 : y + 4, width, part->name);
    picture_text(scene, "small middle", x + width / 2, y + 12, width, tall ? part->detail : "");
    markup(scene->page, "\n");
}

static const char *link_between(const struct machine *m, size_t a, size_t b)
{
    const struct strings *paths = &m->node->gpus.at[a].gpu_paths;
    const char *path = b < paths->count ? paths->at[b] : "";
    const struct xgmi *xgmi = &m->node->gpus.at[a].xgmi;
    /* A hive's GPUs reach each other even where no link joins two of them. */
    const bool indirect = xgmi->mapped && !xgmi_links_to(xgmi, m->node->gpus.at[b].pci);
    return paths_is_gpu_link(path) && !(indirect && node_is_amd(m->node)) ? path : NULL;
}

/* The links between the GPUs, each pair once. */
struct mesh {
    bool switched;
    size_t links;
    const char *least; /* of their kinds: "NV1" */
    bool uniform;      /* every pair has that */
};

static struct mesh find_mesh(const struct machine *m)
{
    struct mesh mesh = {.uniform = true};
    for (size_t a = 0; a < m->parts.gpu_count; a++) {
        mesh.switched |= gpu_switch_nvlinks(&m->node->gpus.at[a]) > 0;
        for (size_t b = a + 1; b < m->parts.gpu_count; b++) {
            const char *link = link_between(m, a, b);
            mesh.uniform &= link && (!mesh.least || str_equal(link, mesh.least));
            mesh.links += link != NULL;
            if (link && (!mesh.least || str_compare_natural(link, mesh.least) < 0))
                mesh.least = link;
        }
    }
    return mesh;
}

static double gpu_y(const struct machine *m, size_t gpu)
{
    return middle_of(&m->parts.list.at[m->parts.gpus[gpu]]);
}

static void draw_hub(const struct machine *m, const struct mesh *mesh)
{
    const struct page *page = m->scene->page;
    const double from = m->devices_x + DEVICE_WIDTH;
    const double x = from + LINKS_WIDTH - HUB_WIDTH;
    double top = INFINITY;
    double bottom = 0;
    for (size_t i = 0; i < m->parts.gpu_count; i++) {
        const size_t links = gpu_switch_nvlinks(&m->node->gpus.at[i]);
        const double y = gpu_y(m, i);
        top = fmin(top, y - BOX / 2);
        bottom = fmax(bottom, y + BOX / 2);
        if (mesh->switched && !links)
            continue;
        markup(page, "<path class='gpulink' d='M%g %gH%g'/>", from, y, x);
        picture_text(m->scene, "small middle", (from + x) / 2, y - 4, x - from,
                     links ? pool_printf(page->pool, "NV%zu", links) : mesh->least);
    }
    picture_box(m->scene, "gpu", x, top, HUB_WIDTH, bottom - top);
    markup(page, "<text class='name middle' transform='translate(%g %g)rotate(-90)'>%s</text>\n",
           x + HUB_WIDTH / 2 + 4, (top + bottom) / 2,
           bottom - top < 3 * BOX ? (node_is_amd(m->node) ? "" : "NV")
           : mesh->switched       ? "NVSwitch"
                                  : "every GPU to every other");
}

static void draw_arcs(const struct machine *m, const struct mesh *mesh)
{
    const double x = m->devices_x + DEVICE_WIDTH;
    for (size_t a = 0; a < m->parts.gpu_count; a++) {
        for (size_t b = a + 1; b < m->parts.gpu_count; b++) {
            const char *link = link_between(m, a, b);
            if (!link)
                continue;
            const double span = fabs(gpu_y(m, b) - gpu_y(m, a)) / ((double)m->parts.rows * ROW);
            const double bulge = x + 14 + span * ARCS_WIDTH * 1.25;
            markup(m->scene->page,
                   "<path class='gpulink%s' d='M%g %gC%g %g %g %g %g %g'>"
                   "<title>GPU%zu to GPU%zu: %s</title></path>\n",
                   str_equal(link, mesh->least) ? "" : " thick", x, gpu_y(m, a), bulge, gpu_y(m, a),
                   bulge, gpu_y(m, b), x, gpu_y(m, b), a, b, link);
        }
    }
}

static const char *explain_arcs(const struct machine *m, const struct mesh *mesh)
{
    struct pool *pool = m->scene->page->pool;
    struct strings wider = {0};
    for (size_t a = 0; a < m->parts.gpu_count; a++)
        for (size_t b = a + 1; b < m->parts.gpu_count; b++)
            if (link_between(m, a, b) && !str_equal(link_between(m, a, b), mesh->least))
                strings_add_unique(pool, &wider, link_between(m, a, b));
    return pool_printf(pool, "Curves join GPUs directly: %s%s%s%s", mesh->least,
                       wider.count ? ", and where thick " : "", strings_join(pool, &wider, " or "),
                       str_starts_with(mesh->least, "NV") ? " (NVn is n NVLinks together)" : "");
}

static void draw(struct scene *scene, const struct node *node, const struct positions *findings,
                 bool of_class)
{
    struct pool *pool = scene->page->pool;
    struct machine m = {scene, node, parts_find(pool, node), .of_class = of_class};
    m.faults = pool_array(pool, m.parts.list.count, sizeof *m.faults);
    if (!m.faults || !m.parts.rows)
        return;
    place_faults(&m, findings);
    find_repeats(&m);
    const struct mesh mesh = find_mesh(&m);
    const bool hub = mesh.switched || (mesh.uniform && mesh.links > MOST_EVEN_ARCS);
    const bool arcs = !hub && mesh.links;
    m.devices_x = DOMAIN_WIDTH + GAP + (double)m.parts.switch_levels * (SWITCH_WIDTH + GAP);
    m.notes_x = m.devices_x + DEVICE_WIDTH + (hub ? LINKS_WIDTH : arcs ? ARCS_WIDTH : 0) + 12;
    const size_t loose = of_class ? MIN_OF(m.loose.count, MOST_LOOSE) : 0;
    const bool more = of_class && loose < m.loose.count;
    picture_open(scene, SCENE_WIDTH, (double)(m.parts.rows + arcs + loose + more) * ROW,
                 pool_printf(pool, "The devices of %s", node->name));
    if (hub)
        draw_hub(&m, &mesh);
    else
        draw_arcs(&m, &mesh);
    for (size_t i = 0; i < m.parts.list.count; i++)
        draw_part(&m, &m.parts.list.at[i], m.faults[i]);
    const double y = (double)(m.parts.rows + arcs) * ROW + ROW / 2;
    if (arcs)
        picture_text(scene, "small", 0, y - ROW + 4, SCENE_WIDTH, explain_arcs(&m, &mesh));
    for (size_t i = 0; i < loose; i++)
        draw_note(&m, (struct fault){m.loose.at[i], 1, false}, 0, y + (double)i * ROW);
    if (more)
        picture_text(
            scene, "small", 0, y + (double)loose * ROW + 4, SCENE_WIDTH,
            pool_printf(pool, "and %zu more that name no one device", m.loose.count - loose));
    picture_close(scene);
}

void picture_of_member(struct scene *scene, const struct member *member)
{
    draw(scene, member->node, &member->findings, false);
}

void picture_of_class(struct scene *scene, const struct node_class *class)
{
    const struct page *page = scene->page;
    const struct node *specimen = page_specimen(page, class);
    struct positions findings = {0};
    for (size_t i = 0; i < class->nodes.count; i++) {
        const size_t place = scene_find(scene, class->nodes.at[i]);
        for (size_t k = 0; place != MAP_NONE && k < scene->members.at[place].findings.count; k++)
            positions_add(page->pool, &findings, scene->members.at[place].findings.at[k]);
    }
    LIST_EACH (const struct finding, note, &page->run->findings)
        if (note->severity == SEVERITY_INFO && *note->device && note->nodes.count &&
            findings.count < SCENE_MOST_FINDINGS &&
            strings_contain(&class->nodes, note->nodes.at[0]))
            positions_add(page->pool, &findings, (size_t)(note - page->run->findings.at));
    places_settle(&findings);
    if (!specimen)
        return;
    draw(scene, specimen, &findings, true);
    picture_of_own_rings(scene, specimen);
}

const char *picture_class_title(const struct page *page, const struct node_class *class)
{
    struct pool *pool = page->pool;
    const struct node *specimen = page_specimen(page, class);
    const char *title = pool_printf(pool, "%s: %s", words_clip(pool, class->name, HOSTS_COLUMNS),
                                    words_hosts(pool, &class->nodes, HOSTS_COLUMNS));
    return class->nodes.count == 1 || !specimen
               ? title
               : pool_printf(pool, "%s, as seen on %s", title,
                             words_clip(pool, specimen->name, NAME_COLUMNS));
}
