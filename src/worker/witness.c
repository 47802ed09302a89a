#include "worker/witness.h"

#include "model/vendor.h"
#include "probe/probe.h"
#include "util/clock.h"

/* Reading counters can take firmware commands. Small sizes follow each other quickly, and leave
 * their counts to a later sample rather than let reading take more than this share of the time. */
#define COUNTING_SHARE 0.05
#define SMALL_BYTES MIB

void witness_init(struct witness *witness, const char *root)
{
    *witness = (struct witness){.log.fd = -1, .watch.root = root};
}

void witness_close(struct witness *witness)
{
    logbook_close(&witness->log);
    counters_close(&witness->watch);
}

void witness_start_job(struct witness *witness, const struct endpoint *endpoint,
                       const char *transport)
{
    witness->endpoint = endpoint;
    witness->transport = transport;
    logbook_start_job(&witness->log);
    if (engine_uses_gpus(endpoint->engine))
        counters_watch_gpu(&witness->watch, endpoint->device, endpoint->label);
    if (endpoint->engine == ENGINE_TCP)
        counters_watch_interface(&witness->watch, endpoint->label);
    counters_watch_port(&witness->watch, endpoint->port);
}

void witness_end_job(struct witness *witness)
{
    counters_forget(&witness->watch);
    witness->endpoint = NULL;
}

static struct connections connections_of(struct witness *witness, struct pool *pool)
{
    if (!witness->transport)
        return logbook_connections(&witness->log);
    struct connections used = {0};
    strings_add(pool, &used.transports, witness->transport);
    if (*witness->endpoint->port)
        strings_add(pool, &used.ports, witness->endpoint->port);
    return used;
}

static struct counters count(struct witness *witness, struct pool *pool)
{
    const double start_s = clock_now_s();
    const struct counters risen = counters_risen(&witness->watch, pool, witness->endpoint->node);
    witness->counted_at_s = clock_now_s();
    witness->counting_took_s = witness->counted_at_s - start_s;
    return risen;
}

static bool has_choice(enum collective collective)
{
    return !collective_suits_hosts(collective) && collective != COLLECTIVE_ALLTOALL;
}

void witness_watch_choice(struct witness *witness, const struct sweep *sweep, bool on)
{
    /* The call that lines the members up comes first, but after the capture of a graph. */
    witness->log.keeps_first_choice = sweep->bench.style.graph_launches > 0;
    if (!witness->transport && has_choice(sweep->collective))
        logbook_hear_choices(&witness->log, witness->endpoint->engine, on);
}

/* A call of no bytes makes no choice, and the last one is then that of the call that lines up. */
static void describe_choice(const struct witness *witness, struct sample *sample)
{
    const struct nccl_event *choice = &witness->log.choice;
    if (choice->kind != NCCL_EVENT_CHOICE || !sample->bytes || !has_choice(sample->collective))
        return;
    sample->algorithm = choice->text;
    sample->protocol = choice->protocol;
}

void witness_describe_sample(struct witness *witness, struct pool *pool, const struct sweep *sweep,
                             struct sample *sample)
{
    if (sample->collective == COLLECTIVE_COPY_TO_GPU ||
        sample->collective == COLLECTIVE_COPY_FROM_GPU)
        probe_gpu_link(witness->endpoint->device, &sample->pcie_gen, &sample->pcie_width);
    const struct connections used = connections_of(witness, pool);
    sample->transports = (struct strings){0};
    for (size_t i = 0; i < used.transports.count; i++)
        strings_add(pool, &sample->transports, used.transports.at[i]);
    if (sample->collective == COLLECTIVE_ALL_REDUCE && witness->log.used_nvls)
        strings_add(pool, &sample->transports, "NVLS");
    sample->ports = used.ports;
    sample->rings = witness->log.rings;
    describe_choice(witness, sample);
    const bool small = sample->bytes < MIN_OF(sweep->max_bytes, SMALL_BYTES) / 2;
    if (!small || sample->wrong > 0 ||
        (clock_now_s() - witness->counted_at_s) * COUNTING_SHARE > witness->counting_took_s)
        sample->counters = count(witness, pool);
    /* What NCCL chose for itself is known only now, and counts from the next size on. */
    for (size_t i = 0; i < used.ports.count; i++)
        counters_watch_port(&witness->watch, used.ports.at[i]);
    for (size_t i = 0; i < used.interfaces.count; i++)
        counters_watch_interface(&witness->watch, used.interfaces.at[i]);
}

/* An early report of a wrong result is replaced by the last, or followed by a failure. */
void witness_describe_load(struct witness *witness, struct pool *pool, struct load *load)
{
    if (!(load->tflops > 0))
        return;
    const struct counters risen = count(witness, pool);
    load->counters.at = risen.at;
    load->counters.count = risen.count;
}

void witness_describe_failure(struct witness *witness, struct pool *pool, const char *cause,
                              struct outcome *outcome)
{
    const char *warning = logbook_warning(&witness->log);
    const bool amd = witness->endpoint && witness->endpoint->engine == ENGINE_RCCL;
    outcome->detail =
        warning ? pool_printf(pool, "%s; %s warned: %s", cause, vendor_terms(amd)->library, warning)
                : pool_string(pool, cause);
    if (witness->endpoint)
        outcome->counters = count(witness, pool);
}
