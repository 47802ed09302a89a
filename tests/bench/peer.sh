#!/bin/sh
# Races gpuaudit against nccl-tests and nvidia-smi on a real GPU. One GPU is enough.
set -u
here=$(cd "$(dirname "$0")" && pwd)

usage() {
    cat >&2 <<USAGE
usage: peer.sh BUILDDIR NCCL_TESTS_DIR [OPTION...]
  --parts LIST   some of these, with commas (default: all)
      pairs        all 28 pairs of 8 namespace nodes at 2 Gbit/s, but n3 at 1 Gbit/s
      sweep        all-reduce from 1 B to 32 MiB on 2 namespace nodes at 1 Gbit/s
      collectives  the seven collectives at 32 MiB on those 2 nodes, with the same flags
      overhead     the time of an 8 B all-reduce on one rank
      inventory    this machine's inventory, against nvidia-smi
  --turns N      turns of each program (1); overhead takes 5 times as many, inventory 7 times, and
                 our side of pairs and sweep two more
  --out DIR      where the logs stay, in a folder for each part (a new temporary folder)
  --judge-only   run nothing, and judge what --out already holds
NCCL_TESTS_DIR holds all_reduce_perf and its siblings, built with MPI. A turn of everything takes
5 to 6 minutes. Each figure is a median over the turns, and is printed with its target as met or
missed; FAIL marks one that could not be had. Exits 1 unless all are met.
It needs nvidia-smi, cc, jq, Open MPI, ip and tc.
USAGE
    exit 64
}

refuse() {
    echo "peer.sh: $1" >&2
    exit 64
}

absolute() {
    (cd "$1" 2>/dev/null && pwd) || refuse "$1 is not a folder"
}

all_parts='pairs sweep collectives overhead inventory'
collectives='all_reduce sendrecv all_gather reduce_scatter broadcast reduce alltoall'
# Without these, mpirun lingers for seconds after a verdict other than pass.
mpirun='mpirun -q --mca odls_base_sigkill_timeout 0'

[ $# -ge 2 ] || usage
build=$1 nccl_tests=$2 parts=$all_parts turns=1 out='' judge_only=''
shift 2
while [ $# -gt 0 ]; do
    case $1/${2:+value} in
    --judge-only/*) judge_only=yes ;;
    --parts/value) parts=$(echo "$2" | tr , ' ') && shift ;;
    --turns/value) turns=$2 && shift ;;
    --out/value) out=$2 && shift ;;
    *) usage ;;
    esac
    shift
done
case $turns in 0* | *[!0-9]* | ????*) usage ;; esac
programs=''
for part in $parts; do
    case $part in
    pairs) programs="$programs sendrecv" ;;
    sweep | overhead) programs="$programs all_reduce" ;;
    collectives) programs="$programs $collectives" ;;
    inventory) ;;
    *) usage ;;
    esac
done

# step NAME SECONDS PLACE COMMAND...: leaves NAME.log, .err, .status and, from peer_meter, .time.
# Each step has a bed of its own, so that none meets what another left running.
step() (
    name=$1 limit_s=$2 place=$3 nodes='' shape=:
    shift 3
    # shellcheck disable=SC2016 # The bed's shell expands it.
    case $place in
    reference) nodes=8 shape='for i in 1 2 4 5 6 7 8; do fault slow $i 2gbit; done; fault slow 3 1gbit' ;;
    accuracy) nodes=2 shape='fault slow 1 1gbit; fault slow 2 1gbit' ;;
    alone) nodes=1 ;;
    esac
    set -- "$name.time" "$@"
    [ "$place" != watched ] || set -- --memory "$@"
    set -- "$out/peer_meter" "$@"
    if [ -n "$nodes" ]; then
        set -- cluster.sh "$nodes" sh -ec "$shape"'; exec "$@"' sh "$@"
        # The beds use one GPU, and must not go round their shaped links by RDMA.
        [ -z "$(ls /sys/class/infiniband 2>/dev/null)" ] || set -- NCCL_NET=Socket "$@"
        set -- env CUDA_VISIBLE_DEVICES="$gpu" "$@"
    fi
    timeout -s KILL "$limit_s" "$@" </dev/null >"$name.log" 2>"$name.err"
    echo $? >"$name.status"
) 2>/dev/null

# race TURNS OURS THEIRS: calls both functions with each turn's number. They swap the lead from one
# race or turn to the next.
race() {
    for turn in $(seq "$1"); do
        lead=$((1 - ${lead:-0}))
        [ "$lead" = 1 ] || "$3" "$turn"
        "$2" "$turn"
        [ "$lead" = 0 ] || "$3" "$turn"
    done
}

# shellcheck disable=SC2086,SC2317 # Lists of words; race calls these.
{
    our_pairs() {
        step "ours-$1" 90 reference $mpirun gpuaudit --stages inventory,pairs --all-pairs -o "audit-$1"
        jq -c --arg written "$(date -r "audit-$1/report.json" +%s.%N 2>/dev/null)" \
            '{finished, seconds, stages, measurements, findings, written: ($written | tonumber)}' \
            "audit-$1/report.json" >"ours-$1.json" 2>/dev/null
    }

    their_pairs() {
        step "theirs-$1" 150 reference "$here/peer_pairs.sh" "theirs-$1" $mpirun
    }

    our_sweep() {
        step "ours-$1" 90 accuracy $mpirun gpuaudit bench all_reduce -b 1 -e 32M -f 2 --adaptive
    }

    their_sweep() {
        step "theirs-$1" 150 accuracy $mpirun all_reduce_perf -b 1 -e 32M -f 2 -w 5 -n 50
    }

    our_collective() {
        step "ours-$collective-$1" 40 accuracy \
            $mpirun gpuaudit bench "$collective" -b 32M -e 32M -w 1 -n 10
    }

    their_collective() {
        step "theirs-$collective-$1" 40 accuracy $mpirun "${collective}_perf" -b 32M -e 32M -w 1 -n 10
    }

    our_overhead() {
        step "ours-$1" 20 alone gpuaudit bench all_reduce -b 8 -e 8 -w 100 -n 10000
    }

    # In a bed, since Open MPI starts not even one rank on a machine without ssh.
    their_overhead() {
        step "theirs-$1" 20 alone $mpirun -np 1 all_reduce_perf -b 8 -e 8 -w 100 -n 10000
    }

    our_inventory() {
        step "ours-$1" 20 host gpuaudit --level inventory -o "audit-$1"
    }

    their_inventory() {
        step "query-$1" 20 host nvidia-smi -q -x
        step "topo-$1" 20 host nvidia-smi topo -m
    }
}

run() {
    case $1 in
    pairs | sweep)
        race "$turns" "our_$1" "their_$1"
        # Our runs are so short that one retest, or one slow TCP connection, sways them.
        "our_$1" $((turns + 1))
        "our_$1" $((turns + 2))
        ;;
    collectives)
        for collective in $collectives; do
            race "$turns" our_collective their_collective
        done
        ;;
    overhead) race $((5 * turns)) our_overhead their_overhead ;;
    inventory)
        race $((7 * turns)) our_inventory their_inventory
        for turn in 1 2 3; do
            step "memory-$turn" 20 watched gpuaudit --level inventory -o "memory-$turn"
        done
        ;;
    esac
}

# Also brings the programs and their libraries into the page cache, which whoever ran first would
# otherwise pay for.
survey() {
    step smi 30 host nvidia-smi -i "$gpu" --query-gpu=name,driver_version --format=csv,noheader
    step inventory 30 host gpuaudit --level inventory -o audit
    jq -c '.nodes[0] | {nccl_version, nccl_path, cpu_count}' audit/report.json >node.json 2>/dev/null
    [ -n "$programs" ] || return 0
    step ours 60 alone gpuaudit bench all_reduce -b 8 -e 8
    # shellcheck disable=SC2086 # Lists of words.
    {
        set -- $programs
        step theirs 60 alone $mpirun -np 1 "$1_perf" -b 8 -e 8
    }
    for program in $programs; do
        cksum "$nccl_tests/${program}_perf"
    done >programs.txt
}

enter() {
    rm -rf "${out:?}/$1" && mkdir "$out/$1" && cd "$out/$1" || return
}

# Gives peer.jq each line of the part's files, after the file's name and a tab.
judge() {
    cd "$out/$1" || return
    for file in *.log *.err *.status *.time *.json; do
        [ ! -f "$file" ] || awk '{ print FILENAME "\t" $0 }' "$file"
    done | jq -Rnr -L "$here/../gpu" --arg part "$1" --arg collectives "$collectives" -f "$here/peer.jq"
}

report() {
    { (judge "$1") 2>&1 || echo "FAIL   $1: its results could not be judged; see $out/$1"; } |
        tee -a "$out/summary.txt"
}

command -v jq >/dev/null || refuse "jq is not installed"
if [ -n "$judge_only" ]; then
    [ -n "$out" ] || refuse "--judge-only needs --out"
    out=$(absolute "$out") || exit
else
    build=$(absolute "$build") && nccl_tests=$(absolute "$nccl_tests") || exit
    [ -x "$build/gpuaudit" ] || refuse "$build has no gpuaudit"
    for program in $programs; do
        [ -x "$nccl_tests/${program}_perf" ] || refuse "$nccl_tests has no ${program}_perf"
    done
    PATH=$build:$nccl_tests:$here/../bed:$PATH
    gpu=$(timeout -k 5 30 nvidia-smi --query-gpu=uuid --format=csv,noheader) ||
        refuse "nvidia-smi finds no GPU"
    gpu=$(echo "${CUDA_VISIBLE_DEVICES:-$gpu}" | head -n 1 | cut -d, -f1)
    [ -n "$out" ] || out=$(mktemp -d) || exit 64
    mkdir -p "$out" && out=$(absolute "$out") || exit 64
    timeout -k 5 60 cc -O2 -o "$out/peer_meter" "$here/peer_meter.c" || refuse "cc failed"
    # NCCL's log would land in the middle of the peer's rows, and slow it.
    unset NCCL_DEBUG
    (enter machine && survey)
fi

: >"$out/summary.txt"
report machine
for part in $parts; do
    [ -n "$judge_only" ] || (enter "$part" && run "$part")
    report "$part"
done
met=$(grep -c '^met' "$out/summary.txt")
missed=$(grep -c '^missed' "$out/summary.txt")
failed=$(grep -c '^FAIL' "$out/summary.txt")
echo "$met met, $missed missed, $failed failed; the logs are in $out"
[ "$missed" = 0 ] && [ "$failed" = 0 ] && [ "$met" -gt 0 ]
