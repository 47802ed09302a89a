#!/bin/sh
# Healthy nodes are never blamed, under real mpirun on cluster.sh.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/audit/lib.sh"
many_ranks
export LD_LIBRARY_PATH="$BUILDDIR/tests/standin"

audits=20
[ -z "${GPUAUDIT_TEST_BRIEF:-}" ] || audits=3

# repeat ENGINE GPUS: starts that many audits, each with pairings of its own.
repeat() {
    export STANDIN_GPUS="$2"
    for seed in $(seq $audits); do
        start_audit "$1-$seed" 4 "$(shape 20mbit 1 2 3 4)" --engine "$1" --stages pairs,cluster \
            "$fifth_speed" --min-bytes 256K --max-bytes 256K --seed "$seed"
    done
}

all_pass() {
    for seed in $(seq $audits); do
        exits "$1-$seed" 0 && blames "$1-$seed" "" || return
    done
}

repeat tcp 0
! built_with NVIDIA || repeat nccl 1
wait
check "$audits healthy audits by tcp blame nobody" all_pass tcp
! built_with NVIDIA || check "nor do $audits by NCCL" all_pass nccl

export STANDIN_GPUS=0
# Rank 0's messages to all the others would take a noticeable share of so slow a link.
# shellcheck disable=SC2046 # One word for each node.
audit many 32 "$(shape 20mbit 1)$(shape 10mbit $(seq 2 32))" --engine tcp "$fifth_speed" \
    --min-bytes 256K --max-bytes 256K
check "32 nodes pass" exits many 0
# shellcheck disable=SC2016 # jq expands it.
check "each in pairs, and all together" says many \
    '[("pairs", "cluster") as $stage | [.measurements[] | select(.stage == $stage) | .nodes[]]
        | unique | length]' '[32,32]'
check "and no process is left" same "$(cat many.left)" ""
finish
