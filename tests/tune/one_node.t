#!/bin/sh
# tune through real workers, on a stand-in node of two GPUs without NVLink.
# shellcheck disable=SC2016,SC2317 # The inner shells expand these; check calls the functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/tune/lib.sh"
export STANDIN_GPUS=2 STANDIN_NVLINK=none GPUAUDIT_SYSROOT="$PWD/root"
"$SRCDIR/tests/probe/sysroot.sh" root || exit
printf '\357\273\277name = mine\r\nAllReduce\t64K\t10\r\n' >one
printf 'graphs = yes\nall_reduce 4K 8\nall_reduce 256K 1\n' >two

# tune NAME WORKLOAD FAMILIES [OPTION...]
tune() {
    name=$1 workload=$2 families=$3
    shift 3
    keep "$name" gpuaudit tune -o "$name" --workload "$workload" --try "$families" --max-bytes 256K \
        --step-timeout "$patience" "$@"
}

survived() {
    avoids faults "NCCL_BUFFSIZE=8388608 crashed, NCCL_BUFFSIZE=16777216 hung, NCCL_BUFFSIZE=1048576 corrupted" &&
        sets faults/nccl.conf "NCCL_NTHREADS=512" &&
        says faults '[.finished, .status != "fail", .tuning.workload.name]' '[true,true,"mine"]'
}

# The hang has to be waited out. A stalled machine can miss a short deadline, and then gets a long one.
export STANDIN_RULES='NCCL_BUFFSIZE=8388608 crash; NCCL_BUFFSIZE=16777216 hang;
    NCCL_BUFFSIZE=1048576 speed=9 corrupt; NCCL_NTHREADS=512 speed=2'
for patience in 4 "$patience"; do
    tune faults ./one buffers,threads
    ! survived >/dev/null || break
done &

# Leaks are left to that one.
export ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"

refuses() {
    text=$1
    shift
    keep refused gpuaudit tune "$@"
    exits refused 64 && holds refused.out "$text"
}
echo 'all_reduce 1M' >bad
check "a workload is needed" refuses "needs --workload"
check "an unknown one is named" refuses "'trainig' is no file" --workload trainig
check "and so is a bad line" refuses "bad: line 1:" --workload bad
check "a command needs --verify" refuses "goes after --verify" --workload training -- true
check "--verify needs a command" refuses "needs a job" --workload training --verify
check "a timeout must leave the budget" refuses "raise --timeout" --workload training --budget 1h --timeout 1m
keep alone env STANDIN_GPUS=1 gpuaudit tune --workload finetune -o alone
check "one GPU is not enough" exits alone 3
check "and it says so" holds alone.out "tuning needs two GPUs"

export STANDIN_RULES='LL latency=0.4 speed=0.5; TREE crash'
if [ -z "${GPUAUDIT_TEST_BRIEF:-}" ]; then
    tune inference inference algorithms
    tune training training algorithms
    check "inference gets LL" sets inference/nccl.conf "NCCL_PROTO=allreduce:LL"
    check "with its gain" holds inference/env.sh "Measured gain:"
    check "training keeps the defaults" sets training/nccl.conf ""
    check "and says so" holds training.out "keep the defaults"
    check "Tree is not to be used for either" avoids training "NCCL_ALGO=allreduce:Tree crashed"
    check "which the summary tells" holds inference.out "NCCL_ALGO=allreduce:Tree crashed: do not use here"
fi

# choices COMMAND...: NCCL's protocol from 4 KiB to 256 KiB, in a bench that follows the command.
choices() {
    "$@" gpuaudit bench all_reduce -g 2 -b 4K -e 256K -f 64 -n 1 >bench.out 2>&1
    sed -n 's|.*: Ring, \([A-Za-z]*\) .*|Ring/\1|p' bench.out | paste -sd' '
}
tune table ./two algorithms
check "sizes on both sides of the threshold get a table" \
    holds table/tuner.table "allreduce 1 2 2048 8192 ring ll *"
check "sends and receives do not inherit another call's choice" says table \
    '[.tuning.searches[0].sizes[] | select(.before_choice == "") | .collective] | unique' '["alltoall","sendrecv"]'
check "nccl.conf puts it in force" same "$(choices env NCCL_CONF_FILE=table/nccl.conf)" "Ring/LL Ring/Simple"
check "and so does env.sh" same "$(choices sh -c '. table/env.sh && "$@"' sh)" "Ring/LL Ring/Simple"
check "which tells of a node without the plugin" same \
    "$(sed 's/tuner-gpuaudit.so/gone.so/' table/env.sh | sh 2>&1 | grep -c 'lacks /.*gone.so')" 1
keep audit sh -c '. table/env.sh && gpuaudit --level inventory -o audit'
check "an audit records the table, and so passes it on to a retest" says audit \
    '[any(.nodes[0].settings[]; .value | endswith(";end")), any(.findings[]; .check | startswith("env.name"))]' '[true,false]'

# The file has each GPU under a CPU of its own, on a slow link.
for i in 3 4; do
    printf '<cpu numaid="%s"><pci busid="0000:1%s:00.0" class="0x030200" link_speed="8.0 GT/s PCIe"
        link_width="16"/></cpu>\n' $((i - 3)) $i
done | sed '1i <system version="1">' | sed '$a </system>' >stale.xml
export NCCL_PROTO=LL NCCL_TOPO_FILE="$PWD/stale.xml"
export STANDIN_RULES="LL speed=0.25; NCCL_TOPO_FILE=$NCCL_TOPO_FILE latency=2"
tune site ./one drop --verify-pairs 2 --verify -- sh -c 'echo "${NCCL_PROTO-unset}" >>"$0"' "$PWD/seen"
check "--verify runs the job both ways" same "$(sort seen | paste -sd' ')" "LL LL unset unset"
check "and reports it" says site '.tuning.verification | [.outcome != "none", (.runs | length)]' '[true,4]'
check "on the screen too" holds site.out "Verified: "
check "NCCL_PROTO=LL is dropped" sets site/env.sh "unset NCCL_TOPO_FILE unset NCCL_PROTO"
check "nccl.conf cannot do that alone, and says so" holds site/nccl.conf "UNSET NCCL_PROTO IN THE"
check "the gain is the modelled one" says site '.tuning.searches[0] | [.before_us, .after_us] | map(. / 1000 | round)' '[662,266]'
mkdir noisy
jq '.tuning.searches[0] |= ((.trials[] | select(.changes == ["NCCL_PROTO"])).noise_percent = 51.2
    | (.settings[] | select(.name == "NCCL_PROTO")).gain_percent = 60.3)' site/report.json >noisy/report.json
gpuaudit report noisy -o noisy.again >/dev/null
check "a setting's gain comes with its own trial's noise" grep -E 'drop NCCL_PROTO +60.3% +51.2%' noisy.again/tuning.txt
check "and is called rough only where that is large" same \
    "$(tr -d '#\n' <noisy.again/env.sh | grep -o 'gain: [^:;]*rough')" \
    "gain: 60.3%, with noise of 51.2%, so the figure is rough"
check "rollback.sh brings it back" same "$(sh -c '. site/env.sh; . site/rollback.sh; echo $NCCL_PROTO')" LL
unset NCCL_PROTO
tune tree ./one topology
check "a wrong view of the tree is told" holds tree/tuning.txt "0000:13:00.0 and 0000:14:00.0 are joined under a PCIe switch"
check "and the real one is tried, and kept" sets tree/nccl.conf "NCCL_TOPO_FILE=$(pwd -P)/tree/nccl-topo.xml"
(export NCCL_TOPO_FILE=tree/nccl-topo.xml && tune again ./one topology)
check "which leaves no difference" says again '.tuning | [.topology_node != "", .topology_differences]' '[true,[]]'

remakes() {
    gpuaudit report "$1" -o "$1.again" >/dev/null
    diff -r "$1" "$1.again"
}
check "report makes the table's files again" remakes table
check "and the topology's" remakes tree
export NCCL_CONF_FILE=table/nccl.conf
check "a file that is in force is not replaced" refuses "give another -o" --workload ./one -o table
unset NCCL_CONF_FILE
keep table env STANDIN_GPUS=1 gpuaudit tune --workload ./one -o table
check "a later run leaves no stale table" test ! -e table/tuner.table

wait
check "a crash, a hang and wrong data are each recorded, blame no node, and the search goes on" survived
finish
