/* The host's limits, and its settings of memory and CPUs. */
#include "judge/host/routes.h"

#include "model/cpus.h"
#include "model/nccl_rules.h"
#include "model/words.h"
#include "util/str.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The usual defaults are 64 KiB, 8 MiB and 64 MiB. */
#define HOPELESS_MEMLOCK_BYTES (64 * MIB)
#define AMPLE_MEMLOCK_BYTES GIB
/* Of a GPU's link. One domain a socket is the default, and most hosts do well with it. */
#define STARVED_SHARE 0.15

/* Many Ethernet adapters come with an RDMA device that nothing uses. */
static bool needs_locked_memory(const struct node *node, bool between_nodes)
{
    LIST_EACH (const struct port, port, &node->ports)
        if (port->state == PORT_ACTIVE && !port->ignored &&
            (!str_equal(port->link_layer, "Ethernet") ||
             (between_nodes && nccl_may_use_port(node, port))))
            return true;
    return false;
}

struct answer check_host_memlock(const struct judge *judge, size_t node)
{
    const struct node *host = judge->subjects[node].node;
    const bool between_nodes = judge->run->nodes.count > 1 &&
                               (host->gpus.count || judge->run->policy.engine == ENGINE_VERBS);
    if (!needs_locked_memory(host, between_nodes)) {
        const char *unread = answer_unread(judge, node, "rdma");
        return unread ? NOT_CHECKED(unread) : NOT_APPLICABLE;
    }
    if (host->memlock_unlimited || host->memlock_bytes >= AMPLE_MEMLOCK_BYTES)
        return PASSED;
    if (host->memlock_bytes < 0 || host->platform.memlock == MEMLOCK_UNKNOWN)
        return NOT_CHECKED(NOT_RECORDED);
    if (host->platform.memlock == MEMLOCK_WAIVED)
        return NOT_CHECKED("the limit is low, but does not bind a job with CAP_IPC_LOCK, such as "
                           "root's");
    return FAULT(pool_printf(judge->pool, "the job may lock only %s of memory, and RDMA needs more",
                             words_bytes(judge->pool, host->memlock_bytes)),
                 .expected = "ulimit -l unlimited",
                 .milder = !between_nodes || host->memlock_bytes > HOPELESS_MEMLOCK_BYTES);
}

struct answer check_host_shm(const struct judge *judge, size_t node)
{
    struct pool *pool = judge->pool;
    const struct node *host = judge->subjects[node].node;
    const int64_t least = judge->run->policy.site.min_shm_bytes;
    const int64_t free_bytes = host->platform.shm_free_bytes;
    const struct setting *off = node_find_setting(host, "NCCL_SHM_DISABLE");
    if (off && str_equal(off->value, "1"))
        return NOT_APPLICABLE;
    if (host->gpus.count < 2)
        return answer_lacking_gpus(judge, node);
    if (host->shm_bytes < 0 || free_bytes < 0)
        return NOT_CHECKED(host->imported ? NOT_IN_FILES : "/dev/shm does not tell its size");
    if (host->shm_bytes >= least && free_bytes >= least / 2)
        return PASSED;
    if (host->shm_bytes < least)
        return FAULT(
            pool_printf(pool, "/dev/shm holds only %s", words_bytes(pool, host->shm_bytes)),
            .expected = pool_printf(pool, "at least %s", words_bytes(pool, least)));
    return FAULT("/dev/shm is nearly full",
                 .evidence = pool_printf(pool, "%s of %s free", words_bytes(pool, free_bytes),
                                         words_bytes(pool, host->shm_bytes)),
                 .expected = pool_printf(pool, "at least %s free", words_bytes(pool, least / 2)));
}

struct answer check_host_numa_balancing(const struct judge *judge, size_t node)
{
    const struct node *host = judge->subjects[node].node;
    if (!host->gpus.count)
        return answer_lacking_gpus(judge, node);
    if (host->numa_domains.count == 1)
        return NOT_APPLICABLE;
    if (host->platform.numa_balancing < 0 || !host->numa_domains.count)
        return NOT_CHECKED(NOT_RECORDED);
    /* On Grace the GPUs' memory is a NUMA domain, so their own pages get moved. amdgpu stops
     * a process's queues whenever one of the pages that its GPUs use is unmapped. */
    return host->platform.numa_balancing
               ? FAULT("automatic NUMA balancing is on", .expected = "kernel.numa_balancing = 0",
                       .milder = !routes_is_grace(host) && !judge->subjects[node].amd)
               : PASSED;
}

struct answer check_host_governor(const struct judge *judge, size_t node)
{
    struct pool *pool = judge->pool;
    const struct platform *platform = &judge->subjects[node].node->platform;
    if (!judge->subjects[node].node->gpus.count)
        return answer_lacking_gpus(judge, node);
    if (str_equal(platform->cpu_governor, "none"))
        return NOT_APPLICABLE;
    if (!*platform->cpu_governor)
        return NOT_CHECKED(NOT_RECORDED);
    const enum cpu_policy policy =
        cpu_policy_of(platform->cpu_governor, platform->cpu_driver, platform->cpu_preference);
    if (policy == CPU_POLICY_FAST)
        return PASSED;
    const char *settings =
        pool_printf(pool, "driver %s%s%s", platform->cpu_driver,
                    *platform->cpu_preference ? ", preference " : "", platform->cpu_preference);
    return FAULT(pool_printf(pool, "the %s governor %s", platform->cpu_governor,
                             policy == CPU_POLICY_SLOWEST ? "holds CPUs at their lowest speed"
                                                          : "favours saving power over speed"),
                 .evidence = words_clip(pool, settings, VALUE_COLUMNS),
                 .expected = "the performance governor", .milder = policy == CPU_POLICY_THRIFTY);
}

static bool overlaps(const struct cpus *job, const char *list)
{
    struct cpus cpus = {0};
    return cpus_add_list(&cpus, list) && cpus_overlap(job, &cpus);
}

static bool has_cpu_on_socket(const struct node *node, const struct cpus *job,
                              const struct gpu *gpu)
{
    const int64_t package = routes_package(node, gpu->numa_node);
    LIST_EACH (const struct numa_domain, domain, &node->numa_domains)
        if (package != UNKNOWN && domain->package == package && overlaps(job, domain->cpus))
            return true;
    return false;
}

struct answer check_host_cpu_mask(const struct judge *judge, size_t node, const struct gpu *gpu)
{
    struct pool *pool = judge->pool;
    const struct node *host = judge->subjects[node].node;
    struct cpus job = {0};
    if (!gpu->allocated)
        return NOT_APPLICABLE;
    if (!cpus_add_list(&job, host->platform.job_cpus))
        return NOT_CHECKED(NOT_RECORDED);
    const int64_t cpus = cpus_count(&job);
    if (cpus == host->cpu_count)
        return PASSED;
    int64_t gpus = 0;
    LIST_EACH (const struct gpu, other, &host->gpus)
        gpus += other->allocated;
    const bool too_few = cpus < gpus;
    if (!too_few && !*gpu->cpus)
        return NOT_CHECKED("the CPUs near the GPU are not known");
    if (!too_few && overlaps(&job, gpu->cpus))
        return PASSED;
    const char *mask = pool_printf(pool, "the job has CPUs %s",
                                   words_clip(pool, host->platform.job_cpus, NAME_COLUMNS));
    if (too_few)
        return FAULT(pool_printf(pool, "the job has %s for %" PRId64 " GPUs",
                                 words_count(pool, (size_t)cpus, "CPU"), gpus),
                     .evidence = mask, .expected = "at least one CPU for each GPU, and better two");
    return FAULT("the job has none of the CPUs near it",
                 .evidence = pool_printf(pool, "%s, and near are %s", mask,
                                         words_clip(pool, gpu->cpus, NAME_COLUMNS)),
                 .expected = "some of the CPUs of the GPU's NUMA domain",
                 .milder = has_cpu_on_socket(host, &job, gpu));
}

/* Memory with no CPUs of its own does not count. It has those of domains numbered lower. */
static size_t domains_per_socket(const struct node *node)
{
    size_t count = 0;
    struct cpus counted = {0};
    LIST_EACH (const struct numa_domain, domain, &node->numa_domains) {
        if (domain->package == UNKNOWN || domain->package != node->numa_domains.at->package)
            continue;
        count += !overlaps(&counted, domain->cpus);
        cpus_add_list(&counted, domain->cpus);
    }
    return count;
}

static bool gpus_talk_through_cpu(const struct node *node)
{
    LIST_EACH (const struct gpu, gpu, &node->gpus)
        for (size_t i = 0; i < node->gpus.count; i++)
            if (routes_cross_cpu(routes_gpu_span(gpu, i)))
                return true;
    return false;
}

/* The best pair through the CPU or the node's all-reduce, whichever is slower; or NAN. The fault
 * slows every such pair, or shows only when all the GPUs send at once. */
static double through_cpu_gbs(const struct judge *judge, size_t node)
{
    const struct gpu *gpus = judge->subjects[node].node->gpus.at;
    double pair_gbs = NAN;
    double all_gbs = NAN;
    LIST_EACH (const struct trial, trial, &judge->trials[node]) {
        const struct site site = trial->site;
        if (trial->p2p_off || !trial->top || trial->top->bytes < PLATEAU_BYTES)
            continue;
        if (site.collective == COLLECTIVE_ALL_REDUCE && site.gpus[0] == NO_GPU)
            all_gbs = fmax(all_gbs, trial_gbs(trial));
        else if (!collective_is_copy(site.collective) && site_is_pair(site) &&
                 routes_cross_cpu(routes_gpu_span(&gpus[site.gpus[0]], site.gpus[1])))
            pair_gbs = fmax(pair_gbs, trial_gbs(trial));
    }
    return fmin(pair_gbs, all_gbs);
}

struct answer check_host_numa_per_socket(const struct judge *judge, size_t node)
{
    enum { MOST_PER_SOCKET = 4 };
    struct pool *pool = judge->pool;
    const struct node *host = judge->subjects[node].node;
    if (*host->platform.hypervisor || !strstr(host->cpu_model, "EPYC"))
        return NOT_APPLICABLE;
    if (!gpus_talk_through_cpu(host))
        return answer_lacking_gpus(judge, node);
    const size_t domains = domains_per_socket(host);
    const double link_gbs =
        pci_link_gbs(host->gpus.at->pcie_gen_max, host->gpus.at->pcie_width_max);
    if (!domains || link_gbs <= 0 || !platform_is_known(&host->platform))
        return NOT_CHECKED(NOT_RECORDED);
    const double gbs = through_cpu_gbs(judge, node);
    if (domains >= MOST_PER_SOCKET || gbs >= STARVED_SHARE * link_gbs)
        return PASSED;
    if (isnan(gbs))
        return answer_untested(judge, node, STAGE_INTRA);
    return FAULT(
        pool_printf(pool, "traffic between GPUs is slow through an EPYC set to %s a socket",
                    words_count(pool, domains, "NUMA domain")),
        .evidence = pool_printf(pool, "NCCL reaches %s GB/s", units_figure(pool, gbs)),
        .expected =
            pool_printf(pool, "at least %s GB/s", units_figure(pool, STARVED_SHARE * link_gbs)),
        .stage = STAGE_INTRA,
        .milder = judge_named(judge, "pcie.width", node) || judge_named(judge, "pcie.speed", node));
}
