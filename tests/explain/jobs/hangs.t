#!/bin/sh
# explain on a hung job: its watchdog's lines beside NCCL's logs, and who is blamed.
# shellcheck source=/dev/null disable=SC2016,SC2154,SC2317 # lib.sh sets variables; check calls functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/explain/jobs/lib.sh"
no_mpi_leaks
# Excerpts of what tests/gpu/explain.sh makes, with NCCL 2.28 and PyTorch 2.11.
cp "$SRCDIR"/tests/explain/jobs/samples/skip-* .
sockets='warn net.socket-fallback n1,n2,n3'

for job in middle last; do
    check "$job: the watchdog's lines join NCCL's logs" reads "(.jobs | length), $objections" "1
fail node.rank-behind n2; fail node.timeout n2; $sockets" skip-$job.log skip-$job.err
    check "$job: without them, no waiter is blamed" reads "$objections" \
        "fail node.rank-behind n2; $sockets" skip-$job.log
done
check "in either order, with a note" reads "[.jobs[].watches[].node] + [$remarks] | join(\" \")" \
    "n1 n2 n3 note 1" skip-middle.err skip-middle.log
check "a repeated warning counts once" reads '.jobs[] | "\(.warnings) \([.messages[].node])"' \
    '3 ["n1","n3"]' skip-last.log skip-last.err
gpuaudit explain -o out skip-middle.log skip-middle.err >/dev/null
check "the runbook has one item for the hang" grep -q '3 findings come down to 2 items' out/runbook.txt
check "and does not say that the calls were not compared" sh -c '! grep "calls be compared" out/runbook.txt'
check "a rank out of step is no case for draining" lacks out/drain.sh scontrol
check "nor for keeping jobs off its node" sh -c '! grep "keep jobs off\|no new job" out/runbook.txt'
check "since it is mostly the program's doing" holds out/runbook.txt "Leave n2 in service"
{ cat skip-middle.log && echo "n2:9:9 [0] a.cc:1 NCCL WARN Cuda failure 214 'uncorrectable ECC error encountered'"; } >log
gpuaudit explain -o ecc log skip-middle.err >/dev/null
check "unless the node has failed too" sh -c 'grep "keep jobs off n2" ecc/runbook.txt && ! grep "Leave n2" ecc/runbook.txt'
grep -v '^n2' skip-last.log >log
check "a rank whose log is missing is not said to be in step" reads \
    '.checks[] | select(.check == "node.rank-behind") | .result' not_checked log
gpuaudit explain log | paste -sd' ' | tr -s ' ' >said
check "nor in the summary" holds said "the collectives of those agree"
check "a log cannot tell why sockets were used" grep -q 'hidden' out/runbook.txt
check "the watchdog alone gives both sizes, and no one-node retest" reads '.findings[0] | .summary, .stage' \
    "rank 1 differs at collective 4 (ALLREDUCE of 8192), unlike 2 other ranks; it called ALLREDUCE of 16384
cluster" skip-middle.err
check "or the error that stopped it" reads '.findings[].summary' \
    "the watchdog stopped ranks [0,2]; NCCL said: socketProgress: Connection closed by remote peer n2<57154>" skip-last.err

# apart NAME FILE...: no watchdog's line gets a host.
apart() {
    name=$1
    shift
    check "apart: $name" reads '[.jobs[] | select(.watches != []) | .hosts | length] | unique | tojson' '[0]' "$@"
}
apart "another operation" skip-last.log skip-middle.err
apart "a warning that the logs lack" skip-middle.log skip-last.err
apart "two jobs of that size" skip-middle.log skip-last.log skip-middle.err
cp skip-middle.err again.err
apart "two outputs" skip-middle.log skip-middle.err again.err
{ echo "NCCL version 2.21.5+cuda12.4" && cat skip-middle.err; } >old.err
apart "another version" skip-middle.log old.err
for rank in 0 1 2; do timed_out $rank 7; done >err
calls 2 7 alike=1 >log
apart "fewer ranks" log err
calls 4 7 alike=1 >log
apart "more ranks" log err
calls 3 5 alike=1 >log
apart "too few calls" log err
calls 3 7 alike=1 ends=all >log
apart "a job that finished" log err
mkdir 0 1
timed_out 0 7 >0/err
timed_out 1 7 >1/err
calls 2 0 >log
apart "a part of the output" log 0 1
calls 4 7 alike=1 odd=3 stop=6 >log
check "the last rank may be silent if it is behind" reads "$objections" \
    "fail node.rank-behind n2; fail node.timeout n2" log err
calls 3 0 >log
calls 8 0 id=b2 >other
check "a timeout of all ranks blames none" reads "(.jobs | length), $objections" "2
fail node.timeout " log other err

# lost HOST PEER
lost() {
    echo "$1:1:1 [0] a.cc:1 NCCL WARN socketProgress: Connection closed by remote peer $2<5>"
}
grep -v 'opCount\|Destroy' skip-last.log >log
check "a chain of lost peers is followed to its start" reads "$objections" "$sockets; warn node.job-failed n2" log
{ calls 6 0 && lost n1 n3 && lost n3 n2; } >log
check "but not through a host of several ranks" reads "$objections" "warn node.job-failed " log
{ calls 6 9 odd=2 stop=8 && lost n3 n1; } >log
check "a peer is spared if another is probably behind" reads "$objections" \
    "warn node.rank-behind n2; warn node.job-failed " log
{ calls 6 0 && lost n3 n1; } >log
check "or if a watchdog may have ended it" reads "$objections" "fail node.timeout ; warn node.job-failed " log err
{ calls 4 9 odd=2 skip=5 && printf 'n1:1:1 [0] %s\n' 'a.cc:1 NCCL WARN Something new' 'NCCL INFO a.cc:1 -> 3'; } >log
check "a waiter's error blames neither of two hosts" reads "$objections" \
    "fail node.rank-behind n2; fail node.job-failed " log
{ calls 6 9 odd=2 skip=5 &&
    echo 'n3:1:1 [0] a.cc:1 NCCL WARN NET/IB: Got completion from peer 10.0.0.1<7> with error 12, vendor err 129'; } >log
check "nor does a transfer that fails between waiters" reads "$objections" \
    "fail node.rank-behind n2; warn net.completion-error " log
finish
