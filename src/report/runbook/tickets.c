/* The end of part 1: text to paste into a vendor's ticket. */
#include "report/runbook/book.h"

#include "report/equipment.h"
#include "util/str.h"

enum { MOST_TICKETS = 50, MOST_NODES = 8, SUBJECT_HOSTS_COLUMNS = 40 };

static const char of_gpus[] =
    " gpu.lost gpu.ecc gpu.sram gpu.row-remap gpu.retired-pages gpu.recovery gpu.xid gpu.throttled"
    " gpu.throttled-load gpu.throttled-soak gpu.temperature gpu.wrong-result gpu.slow gpu.slow-pair"
    " gpu.slow-node gpu.slow-compute nvlink.sxid nvlink.down nvlink.speed nvlink.errors"
    " nvlink.fabric nvlink.peer-access odd.gpu-count odd.nvlink odd.pcie perf.host-copy"
    " perf.gpu-memory perf.gpu-pair pcie.errors pcie.replays site.gpus"
    " gpu.ras xgmi.down xgmi.errors odd.xgmi ";
static const char of_ports[] =
    " rdma.port-down rdma.link-flap rdma.port-rate rdma.errors net.slow-node net.one-way"
    " net.intermittent net.slowdown net.link-degraded net.port-event odd.port-count odd.port-rate"
    " site.ports ";
static const char of_either[] =
    " data.corrupt node.unresponsive node.stuck-process pcie.past-errors"
    " pcie.width pcie.speed odd.memory drift.hardware site.contract ";

bool runbook_is_of_hardware(const struct finding *finding)
{
    return str_lists(of_gpus, finding->check) || str_lists(of_ports, finding->check) ||
           str_lists(of_either, finding->check);
}

struct ticket {
    const struct book *book;
    const char *label; /* of the next line of parts */
    bool gpus;         /* some are in it */
    const char *adapter;
    const char *interface;
};

static void add_known(struct pool *pool, struct strings *facts, const char *lead, const char *value)
{
    if (*value)
        strings_add(pool, facts, pool_printf(pool, "%s%s", lead, value));
}

static void write_part(struct ticket *ticket, const struct node *node, const char *part,
                       const struct strings *facts)
{
    struct pool *pool = ticket->book->pool;
    book_entry(ticket->book, ticket->label,
               pool_printf(pool, "%s %s%s%s", node->name, part, facts->count ? ": " : "",
                           strings_join(pool, facts, ", ")));
    ticket->label = "";
}

static void write_gpu(struct ticket *ticket, const struct node *node, const struct gpu *gpu,
                      bool in_full)
{
    struct pool *pool = ticket->book->pool;
    struct strings facts = {0};
    add_known(pool, &facts, "serial ", *gpu->serial ? gpu->serial : "not known");
    add_known(pool, &facts, "PCI ", gpu->pci);
    add_known(pool, &facts, "", in_full ? gpu->model : "");
    add_known(pool, &facts, "VBIOS ", in_full ? gpu->vbios : "");
    add_known(pool, &facts, "", in_full || !*gpu->serial ? gpu->uuid : "");
    write_part(ticket, node, gpu_label(pool, gpu), &facts);
    ticket->gpus = true;
}

static void write_port(struct ticket *ticket, const struct node *node, const struct port *port)
{
    struct pool *pool = ticket->book->pool;
    const struct fabric_map *map = &ticket->book->page->pairs.seating.map;
    const size_t leaf = fabric_map_leaf(pool, map, node->name, port);
    struct strings facts = {0};
    add_known(pool, &facts, "GUID ", port->guid);
    add_known(pool, &facts, "PCI ", port->pci);
    add_known(pool, &facts, "board ", *port->board_id ? port->board_id : port->adapter);
    add_known(pool, &facts, "firmware ", port->firmware);
    add_known(pool, &facts, "cabled to ", leaf == MAP_NONE ? "" : map->switches.at[leaf].name);
    write_part(ticket, node, port_label(pool, port), &facts);
    if (!ticket->adapter && str_starts_with(port->device, "mlx5"))
        ticket->adapter = port->device;
}

/* Returns whether the fault lies at any. */
static bool write_interfaces(struct ticket *ticket, const struct finding *root,
                             const struct node *node)
{
    struct pool *pool = ticket->book->pool;
    bool any = false;
    LIST_EACH (const struct interface, interface, &node->interfaces) {
        if (!equipment_is_at_interface(node, interface, root))
            continue;
        struct strings facts = {0};
        add_known(pool, &facts, "PCI ", interface->pci);
        if (interface->speed_mbits > 0)
            strings_add(pool, &facts,
                        pool_printf(pool, "%g Gb/s", (double)interface->speed_mbits / 1000));
        add_known(pool, &facts, "MTU ", words_whole(pool, interface->mtu_bytes, ""));
        write_part(ticket, node, interface->name, &facts);
        ticket->interface = ticket->interface ? ticket->interface : interface->name;
        any = true;
    }
    return any;
}

/* The driver cannot read a lost GPU, but an earlier run may have. */
static void write_lost(struct ticket *ticket, const struct node *node, const struct unseen_gpu *gpu)
{
    struct pool *pool = ticket->book->pool;
    struct strings facts = {0};
    LIST_EACH (const struct trait, trait, &ticket->book->run->baseline.traits)
        if (str_equal(trait->name, "serial") && str_equal(trait->place, gpu->pci) &&
            str_equal(trait->node, node->name))
            add_known(pool, &facts, "serial ",
                      pool_printf(pool, "%s, as read on %.10s", trait->value, trait->seen));
    if (!facts.count) {
        struct strings others = {0};
        LIST_EACH (const struct gpu, other, &node->gpus)
            add_known(pool, &others, "", other->serial);
        strings_add(pool, &facts,
                    pool_printf(pool, "serial not readable%s%s",
                                others.count ? "; it is none of " : "",
                                strings_join(pool, &others, ", ")));
    }
    write_part(ticket, node, pool_printf(pool, "lost GPU at PCI %s", *gpu->pci ? gpu->pci : "?"),
               &facts);
    ticket->gpus = true;
}

static void write_parts(struct ticket *ticket, const struct finding *root, const struct node *node)
{
    struct parts parts = causes_parts(ticket->book->pool, root, node);
    if (!parts.ports && write_interfaces(ticket, root, node))
        return;
    bool lost = false;
    LIST_EACH (const struct unseen_gpu, gpu, &node->unseen_gpus) {
        if (gpu->cause == UNSEEN_LOST && str_equal(root->check, "gpu.lost")) {
            write_lost(ticket, node, gpu);
            lost = true;
        }
    }
    if (!parts.gpus && !parts.ports && !lost && !str_equal(root->check, "odd.memory"))
        parts = (struct parts){UINT64_MAX, str_lists(of_ports, root->check) ? UINT64_MAX : 0};
    if (str_lists(of_ports, root->check))
        parts = (struct parts){0, causes_ports_behind(node, parts)};
    /* What hits every GPU with its port is the node's doing, and no adapter's. */
    const bool few = __builtin_popcountll(parts.gpus) <= 2;
    for (size_t i = 0; i < MIN_OF(node->gpus.count, MOST_PARTS); i++)
        if (parts.gpus >> i & 1)
            write_gpu(ticket, node, &node->gpus.at[i], few);
    for (size_t i = 0; few && i < MIN_OF(node->ports.count, MOST_PARTS); i++)
        if (parts.ports >> i & 1)
            write_port(ticket, node, &node->ports.at[i]);
}

static const char *say_system(struct pool *pool, const struct node *node,
                              const struct vendor_terms *terms)
{
    struct strings facts = {0};
    add_known(pool, &facts, "", node->gpus.count ? node->gpus.at->model : "");
    add_known(pool, &facts, "", node->os);
    add_known(pool, &facts, "kernel ", node->kernel);
    add_known(pool, &facts, "driver ", node->driver_version);
    add_known(pool, &facts, pool_printf(pool, "%s ", terms->runtime), node->cuda_version);
    add_known(pool, &facts, pool_printf(pool, "%s ", terms->library), node->nccl_version);
    return strings_join(pool, &facts, ", ");
}

static void write_ticket(const struct book *book, const struct cause *cause, size_t number)
{
    struct pool *pool = book->pool;
    const struct run *run = book->run;
    const struct finding *root = cause->root;
    struct ticket ticket = {.book = book, .label = "Parts"};
    const struct node *first = NULL;
    text_printf(book->page->out, "\nTicket for item %zu\n", number);
    book_entry(book, "Subject", page_finding(book->page, root, SUBJECT_HOSTS_COLUMNS));
    book_entry(book, "Found",
               pool_printf(pool, "%s by gpuaudit %s, check %s%s", run->started, run->version,
                           root->check, run->simulated ? ", on a SIMULATED cluster" : ""));
    for (size_t i = 0; i < MIN_OF(root->nodes.count, MOST_NODES); i++) {
        const struct node *node = run_find_node(run, root->nodes.at[i]);
        first = first ? first : node;
        if (node)
            write_parts(&ticket, root, node);
    }
    if (root->nodes.count > MOST_NODES)
        book_entry(book, ticket.label,
                   pool_printf(pool, "and those of %s, in report.json",
                               words_count(pool, root->nodes.count - MOST_NODES, "more node")));
    const struct vendor_terms *terms = first ? terms_of_node(run, first) : book->terms;
    book_entry(book, "System", first ? say_system(pool, first, terms) : "");
    book_entry(book, "Evidence", root->observed);
    for (size_t i = 0; i < cause->followers.count; i++)
        book_entry(book, "", cause->followers.at[i]->observed);
    book_entry(book, "Expected", root->expected);
    struct strings files = {0};
    strings_add(pool, &files, "report.json");
    add_known(pool, &files, "", first ? "the output of dmesg -T" : "");
    add_known(pool, &files, "that of ",
              !ticket.gpus           ? ""
              : terms_are_amd(terms) ? "amd-smi static, amd-smi metric and amd-smi bad-pages"
                                     : "nvidia-bug-report.sh");
    if (ticket.adapter)
        add_known(pool, &files, "",
                  pool_printf(pool, "that of mlxlink -d %s -m -c -e, which has the cable's serial",
                              book_word(book, ticket.adapter)));
    if (ticket.interface)
        add_known(pool, &files, "",
                  pool_printf(pool,
                              "those of ethtool -i %s, of -S, and of -m, which has the cable's "
                              "serial",
                              book_word(book, ticket.interface)));
    book_entry(book, "Attach", strings_join(pool, &files, "; "));
}

void runbook_tickets(const struct book *book)
{
    size_t count = 0;
    LIST_EACH (const struct cause, cause, &book->causes) {
        if (cause->worst->severity == SEVERITY_INFO || !runbook_is_of_hardware(cause->root))
            continue;
        if (!count) {
            book_topic(book, "Tickets for the vendor");
            book_say(
                book,
                "Send one%s if the fault outlasts its fix and retest. Gather the attachments "
                "as root before any reboot, and add the chassis's serial number from dmidecode "
                "-s system-serial-number.%s",
                book_aside(book, DUTY_VENDOR),
                book->run->anonymized ? " The serial numbers here are aliases; a replacement "
                                        "will need the real ones."
                                      : "");
        }
        if (count++ < MOST_TICKETS)
            write_ticket(book, cause, (size_t)(cause - book->causes.at) + 1);
    }
    if (count > MOST_TICKETS) {
        text_add(book->page->out, "\n");
        book_say(book,
                 "%zu more items would need one. With so many, open one case for all, and "
                 "attach report.json, which has every serial number.",
                 count - MOST_TICKETS);
    }
}
