#!/bin/sh
# The rccl engine under mpirun on namespace nodes, alone and beside the nccl engine. Times are
# modelled, and no fault takes a timeout to show.
# shellcheck disable=SC2016 # jq and the cluster's shell expand these.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/rccl/lib.sh"
many_ranks
use_rocm_standins
export STANDIN_GPUS=1

swept='[.measurements[] | select(.stage == "cluster" and (.retest | not))
    | "\(.engine) \(.nodes | join(","))"] | unique'

STANDIN_GPUS=2 audit sound 3 "$(amd_nodes n1 n2 n3)" --max-bytes 4K
check "a sound AMD cluster has no failure" fails sound ''
check "every stage is done" says sound '[.stages[].status] | unique' '["done"]'
check "by RCCL, whose log tells the way" says sound \
    '[.measurements[] | select(.stage == "pairs") | .engine, .transports[]] | unique' \
    '["NET/Socket","rccl"]'
check "and the last over all the GPUs" says sound \
    '[.measurements[] | select(.stage == "cluster").ranks] | unique' '[6]'

STANDIN_PACE_GBS=0.01 audit slow 5 \
    "$(amd_nodes n1 n2 n3 n4 n5)$(on_node n4 'export STANDIN_PACE_GBS=0.005')" \
    --engine rccl --stages pairs,cluster --min-bytes 64K --max-bytes 64K --seed 1
check "a slow node is named, by its interface" fails slow net.slow-node:n4/eth0
check "and the others reach the cluster stage" says slow "$swept" '["rccl n1,n2,n3,n5"]'

# The nearest partners for n4's retests are the other vendor's.
audit mixed 7 "$(amd_nodes n1 n2 n4 n7)$(nvidia_nodes n3 n5 n6)
    $(on_node n4 'export STANDIN_FAULT=corrupt')" \
    --stages pairs,cluster --max-bytes 4K --level quick --seed 1
check "among both vendors, a corrupting node alone is named" fails mixed data.corrupt:n4/GPU0
check "they are two classes" says mixed '[.classes[].nodes | join(",")]' '["n1,n2,n4,n7","n3,n5,n6"]'
check "no job has both" says mixed \
    '(.nodes | map({(.name): .gpus[0].vendor}) | add) as $vendors
    | [(.measurements + .incidents)[] | [.engine] + (.nodes | map($vendors[.]) | unique)] | unique' \
    '[["nccl","nvidia"],["rccl","amd"]]'
check "each has its sweeps" says mixed "$swept" '["nccl n3,n5,n6","rccl n1,n2,n7"]'
check "and the traffic between them is said to be untested" tells mixed/runbook.txt \
    "between the NVIDIA and the AMD nodes"

timeout -s KILL 300 cluster.sh 3 sh -c "$(amd_nodes n1 n3)$(nvidia_nodes n2)"'
    keep() {
        name=$1
        shift
        mpirun -q --mca odls_base_sigkill_timeout 0 "$@" >"$name.out" 2>&1
        echo $? >"$name.status"
    }
    keep lone gpuaudit -o lone --stages pairs --max-bytes 4K
    keep two -H n1,n2 gpuaudit -o two --stages pairs --max-bytes 4K "$0"
    keep soak gpuaudit soak -o soak --duration 0.2 --step-bytes 4K --jobs 1
    keep bench gpuaudit bench all_reduce -b 4K -e 4K' "$any_speed"
check "a vendor's only node makes the audit incomplete" ends lone 3 "no other node with NVIDIA GPUs"
check "one node of each meet by tcp" says two '[.measurements[].engine] | unique' '["tcp"]'
check "a soak takes the vendor with more nodes" says soak \
    '[.soak.collective, .soak.jobs[0].nodes, .soak.jobs[0].checked > 0]' '["all_reduce",["n1","n3"],true]'
check "and is incomplete for the other" says soak '[.gaps[] | select(.incomplete).nodes]' '[["n2"]]'
check "bench refuses both at once" ends bench 3 "does not run on the NVIDIA GPUs of n2"
finish
