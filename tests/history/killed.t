#!/bin/sh
# Kills a sweep at 100 random moments of its life. The history must stay whole, and unlocked.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"

# A simulated sweep is nearly all bookkeeping, which is where a kill could do harm.
set -- gpuaudit simulate --nodes 3 --level inventory --history h --keep 3 --quiet
"$@" || exit
start_ns=$(date +%s%N)
for _ in 1 2 3; do
    "$@" || exit
done
life_s=$(echo "$start_ns $(date +%s%N)" | awk '{ print ($2 - $1) / 3e9 }')

is_whole() {
    for run in h/latest h/2*; do
        [ "$(tail -n 1 "$run/report.json")" = "}" ] || return
    done
    [ -s h/latest/runbook.txt ]
}

wanted=100
[ -z "${GPUAUDIT_TEST_BRIEF:-}" ] || wanted=10
# If the machine has grown faster, sweeps end before the kill, and the moments are drawn in.
kills=0 turn=0 share=1
while [ $kills -lt $wanted ] && [ $turn -lt 1000 ]; do
    turn=$((turn + 1))
    moment_s=$(awk "BEGIN { srand($turn); printf \"%.6f\", 1e-4 + rand() * $life_s * $share }")
    timeout --foreground -s KILL "$moment_s" "$@" --fault "mtu:n1:$((1400 + turn % 2 * 100))" \
        >/dev/null 2>>complaints
    case $? in
    137) kills=$((kills + 1)) ;;
    0 | 1 | 124) share=$(awk "BEGIN { print $share * 0.98 }") ;;
    *) echo "turn $turn was refused" >>complaints ;;
    esac
    is_whole || echo "turn $turn left a damaged run" >>complaints
done
check "$wanted sweeps were killed" same $kills $wanted
check "none met a lock or left a damaged run" same "$(cat complaints)" ""
check "the next sweep runs" "$@"
check "history reads every run" sh -c 'gpuaudit history h 2>&1 | grep -x "gpuaudit history: 3 runs"'
check "and nothing else is left" same "$(find h -mindepth 1 -maxdepth 1 | wc -l)" 5
finish
