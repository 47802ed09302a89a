#include "cluster/sim/readings.h"

#include "cluster/result.h"
#include "model/sampling.h"

#include <math.h>

/* Filling and checking a buffer takes time too. */
#define CHECK_GBS 5.0
/* A bad cable spoils a packet, and a corrupting node an element, once in so many bytes. */
#define BYTES_PER_ERROR (64 * MIB)
#define BYTES_PER_WRONG MIB

/* What one member has to say besides the time. */
struct witness {
    struct strings transports;
    struct strings ports;
    uint32_t lossy_planes;
    bool gets_wrong;
};

struct reader {
    struct world *world;
    struct pool *pool;
    struct pool *scratch;
    struct play *play;
    const struct sweep *sweep;
    struct pace pace;
    struct witness *witnesses;
};

static bool corrupts(const struct world *world, const struct party *party, size_t seat)
{
    const size_t machine = party->seats[seat].machine;
    return world_find_fault(world, machine, FAULT_CORRUPT) ||
           (party->machines > 2 && world_find_fault(world, machine, FAULT_CORRUPT_LARGE));
}

static void call_witnesses(struct reader *r)
{
    static const char *const transports[TRANSPORT_COUNT] = {
        [TRANSPORT_P2P] = "P2P",
        [TRANSPORT_SHM] = "SHM",
        [TRANSPORT_NCCL_RDMA] = "NET/IB/GDRDMA",
        [TRANSPORT_NCCL_SOCKET] = "NET/Socket",
        [TRANSPORT_TCP] = "TCP",
        [TRANSPORT_RDMA] = "RDMA",
    };
    const struct party *party = &r->play->party;
    bool any_wrong = false;
    LIST_EACH (const struct flow, flow, &r->play->traffic.flows) {
        const bool rdma =
            flow->transport == TRANSPORT_NCCL_RDMA || flow->transport == TRANSPORT_RDMA;
        for (size_t end = 0; end < 2; end++) {
            struct witness *witness = &r->witnesses[flow->seats[end]];
            if (transports[flow->transport])
                strings_add_unique(r->scratch, &witness->transports, transports[flow->transport]);
            if (rdma)
                strings_add_unique(r->scratch, &witness->ports,
                                   r->world->nic_labels[flow->planes[end]]);
            if (flow->lossy[end])
                witness->lossy_planes |= 1U << flow->planes[end];
        }
        if (corrupts(r->world, party, flow->seats[1]))
            any_wrong = r->witnesses[flow->seats[1]].gets_wrong = true;
    }
    /* A wrong term spoils everybody's sum. */
    for (size_t i = 0; any_wrong && i < party->count; i++)
        r->witnesses[i].gets_wrong |= r->sweep->collective == COLLECTIVE_ALL_REDUCE;
}

static struct counters count_errors(const struct reader *r, size_t member, int64_t rise)
{
    const struct hardware *h = r->world->hardware;
    const struct seat *seat = &r->play->party.seats[member];
    const char *name = hardware_is_roce(h) ? "packet_seq_err" : "symbol_error";
    struct counters counters = {0};
    for (size_t plane = 0; rise && r->witnesses[member].lossy_planes >> plane; plane++) {
        struct counter *counter = r->witnesses[member].lossy_planes >> plane & 1
                                      ? LIST_PUSH(r->scratch, &counters)
                                      : NULL;
        if (counter)
            *counter = (struct counter){r->world->machines[seat->machine].name,
                                        plane < h->nics ? r->world->nic_labels[plane] : "eth0",
                                        plane < h->nics ? name : "rx_crc_errors", rise};
    }
    return counters;
}

static double call_s(const struct reader *r, int64_t bytes)
{
    return r->pace.latency_s + (double)bytes * r->pace.byte_s;
}

static struct point point_at(const struct reader *r, int64_t bytes)
{
    return (struct point){bytes, call_s(r, bytes)};
}

/* The model draws its noise once for a size, so its blocks all agree. */
static struct tally count_calls(const struct reader *r, int64_t bytes)
{
    struct tally tally = {0};
    const struct sweep at_size = sampling_at(r->sweep, bytes);
    while (!tally_is_enough(&tally, &at_size))
        tally_add(&tally, sampling_calls(&at_size, call_s(r, bytes)), call_s(r, bytes));
    return tally;
}

/* False when time or memory has run out. */
static bool record(struct reader *r, int64_t bytes)
{
    const struct hardware *h = r->world->hardware;
    const enum collective collective = r->sweep->collective;
    const bool over_pcie =
        collective == COLLECTIVE_COPY_TO_GPU || collective == COLLECTIVE_COPY_FROM_GPU;
    const struct tally tally = count_calls(r, bytes);
    struct sample sample = {
        .collective = collective,
        .bytes = collective_fit_bytes(collective, bytes, (int64_t)r->play->party.count),
        .calls = tally.calls,
        .blocks = (int64_t)tally.blocks,
        .spread_percent = NAN,
        .call_s = call_s(r, bytes) * world_noise(r->world, r->play->party.stage),
        .pcie_gen = over_pcie ? h->pcie_gen : UNKNOWN,
        .pcie_width = over_pcie ? h->pcie_width : UNKNOWN};
    struct job *job = r->play->job;
    r->play->ends_s += sample.call_s * (double)(sample.calls + r->sweep->warmup_calls + 1) +
                       (double)bytes / CHECK_GBS * 1e-9;
    struct result *result =
        r->play->ends_s > r->world->cluster.stop_at_s ? NULL : LIST_PUSH(r->pool, &job->results);
    if (!result)
        return false;
    *result = result_begin(&sample);
    for (size_t i = 0; i < job->members.count; i++) {
        const struct witness *witness = &r->witnesses[i];
        sample.transports = witness->transports;
        sample.ports = witness->ports;
        sample.wrong = witness->gets_wrong ? bytes / BYTES_PER_WRONG + 1 : 0;
        sample.counters = count_errors(r, i, bytes * sample.calls / BYTES_PER_ERROR);
        result_add(r->pool, result, job, i, &sample);
    }
    return true;
}

static void record_every_size(struct reader *r, int64_t bytes, int64_t max_bytes)
{
    while (bytes < max_bytes) {
        const int64_t earlier_bytes = bytes;
        bytes = MIN_OF(bytes * MAX_OF(r->sweep->factor, 2), max_bytes);
        if (!record(r, bytes) ||
            sampling_curve_is_done(r->sweep, point_at(r, earlier_bytes), point_at(r, bytes)))
            return;
    }
}

static void record_largest_size(struct reader *r, int64_t bytes, int64_t max_bytes)
{
    const struct point smallest = point_at(r, bytes);
    bytes = MIN_OF(sampling_climb_start_bytes(bytes), max_bytes);
    while (bytes < max_bytes && !sampling_is_on_plateau(r->sweep, smallest, point_at(r, bytes))) {
        r->play->ends_s += call_s(r, bytes);
        bytes = MIN_OF(sampling_next_bytes(r->sweep, point_at(r, bytes)), max_bytes);
    }
    record(r, bytes);
}

static int64_t whole_elements(const struct reader *r, int64_t bytes)
{
    return collective_least_bytes(r->sweep->collective, sampling_whole_floats(bytes),
                                  (int64_t)r->play->party.count);
}

/* A worker halves a size until two buffers of it fit. */
static int64_t fitting_bytes(const struct reader *r)
{
    const struct hardware *h = r->world->hardware;
    const bool on_gpu = r->play->party.seats[0].gpu != SIZE_MAX;
    int64_t bytes = r->sweep->max_bytes;
    while (2 * bytes >= (on_gpu ? h->gpu_memory_bytes : h->memory_bytes))
        bytes /= 2;
    return whole_elements(r, bytes);
}

void readings_take(struct world *world, struct pool *pool, struct pool *scratch, struct play *play,
                   const struct sweep *sweep)
{
    struct reader r = {world,
                       pool,
                       scratch,
                       play,
                       sweep,
                       traffic_pace(&play->traffic, world, &play->party),
                       pool_array(scratch, play->party.count, sizeof(struct witness))};
    if (!r.witnesses)
        return;
    call_witnesses(&r);
    const int64_t max_bytes = fitting_bytes(&r);
    const int64_t min_bytes = MIN_OF(whole_elements(&r, sweep->min_bytes), max_bytes);
    if (!record(&r, min_bytes) || min_bytes == max_bytes)
        return;
    if (sweep->ends_only)
        record_largest_size(&r, min_bytes, max_bytes);
    else
        record_every_size(&r, min_bytes, max_bytes);
}
