libgpuaudit_a_SOURCES += \
	src/probe/amd.h \
	src/probe/amd_bus.c \
	src/probe/amd_gpus.c \
	src/probe/amd_health.c \
	src/probe/amd_kfd.c \
	src/probe/amd_libraries.c \
	src/probe/amd_metrics.c \
	src/probe/amd_metrics.h \
	src/probe/amd_parts.h \
	src/probe/amd_vitals.c \
	src/probe/counters.c \
	src/probe/counters.h \
	src/probe/custody.c \
	src/probe/custody.h \
	src/probe/fabric_services.c \
	src/probe/fabric_services.h \
	src/probe/gpus.c \
	src/probe/host.c \
	src/probe/interfaces.c \
	src/probe/kernel_log.c \
	src/probe/kernel_log.h \
	src/probe/nccl_conf.c \
	src/probe/nccl_conf.h \
	src/probe/nccl_copies.c \
	src/probe/nccl_copies.h \
	src/probe/nvidia.h \
	src/probe/pci.c \
	src/probe/pci.h \
	src/probe/platform.c \
	src/probe/platform.h \
	src/probe/platform_pcie.c \
	src/probe/probe.c \
	src/probe/probe.h \
	src/probe/rdma.c \
	src/probe/routes.c \
	src/probe/routes.h \
	src/probe/settings.c \
	src/probe/steps.h \
	src/probe/sysfs.c \
	src/probe/sysfs.h \
	src/probe/topology.c \
	src/probe/topology.h \
	src/probe/unseen.c \
	src/probe/unseen.h \
	src/probe/verbs.h \
	src/probe/vitals.c \
	src/probe/vitals.h \
	src/probe/vitals_source.h

if HAVE_NVIDIA
libgpuaudit_a_SOURCES += \
	src/probe/nvidia_counters.c \
	src/probe/nvidia_device.c \
	src/probe/nvidia_device.h \
	src/probe/nvidia_health.c \
	src/probe/nvidia_libraries.c \
	src/probe/nvidia_nvml.c \
	src/probe/nvidia_peers.c \
	src/probe/nvidia_processes.c \
	src/probe/nvidia_vitals.c
else
libgpuaudit_a_SOURCES += src/probe/nvidia_none.c
endif

if HAVE_VERBS
libgpuaudit_a_SOURCES += src/probe/verbs.c src/probe/verbs_library.c src/probe/verbs_library.h
else
libgpuaudit_a_SOURCES += src/probe/verbs_none.c
endif
