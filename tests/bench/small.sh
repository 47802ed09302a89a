#!/bin/sh
# small.sh BUILDDIR: how often the pairs stage cries wolf on a simulated cluster of a few nodes,
# and how often it names a slow node, or the node of one slow port.
set -eu
gpuaudit=${1:?usage: small.sh BUILDDIR}/gpuaudit
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# tally RUNS FEWEST_NODES PATTERN OPTION...: the runs whose summary matches, of four sizes in turn.
tally() {
    runs=$1 fewest=$2 pattern=$3 count=0
    shift 3
    for seed in $(seq "$runs"); do
        status=0
        "$gpuaudit" simulate -q --stages pairs --nodes $((fewest + seed % 4)) --seed "$seed" \
            -o "$scratch/run" "$@" >"$scratch/summary" || status=$?
        [ $status -le 2 ] || exit $status
        ! grep -qE "^(FAIL|WARN) +$pattern" "$scratch/summary" || count=$((count + 1))
    done
    printf '%12s' "$count/$runs"
}

printf 'noise%12s%12s%12s%12s\n' 'false alarm' 'port at 85%' 'at 70%' 'at 50%'
for noise in 2 5 8; do
    printf '%4s%%' $noise
    tally 400 3 '' --noise $noise
    for speed in 0.85 0.7 0.5; do
        tally 40 4 'net\.(slow-node|one-way) +n3' --noise $noise --fault slow-rail:n3:mlx5_2:$speed
    done
    echo
done

printf '\n%-24s%12s%12s%12s\n' 'leaves of 4' 'false alarm' 'node at 75%' 'at 50%'
for spine in oversubscription=1.3 oversubscription=3 spine-speed=0.8; do
    printf '%-24s' "--$spine"
    tally 100 9 '' --hardware pcie --leaf-nodes 4 "--$spine"
    for speed in 0.75 0.5; do
        tally 40 9 'net\.slow-node +n3' --hardware pcie --leaf-nodes 4 "--$spine" \
            --fault slow-node:n3:$speed
    done
    echo
done
