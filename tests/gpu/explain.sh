#!/bin/sh
# Checks on a real GPU that explain reads what nccl-tests, NCCL and nvidia-smi print there.
# shellcheck disable=SC2016 # The bed's shell and jq expand these.
set -u
here=$(cd "$(dirname "$0")" && pwd)

if [ $# != 3 ] || [ ! -x "$1/gpuaudit" ] || [ ! -x "$3/all_reduce_perf" ] ||
    ! mkdir -p "$2/explain"; then
    cat >&2 <<USAGE
usage: explain.sh BUILDDIR OUTDIR NCCL_TESTS_DIR
Makes these on three namespace nodes that share one GPU, and gives each to gpuaudit explain:
  table   the output of all_reduce_perf, which must have been built with MPI
  debug   the same with NCCL_DEBUG=INFO, so that log lines fall among the rows
  middle  NCCL's logs of a PyTorch job whose rank 1 skips an all-reduce, and goes on
  last    the same where it skips the last one
  node    nvidia-smi topo -m, and NCCL's dump of the topology
Prints a line for each criterion, and exits 1 if any failed. The files stay in OUTDIR/explain.
It needs nvidia-smi, Open MPI, PyTorch, jq and ip, and takes up to 2 minutes.
USAGE
    exit 64
fi
PATH=$(cd "$1" && pwd):$(cd "$3" && pwd):$here:$here/../bed:$PATH
cd "$2/explain" || exit
rm -rf middle last
mkdir middle last
# The bed must not go round its links by RDMA.
[ -z "$(ls /sys/class/infiniband 2>/dev/null)" ] || export NCCL_NET=Socket
# PyTorch's watchdog would wait a minute before it aborts a rank, whose core would be huge.
export TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC=250
# shellcheck disable=SC3045 # Every sh on Linux has it.
ulimit -c 0

timeout -s KILL 200 cluster.sh 3 sh -c '
    sweep="all_reduce_perf -b 64K -e 4M -f 4 -w 1 -n 2"
    step table 40 mpirun $sweep
    step debug 40 mpirun -x NCCL_DEBUG=INFO -x NCCL_TOPO_DUMP_FILE="$PWD/node.xml" $sweep
    for skip in middle:2 last:4; do
        step "${skip%:*}" 45 mpirun -x NCCL_DEBUG=INFO -x NCCL_DEBUG_SUBSYS=INIT,ENV,NET,COLL \
            -x NCCL_DEBUG_FILE="$PWD/${skip%:*}/%h.%p" python3 "$0" "${skip#*:}"
    done' "$here/skip.py" >bed.log 2>&1
timeout -k 5 30 nvidia-smi topo -m >node.txt

gpuaudit explain --json table.log >table.json
gpuaudit explain --json debug.log >debug.json
gpuaudit explain --json middle middle.log >middle.json
gpuaudit explain --json last last.log >last.json
gpuaudit explain --json --hosts n1 node.txt node.xml >node.json
# What is expected of both tables is read by other means from the one without log lines.
rows=$(awk '$3 == "float" { print "[" $1 "," $8 "]" }' table.log | jq -sc .)

# verdict NAME TEXT JQ_FILTER
verdict() {
    if [ -s "$1.json" ] && jq -e --argjson rows "$rows" "$3" "$1.json" >/dev/null; then
        echo "pass $1: $2"
    else
        echo "FAIL $1: $2"
    fi
}

{
    verdict table "every row has its size and speed" \
        '($rows | length) == 4 and [.measurements[] | [.bytes, .busbw_gbs]] == $rows'
    verdict table "it is one job on three nodes" \
        '[.jobs[] | [.outcome, [.hosts[].name]]] == [["finished", ["n1", "n2", "n3"]]]'
    verdict debug "no row is lost among the log lines" '[.measurements[].bytes] == [$rows[][0]]'
    verdict debug "the log gives the version, the rings and the transport" 'any(.jobs[];
        .nccl_versions != [] and .rings != [] and (.transports | tostring | contains("Socket")))'
    for name in middle last; do
        verdict $name "n2 is named, and no other" '[.findings[]
            | select(.check == "node.rank-behind" and .severity != "info") | .nodes] == [["n2"]]'
        verdict $name "NCCL's logs and the watchdog's lines are one job" \
            '[.jobs[] | [[.hosts[].name], .watches != []]] == [[["n1", "n2", "n3"], true]]'
        # The bed has only sockets, which is so on every node.
        verdict $name "nothing else is blamed for the hang" '[.findings[]
            | select(.severity != "info" and .check != "net.socket-fallback") | .nodes]
            | unique == [["n2"]]'
    done
    verdict node "both files are read, and nothing fails" '(.nodes[0].gpus | length) > 0
        and all(.inputs[]; .formats != []) and all(.findings[]; .severity != "fail")'
} >summary.txt 2>&1
cat summary.txt
failed=$(grep -c '^FAIL' summary.txt)
echo "$(grep -c '^pass' summary.txt) passed, $failed failed"
[ "$failed" = 0 ]
