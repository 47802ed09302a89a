#!/bin/sh
# The inventory of a machine with AMD GPUs, from a tree of amdgpu's and KFD's files, and its checks.
# shellcheck source=/dev/null disable=SC2016,SC2154 # The filters are jq's; see common.sh.
. "$SRCDIR/tests/probe/common.sh"
no_mpi_leaks
for name in $(env | sed -n -E 's/^((RCCL|HSA)_[A-Za-z0-9_]*)=.*/\1/p'); do
    unset "$name"
done
export NCCL_CONF_FILE=/dev/null
kfd=root/sys/class/kfd/kfd

# amd [VARIABLE=VALUE...]: writes ./root afresh.
amd() {
    rm -rf root
    env "$@" "$SRCDIR/tests/amd/sysroot.sh" root
}

# look [VARIABLE=VALUE...]: writes node.json.
look() {
    env "$@" timeout 60 "$inventory" sysfs >node.json || rm node.json
}

# finds NAME FAMILIES WANT: the findings on node.json, as on an x86 machine of its own.
finds() {
    jq '.name = "n1" | .architecture = "x86_64" | .nccl_version = "2.21.5"
        | del(.settings[] | select(.name == "NCCL_CONF_FILE"))
        | {format: 1, finished: true, policy: {level: "inventory"}, nodes: [.]}' node.json >run.json
    rm -rf out
    gpuaudit report -o out run.json >/dev/null 2>&1
    check "$1" same "$(jq -r --arg families "^($2)" '.findings[] | select(.check | test($families))
        | "\(.severity) \(.check) \(.summary)"' out/report.json)" "$3"
}

unseen='[.unseen_gpus[] | "\(.pci) \(.cause)"] | join(", ")'
hardware='gpu|nvlink|xgmi|pcie'

amd
look
has "an MI300X" '.gpus[1] | [.vendor, .model, .uuid, .serial, .vbios, .compute_capability, .pci,
    .memory_bytes, .numa_node, .compute_partition, .allocated] | join(" ")' \
    '"amd AMD Instinct MI300X GPU-a1b2000000000001 692400000001 113-M3000100-102 gfx942 0000:23:00.0 206141652992 1 SPX true"'
has "its links" '.gpus[1] | [.gpu_paths, (.xgmi | [.peers[].pci[5:7]], .links_up, .link_gbs)]' \
    '[["XGMI","X","XGMI","XGMI"],["13","33","43"],3,64]'
has "its condition" '.gpus[1].health | [.ecc, .ecc_errors, .temperature_c, .limit_c, .memory_c,
    .power_limit_w, .processes]' '["on",0,41,100,35,750,0]'
has "the driver, and nothing unread" '[.driver_version, .unread]' '["6.12.12",[]]'
finds "a sound machine" "$hardware" ""
check "NVIDIA's checks do not apply, and AMD's pass" json_is out/report.json \
    '[.checks[] | select(.check | test("^(nvlink|xgmi.(down|errors)|gpu.(xid|mig|ras))"))
      | "\(.check | split(".")[0]) \(.result)"] | unique' \
    '["gpu not_applicable","gpu pass","nvlink not_applicable","xgmi pass"]'

printf 'ue: 2\nce: 0\nde: 0\n' >"$devices/0000:13:00.0/ras/umc_err_count"
printf 'ue: 1\nce: 9\n' >"$devices/0000:23:00.0/ras/aca_gfx"
echo '0x00012345 : 0x00001000 : F' >"$devices/0000:23:00.0/ras/gpu_vram_bad_pages"
printf 'ue: 1\nce: 0\n' >"$devices/0000:33:00.0/ras/xgmi_wafl_err_count"
echo 500000000 >"$devices/0000:33:00.0/hwmon/hwmon2/power1_cap"
seq 80 | sed 's/.*/0x000000& : 0x00001000 : R/' >"$devices/0000:43:00.0/ras/gpu_vram_bad_pages"
echo 101000 >"$devices/0000:43:00.0/hwmon/hwmon3/temp2_input"
echo 8 | tee "$devices/0000:40:01.0/current_link_width" >"$devices/0000:41:00.0/current_link_width"
mkdir "$kfd/proc/71" "$kfd/proc/72" root/sys/kernel root/sys/kernel/7
echo 4000000000 >"$kfd/proc/71/vram_1128"
echo 4096 >"$kfd/proc/72/vram_1128"
echo DMA-FQ >root/sys/kernel/7/type
ln -s "$PWD/root/sys/kernel/7" "$devices/0000:13:00.0/iommu_group"
echo 1 >root/proc/sys/kernel/numa_balancing
look
has "a process that works is counted, and one that has only started is not" \
    '[.gpus[].health.processes]' '[1,0,0,0]'
finds "errors, heat, power, the slot's link, the IOMMU and NUMA balancing" "$hardware|host.numa" \
    "fail gpu.ecc GPU0: 2 uncorrected ECC errors since the driver was loaded
fail gpu.ras GPU1: uncorrected errors since the driver was loaded: 1 in gfx
fail xgmi.errors GPU2: 1 uncorrected XGMI error since the driver was loaded
warn gpu.retired-pages GPU1: 1 faulty memory page could not be retired
warn gpu.temperature GPU3: core at 101 C, with a limit of 100 C
warn gpu.power-limit GPU2: power limit 500 W, below the default of 750 W
warn pcie.width GPU3: PCIe link runs at x8, where both ends can do x16
warn pcie.iommu the IOMMU translates for the GPUs, with which RCCL can hang
warn host.numa-balancing automatic NUMA balancing is on"
check "a fix has AMD's commands" json_is out/report.json \
    '.findings[] | select(.check == "gpu.power-limit").fix | contains("amd-smi set")' true
check "the link under load is the slot's" same "$("$inventory" link GPU-a1b2000000000003)" "5 8"

amd STANDIN_XGMI_DOWN=1-3
look
finds "a link that is down names its two ends" xgmi "fail xgmi.down GPU[1,3]: 2 of 3 XGMI links up"
rm "$devices"/*/gpu_metrics
sed -i 's/^weight.*/weight 30/; s/_bandwidth.*/_bandwidth 0/' "$kfd/topology/nodes/2/io_links/1/properties" \
    "$kfd/topology/nodes/3/io_links/1/properties"
look
finds "so does one that an older driver has not mapped" xgmi \
    "fail xgmi.down GPU[0-1]: XGMI links to 2 of the other 3 GPUs"

printf 'RCCL_MSCCL_ENABLE=0\nNCCL_P2P_LEVEL=XGMI\nRCCL_SOCKET_IFNAME=eth0\n' >root/etc/rccl.conf
echo NCCL_ALGO=Tree >root/etc/nccl.conf
look HSA_NO_SCRATCH_RECLAIM=1 HSA_TOKEN=x RCCL_MSCCL_FORCE_ENABLE=1 NCCL_NET_GDR_LEVEL=NVL
has "the settings are RCCL's" '[.settings[].name | select(test("LD_|CONF") | not)] | join(" ")' \
    '"HSA_NO_SCRATCH_RECLAIM NCCL_NET_GDR_LEVEL NCCL_P2P_LEVEL RCCL_MSCCL_ENABLE RCCL_MSCCL_FORCE_ENABLE RCCL_SOCKET_IFNAME"'
finds "and are judged as RCCL reads them" 'env.(name|value|harmful|workload|conf)' \
    "warn env.name RCCL_SOCKET_IFNAME=eth0 is never read by RCCL; did you mean NCCL_SOCKET_IFNAME?
warn env.value NCCL_NET_GDR_LEVEL=NVL is no level that this RCCL knows, and is ignored
warn env.harmful RCCL_MSCCL_FORCE_ENABLE=1 is overruled by RCCL_MSCCL_ENABLE=0
info env.workload RCCL_MSCCL_ENABLE=0 suits jobs that MSCCL fails, and can slow small and medium collectives on MI300X"
rm root/etc/rccl.conf
look
finds "an nccl.conf is no use to RCCL" env.conf \
    "info env.conf-syntax /etc/nccl.conf has settings, but RCCL does not read it"

amd STANDIN_LOST=1 STANDIN_HIDDEN=2 STANDIN_XGMI_DOWN=0-1,1-2,1-3
look
has "one GPU is lost and one hidden" "$unseen" '"0000:23:00.0 lost, 0000:33:00.0 not_allocated"'
finds "the loss is not held against its neighbours' links" "$hardware" \
    "fail gpu.lost GPU 0000:23:00.0 lost by the driver
info gpu.not-allocated 1 of 4 GPUs not allocated, so not tested"
rm "$devices/0000:13:00.0/driver" "$kfd/topology/nodes/2/properties" root/dev/kfd
look
has "one that the driver passed over is lost, and without /dev/kfd none is of use" "$unseen" \
    '"0000:13:00.0 lost, 0000:23:00.0 lost, 0000:33:00.0 not_allocated, 0000:43:00.0 no_driver"'

amd STANDIN_MODEL=mi300a STANDIN_PARTITION=CPX
look
has "four MI300A in CPX mode are four GPUs, each with an id of its own" \
    '[(.gpus | map(.uuid) | unique | length), (.gpus | map([.partitions, .allocated]) | unique), .unseen_gpus]' \
    '[4,[[6,false]],[]]'
finds "which is noted" 'gpu.partition|pcie' "info gpu.partition GPU[0-3]: split into partitions by the mode CPX"

amd STANDIN_MODEL=mi210 STANDIN_GPUS=2
echo 0x10de >"$devices/0000:00:02.0/vendor"
look
has "cards without XGMI, beside an NVIDIA display adapter" \
    '[.gpus[0].compute_capability, .gpus[0].gpu_paths, .unseen_gpus]' '["gfx90a",["X","SYS"],[]]'
finds "miss no link" "$hardware" ""

amd STANDIN_GPUS=3 STANDIN_HIDDEN=1
echo 0x10de >"$devices/0000:33:00.0/vendor"
echo 0x030200 >"$devices/0000:33:00.0/class"
ln -sfn "$PWD/root/sys/bus/pci/drivers/nvidia" "$devices/0000:33:00.0/driver"
amds='[.unseen_gpus[] | select(.vendor == "amd").cause]'
look
has "of two vendors, the one with more compute cards is audited" "$amds" '["not_allocated"]'
rm root/dev/dri/renderD128
look
has "unless the job has only the other's" "$amds" '["unsupported","unsupported"]'

# A Radeon for the console, behind its own bridge.
machine
echo 0x1002 | tee "$devices/0000:12:02.0/vendor" >"$devices/0000:15:00.0/vendor"
echo 0x030000 >"$devices/0000:15:00.0/class"
look RCCL_MSCCL_ENABLE=1
has "on an NVIDIA node a Radeon is no GPU, and RCCL_ no setting" \
    '[((.gpus + .unseen_gpus) | map(.vendor) | unique), [.settings[].name | select(test("RCCL"))]]' \
    '[["nvidia"],[]]'
for gpu in 13 14 23 24; do
    echo 0x030000 >"$devices/0000:$gpu:00.0/class"
done
echo 0x038000 >"$devices/0000:15:00.0/class"
look
has "nor does a secondary Radeon outrank NVIDIA cards that could drive displays" \
    "[.nccl_stack.rccl, $amds]" '[false,["unsupported"]]'
finish
