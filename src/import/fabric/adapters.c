#include "import/fabric/adapters.h"

#include "util/hostlist.h"
#include "util/name_index.h"
#include "util/str.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static bool is_made_of(const char *word, const char *marks)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(marks, *at))
            return false;
    return isalnum((unsigned char)*word);
}

/* The firmware's own description begins with the chip: "MT4129 ConnectX7 Mellanox Technologies". */
static bool is_host(const char *word)
{
    static const char *const nobody[] = {"localhost", "all",    "mellanox", "nvidia",
                                         "hca",       "qlogic", "intel",    NULL};
    const size_t chip_digits = str_starts_with(word, "MT") ? strspn(word + 2, "0123456789") : 0;
    return is_made_of(word, "._-") && chip_digits < 4 && !str_starts_with(word, "HCA-") &&
           str_lookup(nobody, word) < 0;
}

/* rdma-ndd writes "host mlx5_0" and OFED "host HCA-1". A node name map may give the host alone. */
static void read_description(struct pool *pool, struct pool *scratch, struct fabric_device *adapter)
{
    const struct strings words = strings_split(scratch, adapter->description, " ");
    adapter->aggregation = strstr(adapter->description, "Aggregation Node") != NULL;
    if (!words.count || adapter->aggregation)
        return;
    const char *host = hostlist_short_name(scratch, words.at[0]);
    const char *device = words.count > 1 ? words.at[1] : "";
    const bool usual = str_starts_with(device, "HCA-") || str_starts_with(device, "mlx");
    const bool likely = words.count == 2 && strpbrk(device, "0123456789");
    if (!is_host(host) || (*device && !((usual || likely) && is_made_of(device, "._-:/"))))
        return;
    adapter->host = pool_string(pool, host);
    adapter->device = pool_string(pool, device);
}

struct strings adapters_name(struct pool *pool, struct fabric *fabric)
{
    struct pool scratch = {0};
    struct name_index ports = {0};
    for (size_t i = 0; i < fabric->devices.count; i++) {
        struct fabric_device *adapter = &fabric->devices.at[i];
        if (adapter->kind == FABRIC_CA)
            read_description(pool, &scratch, adapter);
        /* With -p, each port of an adapter has a guid of its own. */
        if (*adapter->device && adapter->ports.count)
            name_index_add(&scratch, &ports,
                           pool_printf(&scratch, "%s %s %" PRId64, adapter->host, adapter->device,
                                       adapter->ports.at->port),
                           i);
    }
    name_index_sort(&ports);
    struct strings shared = {0};
    for (size_t i = 1; i < ports.count; i++)
        if (str_equal(ports.at[i - 1].name, ports.at[i].name))
            strings_add(pool, &shared, fabric->devices.at[ports.at[i].place].host);
    hostlist_settle(&shared);
    LIST_EACH (struct fabric_device, adapter, &fabric->devices)
        if (hostlist_among(&shared, adapter->host))
            adapter->host = adapter->device = "";
    pool->failed |= scratch.failed;
    pool_release(&scratch);
    return shared;
}
