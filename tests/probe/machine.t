#!/bin/sh
# The parts of the inventory that need no GPU driver.
# shellcheck source=tests/probe/common.sh
. "$SRCDIR/tests/probe/common.sh"

machine STANDIN_GPUS=0 STANDIN_NVLINK=none
probe STANDIN_NVML_FAIL=nvmlInit_v2:9 STANDIN_GPUS=0
has "no GPU, driver or RDMA leaves nothing unread" '[.gpus, .unseen_gpus, .ports, .unread]' \
    '[[],[],[],[]]'
has "a BMC's display adapter is no GPU" .pci_devices '[]'
has "the host" '[.os, .kernel, .architecture, .cpu_model, .cpu_count, .memory_bytes / 1073741824]' \
    "[\"Stand-in Linux 1\",\"6.8.0-standin\",\"$(uname -m)\",\"Stand-in CPU\",8,512]"
has "a /dev/shm with no limit" '[.shm_bytes, .platform.shm_free_bytes]' '[null,null]'
rm root/dev/shm
probe STANDIN_GPUS=0
has "none at all" '[.shm_bytes, .platform.shm_free_bytes]' '[0,0]'
mkdir root/dev/shm
# shellcheck disable=SC2016 # the inner shell expands it.
unshare -Urm sh -ec '
    mount -t tmpfs -o size=4m none root/dev/shm
    head -c 1048576 /dev/zero >root/dev/shm/left
    "$0"' "$inventory" >node.json
has "one partly used" '[.shm_bytes, .platform.shm_free_bytes]' '[4194304,3145728]'
prlimit --memlock=32768: "$inventory" >node.json
has "the soft limit on locked memory" '[.memlock_unlimited, .memlock_bytes]' '[false,32768]'

printf 'processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n' >root/proc/cpuinfo
echo 0-2,5,7 >root/sys/devices/system/cpu/online
rm root/proc/meminfo
probe STANDIN_GPUS=0
has "an Arm CPU, some offline" '[.cpu_model, .cpu_count]' '["implementer 0x41 part 0xd4f",5]'
has "a missing /proc file is unread" '[.memory_bytes, .unread[].part]' '[null,"host"]'

machine
# shellcheck disable=SC2016 # the inner shell expands it.
unshare -Urnm sh -ec '
    mount -t sysfs none /sys
    ip link add br0 type bridge
    ip link add eth10 mtu 1400 type veth peer name eth9
    ip link add lone up type veth peer name lone-peer
    ip address add 10.1.2.3/20 dev eth10
    ip address add 10.9.0.1/32 dev eth10 label eth10:1
    ip link set eth9 up
    ip link set eth10 up
    for _ in $(seq 100); do ip link show eth10 | grep -q "state UP" || sleep 0.1; done
    "$0"' "$inventory" >node.json
has "interfaces are the namespace's own" \
    '.interfaces[] | select(.name == "eth10") | [.kind, .up, .mtu_bytes, .speed_mbits, .addresses]' \
    '["other",true,1400,10000,["10.1.2.3/20","10.9.0.1/32"]]'
has "their order, kinds and carriers" \
    '[.interfaces[] | select(.name | test("^(br0|eth.*|lo|lone)$")) | "\(.name) \(.kind) \(.up)"]' \
    '["br0 bridge false","eth9 other true","eth10 other true","lo loopback false","lone other false"]'

mkdir -p root/sys/fs/cgroup/job root/proc/self
echo "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0" >root/proc/mounts
echo cpuset >root/sys/fs/cgroup/cgroup.controllers
echo 0::/job >root/proc/self/cgroup
echo 1 >root/sys/fs/cgroup/job/cpuset.cpus.effective
echo 0 >root/sys/fs/cgroup/job/cpuset.mems.effective
probe
has "NUMA domains, whatever the cpuset" '[.numa_domains[] | [.index, .package, .cpus]]' \
    '[[0,0,"0-3"],[1,1,"4-7"]]'
has "the tree above a GPU, parents first" '[.pci_devices[:5][] | "\(.parent)>\(.pci) \(.kind)"]' \
    "$(printf '[">0000:10 host_bridge","0000:10>0000:10:01.0 bridge",%s,%s,%s]' \
        '"0000:10:01.0>0000:11:00.0 bridge"' '"0000:11:00.0>0000:12:00.0 bridge"' \
        '"0000:12:00.0>0000:13:00.0 gpu"')"
has "the devices and their domains" \
    '[.pci_devices[] | select(.kind | test("bridge") | not) | "\(.kind)\(.numa_node)"] | join(" ")' \
    '"gpu0 gpu0 nic0 nvswitch0 gpu1 gpu1 nic1"'
tree=$(jq -c '[.numa_domains, .pci_devices]' node.json)
probe HWLOC_XMLFILE="$SRCDIR/tests/probe/guest.xml"
has "the machine is read, and not the tree that a site has saved" '[.numa_domains, .pci_devices]' "$tree"

echo 0x1002 | tee "$devices/0000:00:02.0/vendor" >"$devices/0000:15:00.0/vendor"
echo 0x120000 >"$devices/0000:15:00.0/class"
probe
has "an AMD accelerator is unsupported, and an ATI console is no GPU" \
    '[.unseen_gpus[] | select(.vendor == "amd") | [.pci, .cause]]' '[["0000:15:00.0","unsupported"]]'

# An adapter that only sysfs knows.
machine
hca=root/sys/class/infiniband/standin0
port=$hca/ports/1
mkdir -p $port/gids $port/gid_attrs/types "$devices/0000:25:00.0/net/ib7"
ln -s "$PWD/$devices/0000:25:00.0" $hca/device
ln -s ../0000:25:00.1 $hca/device/physfn
echo 0 >$hca/device/net/ib7/dev_port
echo MT_0000000838 >$hca/board_id
echo 28.39.1002 >$hca/fw_ver
echo "2: INIT" >$port/state
echo "5: LinkUp" >$port/phys_state
echo InfiniBand >$port/link_layer
echo "400 Gb/sec (4X NDR)" >$port/rate
echo fe80:0000:0000:0000:0102:0304:0506:0708 >$port/gids/0
echo fe80:0000:0000:0000:0000:0000:0000:0000 >$port/gids/1
echo "IB/RoCE v1" >$port/gid_attrs/types/0
probe
has "a device that libibverbs cannot list is unread" '[.unread[].part]' '["rdma"]'
has "its link is still told" \
    '.ports[] | [.state, .physical_state, .link_layer, .rate_gbits, .firmware, .board_id]' \
    '["init","LinkUp","InfiniBand",400,"28.39.1002","MT_0000000838"]'
has "and its place" '.ports[] | [.interface, .pci, .numa_node, .virtual_function]' \
    '["ib7","0000:25:00.0",1,true]'
has "and the GIDs in use" '[.ports[].gids[] | [.index, .type]]' '[[0,"IB"]]'
if built_with NVIDIA; then
    has "and its paths" '[.gpus[].port_paths[]]' '["SYS","SYS","PIX","PIX"]'
fi

machine
settings='[.settings[] | select(.name | startswith("NCCL_")) | "\(.name)=\(.value) \(.source | split("/")[-1])"] | join(", ")'
values='[.settings[] | select(.name | startswith("NCCL_")) | .value]'
printf 'NCCL_C=etc\nNCCL_B=etc\nNCCL_A=etc\nNCCL_C=again\nOTHER=1\n' >root/etc/nccl.conf
printf 'NCCL_A=home\nNCCL_B=home\n' >.nccl.conf
printf 'NCCL_B=named\r\n' >named.conf
probe NCCL_A= TORCH_NCCL_X=1 STANDIN_NCCL_VERSION=2.30.7
has "the environment, then home, then /etc" "$settings" \
    '"NCCL_A= environment, NCCL_B=home .nccl.conf, NCCL_C=etc nccl.conf"'
probe NCCL_CONF_FILE=named.conf STANDIN_NCCL_VERSION=2.30.7
has "a named file replaces the one at home" "$values" '["etc","named","etc","named.conf"]'
if built_with NVIDIA; then
    probe NCCL_CONF_FILE=named.conf STANDIN_NCCL_VERSION=2.28.3
    has "NCCL 2.28 keeps a carriage return" "$values | .[1]" '"named\r"'
    probe NCCL_CONF_FILE=named.conf STANDIN_NCCL_VERSION=2.22.3
    has "NCCL 2.22 heeds neither that name nor HOME" "$values | .[1]" '"etc"'
fi
probe LD_LIBRARY_PATH=/opt/lib
has "the library path is recorded" '.settings[0] | [.name, .value]' '["LD_LIBRARY_PATH","/opt/lib"]'
probe NCCL_CONF_FILE=/dev/zero
has "an endless file is unread" '[.unread[].part]' '["settings"]'
echo NCCL_NET_Password=hunter2 >root/etc/nccl.conf
probe NCCL_X_API_KEY=hunter2 NCCL_AUTHTOKEN=hunter2 NCCL_IB_PKEY=7 NCCL_CONF_FILE=absent
check "secrets are withheld" lacks node.json hunter2
has "a partition key is no secret" "$values" \
    '["(withheld)","absent","7","(withheld)","(withheld)"]'
finish
