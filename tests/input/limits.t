#!/bin/sh
# Input past a limit of gpuaudit(1) is refused with the cause, in little memory. The limits of
# messages are in unit/worker.c, and those of a tuner's table in profile/tuner.c.
# shellcheck disable=SC2317,SC3045 # Called through check; dash and bash have ulimit -v.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0:max_allocation_size_mb=700"

# ASan reserves terabytes of addresses, so there its own cap has to do.
cap_kib=700000
! grep -q __asan_init "$BUILDDIR/gpuaudit" || cap_kib=$(ulimit -v)

# refuses CAUSE ARGUMENT...
refuses() (
    cause=$1
    shift
    ulimit -v "$cap_kib" && timeout 120 gpuaudit "$@" >/dev/null 2>"err.${1#-}"
    same $? 64 && holds "err.${1#-}" "$cause"
)

# repeat TEXT COUNT
repeat() {
    yes "$1" | head -n "$2" | tr -d '\n'
}

endless() {
    yes '# n1' | refuses "$@"
}

mkfifo pipe
refuses "pipe is a pipe that nothing writes to" diff pipe pipe >pipe.out &
unwritten=$!
truncate -s 9G huge

# limited LIMIT WHAT ARGUMENT...: the file comes last.
limited() {
    limit=$1 what=$2
    shift 2
    check "a huge $what" refuses "huge is larger than the limit of $limit" "$@" ./huge
    [ "$limit" = "8 GiB" ] || check "an endless $what" endless "the limit of $limit" "$@" /dev/stdin
    [ "$what" = fabric ] || check "/dev/zero as a $what" refuses "is not a text file" "$@" /dev/zero
}
echo '{"format": 1}' >bare.json
limited "1 MiB" "config file" simulate --config
limited "1 MiB" "hardware description" simulate --hardware
limited "1 MiB" workload tune --workload
limited "16 MiB" hostfile launch --dry-run --hostfile
limited "128 MiB" fabric report bare.json --fabric
limited "8 GiB" run report
check "an endless run" endless "the limit of 256 MiB" report /dev/stdin
limited "8 GiB" baseline simulate --baseline

echo "expect-gpu-model = $(repeat x 65536)" >long.conf
check "a long line of a config file" refuses "long.conf:1: the line is longer than 65536 bytes" \
    simulate --config long.conf
yes 'role = on-call: me' | head -n 1001 >many.conf
check "a key that repeats too often" refuses "more than 1000 of these" simulate --config many.conf
yes 'all_reduce 1M 1' | head -n 10001 >many.workload
check "too many calls" refuses "at most 10000 lines" tune --workload many.workload

for list in 'n[1-999999999]' 'r[1-999]c[1-999]b[1-999]n[1-999]'; do
    check "the host list $list" refuses "more than 100000 hosts" simulate --exclude "$list"
done
echo 'n[1-999999999]' >hosts
check "in a hostfile" refuses "line 1: there are more than 100000 hosts" launch --hostfile hosts
echo 'SwitchName=s Nodes=n[1-999999999]' >topology.conf
check "in a fabric" refuses "more than 100000 hosts" report bare.json --fabric topology.conf
check "a long host name" refuses "longer than 255" simulate --exclude "$(repeat n 256)"

# document CAUSE START PART COUNT END
document() {
    { printf '{"format": 1, %s' "$2" && repeat "$3" "$4" && printf '%s}\n' "$5"; } >run.json
    refuses "$1" report run.json
}
check "deep nesting" document "a depth of 64" '"new": ' '[' 1000000 ''
check "a million empty nodes" document "nodes has too many items" '"nodes": [' '{},' 1000000 '{}]'
check "empty items further in" document "soak.intervals has too many items" \
    '"soak": {"intervals": [' '{},' 3000000 '{}]}'
check "millions of them under a key that is passed over" document "line 1: ',' or '}' expected" \
    '"new": [' '{},' 3000000 '{}] x'
check "too many GPUs" document "'n1' has more than 1024 GPUs" \
    '"nodes": [{"name": "n1", "gpus": [' '{},' 1024 '{}]}]'
check "too many ports" document "'n1' has more than 16384 ports" \
    '"nodes": [{"name": "n1", "ports": [' '{},' 16384 '{}]}]'

mkdir -p h/20270101-000000
touch h/20270101-000000/.stored
mv huge h/20270101-000000/report.json
check "a huge run in a history" refuses "larger than the limit of 8 GiB" history h
mkdir folder
mkfifo folder/report.json
check "a pipe in a report's folder" refuses "report.json is no plain file" report folder
wait $unwritten
check "a pipe that nothing writes to" same "$? $(cat pipe.out)" "0 "
finish
