#include "probe/unseen.h"

#include "model/gpus.h"
#include "probe/pci.h"
#include "probe/sysfs.h"
#include "util/str.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DRIVER_GPUS "/proc/driver/nvidia/gpus"

enum { NVIDIA_MAJOR = 195 };

struct bus_gpu {
    const char *pci;
    const char *pci_id;
    const char *driver; /* the kernel module bound to it, or "" */
    bool drives_displays;
};

struct bus {
    LIST(struct bus_gpu) gpus;
};

struct verdict {
    enum unseen_cause cause;
    const char *reason;
};

static struct bus scan_bus(const struct probe *probe)
{
    struct bus bus = {0};
    const struct strings devices = sysfs_list(probe, PCI_DEVICES, "");
    for (size_t i = 0; i < devices.count; i++) {
        const char *folder = pci_folder(probe, devices.at[i]);
        if (sysfs_int(probe, folder, "vendor") != PCI_VENDOR_NVIDIA)
            continue;
        const struct pci_identity identity = {
            .vendor = PCI_VENDOR_NVIDIA,
            .device = (unsigned)sysfs_int(probe, folder, "device"),
            .class_code = (unsigned)sysfs_int(probe, folder, "class") >> 8};
        if (!pci_is_nvidia_gpu(&identity) || pci_is_virtual_function(probe, devices.at[i]))
            continue;
        struct bus_gpu *gpu = LIST_PUSH(probe->pool, &bus.gpus);
        if (gpu)
            *gpu = (struct bus_gpu){devices.at[i], pci_id(probe->pool, &identity),
                                    sysfs_link(probe, folder, "driver"),
                                    identity.class_code == PCI_CLASS_VGA};
    }
    return bus;
}

bool unseen_is_for_guest(const char *driver)
{
    return strstr(driver, "vfio") || str_equal(driver, "pci-stub") || str_equal(driver, "pciback");
}

/* A read that no device answers gives all ones. Anyone may read the start of the header. */
bool unseen_is_off_the_bus(const struct probe *probe, const char *pci)
{
    unsigned char header[16];
    if (sysfs_bytes(probe, pci_folder(probe, pci), "config", header, sizeof header) < sizeof header)
        return false;
    for (size_t i = 0; i < sizeof header; i++)
        if (header[i] != 0xff)
            return false;
    return true;
}

static bool driver_has_model(const struct bus *bus, const char *pci_id)
{
    LIST_EACH (const struct bus_gpu, gpu, &bus->gpus)
        if (str_equal(gpu->driver, "nvidia") && str_equal(gpu->pci_id, pci_id))
            return true;
    return false;
}

/* A card for the console, often too old for the driver that runs the real GPUs beside it. */
static bool is_spare_display(const struct bus *bus, const struct bus_gpu *gpu)
{
    if (!gpu->drives_displays || driver_has_model(bus, gpu->pci_id))
        return false;
    LIST_EACH (const struct bus_gpu, other, &bus->gpus)
        if (str_equal(other->driver, "nvidia"))
            return true;
    return false;
}

static struct verdict judge_unbound(const struct bus *bus, const struct bus_gpu *gpu)
{
    if (driver_has_model(bus, gpu->pci_id))
        return (struct verdict){UNSEEN_LOST,
                                "the driver has taken others of its model, but not it"};
    return (struct verdict){UNSEEN_NO_DRIVER, "no driver is bound to it"};
}

static struct verdict judge_device_file(const struct probe *probe, const char *minor_number)
{
    struct pool *pool = probe->pool;
    const char *name = pool_printf(pool, "nvidia%s", minor_number);
    const char *path = sysfs_path(probe, "/dev", name);
    struct stat status;
    if (stat(path, &status) < 0 ||
        (S_ISCHR(status.st_mode) && major(status.st_rdev) != NVIDIA_MAJOR))
        return (struct verdict){UNSEEN_NOT_ALLOCATED,
                                pool_printf(pool, "the job was not given /dev/%s", name)};
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        return (struct verdict){UNSEEN_UNKNOWN,
                                pool_printf(pool, "/dev/%s opens, yet NVML omits it", name)};
    }
    enum unseen_cause cause = UNSEEN_UNKNOWN;
    if (errno == EPERM || errno == EACCES)
        cause = UNSEEN_NOT_ALLOCATED;
    else if (errno == EIO || errno == ENXIO || errno == ENODEV)
        cause = UNSEEN_LOST;
    return (struct verdict){cause,
                            pool_printf(pool, "cannot open /dev/%s: %s", name, strerror(errno))};
}

/* The question marks that the driver's file may show for the VBIOS prove nothing: it shows them for
 * any GPU that nobody has open. */
static struct verdict judge_bound(const struct probe *probe, const struct bus_gpu *gpu)
{
    if (!sysfs_exists(probe, DRIVER_GPUS, ""))
        return (struct verdict){UNSEEN_UNKNOWN, "NVML omits it, and there is no " DRIVER_GPUS};
    if (!sysfs_exists(probe, DRIVER_GPUS, gpu->pci))
        return (struct verdict){UNSEEN_NOT_ALLOCATED, "the container hides it in " DRIVER_GPUS};
    const char *information =
        sysfs_string(probe, DRIVER_GPUS, pool_printf(probe->pool, "%s/information", gpu->pci));
    if (str_equal(sysfs_field(probe, information, "GPU Excluded"), "Yes"))
        return (struct verdict){UNSEEN_NOT_ALLOCATED, "the driver was told to exclude it"};
    const char *minor_number = sysfs_field(probe, information, "Device Minor");
    int64_t number = 0;
    if (!str_to_int(minor_number, &number))
        return (struct verdict){UNSEEN_UNKNOWN, "NVML omits it, and its device file is not known"};
    return judge_device_file(probe, minor_number);
}

static struct verdict judge(const struct probe *probe, const struct driver_answer *driver,
                            const struct bus *bus, const struct bus_gpu *gpu)
{
    if (unseen_is_for_guest(gpu->driver))
        return (struct verdict){UNSEEN_NOT_ALLOCATED,
                                pool_printf(probe->pool, "%s holds it for a guest", gpu->driver)};
    if (unseen_is_off_the_bus(probe, gpu->pci))
        return (struct verdict){UNSEEN_LOST, "its PCI configuration space reads all ones"};
    if (driver->state == DRIVER_UNSUPPORTED)
        return (struct verdict){UNSEEN_UNSUPPORTED, driver->failure};
    LIST_EACH (const struct unseen_gpu, refused, &driver->refused)
        if (str_equal(refused->pci, gpu->pci))
            return (struct verdict){refused->cause, refused->reason};
    if (!*gpu->driver)
        return judge_unbound(bus, gpu);
    if (!str_equal(gpu->driver, "nvidia"))
        return (struct verdict){UNSEEN_NO_DRIVER,
                                pool_printf(probe->pool, "it is bound to %s", gpu->driver)};
    const struct verdict verdict = judge_bound(probe, gpu);
    if (driver->state == DRIVER_WORKING || verdict.cause == UNSEEN_LOST)
        return verdict;
    /* Until NVML has worked once there are no device files, so a missing one hides nothing. */
    if (verdict.cause == UNSEEN_NOT_ALLOCATED && sysfs_exists(probe, "/dev", "nvidiactl"))
        return verdict;
    return (struct verdict){UNSEEN_NO_DRIVER, driver->failure};
}

static void add(const struct probe *probe, struct unseen_gpu gpu)
{
    struct unseen_gpu *added = LIST_PUSH(probe->pool, &probe->node->unseen_gpus);
    if (added)
        *added = gpu;
}

/* Lists those GPUs that NVML refused for this cause and that the bus has not accounted for. */
static void add_refused(const struct probe *probe, const struct driver_answer *driver,
                        enum unseen_cause cause)
{
    size_t count = 0;
    const char *reason = "";
    LIST_EACH (const struct unseen_gpu, gpu, &driver->refused) {
        if (gpu->cause != cause)
            continue;
        if (*gpu->pci && !gpus_find_unseen(probe->node, gpu->pci))
            add(probe, *gpu);
        count++;
        reason = gpu->reason;
    }
    const size_t listed = gpus_count_unseen(probe->node, cause);
    if (count > listed)
        gpus_add_unplaced(probe->pool, probe->node, count - listed, cause, reason);
}

void unseen_find(const struct probe *probe, const struct driver_answer *driver)
{
    const struct bus bus = scan_bus(probe);
    LIST_EACH (const struct bus_gpu, gpu, &bus.gpus) {
        if (gpus_find_seen(probe->node, gpu->pci) || is_spare_display(&bus, gpu))
            continue;
        const struct verdict verdict = judge(probe, driver, &bus, gpu);
        add(probe,
            (struct unseen_gpu){gpu->pci, gpu->pci_id, "nvidia", verdict.cause, verdict.reason});
    }
    /* In this order, so that a GPU that could be either is not called lost. */
    add_refused(probe, driver, UNSEEN_NOT_ALLOCATED);
    add_refused(probe, driver, UNSEEN_LOST);
}
