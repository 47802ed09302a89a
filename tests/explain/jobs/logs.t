#!/bin/sh
# explain on NCCL's and PyTorch's logs.
# shellcheck source=/dev/null disable=SC2016,SC2154,SC2317 # lib.sh sets variables; check calls functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/explain/jobs/lib.sh"
no_mpi_leaks
sample=$SRCDIR/tests/explain/jobs/samples/hung-job.log

facts='.jobs[0] | [.nccl_versions, .ranks, .channels, .rings, .tree[0].children, .settings, .hosts[0].ports] | tojson'
check "a log's facts" reads "$facts" '[["2.27.3"],3,1,["0 1 2"],["1"],["NCCL_IB_TIMEOUT=22","NCCL_ALGO=Tree"],["mlx5_0:1"]]' "$sample"
check "its settings are reviewed" reads '[.findings[].check | select(startswith("env."))] | join(" ")' env.harmful "$sample"

# lag NAME WANT CALLS_ARGUMENT...: the lags, and the status.
lag() {
    name=$1 want=$2
    shift 2
    calls "$@" >log
    check "$name" reads "($lags) + \": \" + .status" "$want" log
}
lag "ranks in step" ": pass" 4 9 ends=all
check "leave no note" reads "$notes" "" log
lag "a rank skips a call" "skipped sure 2 n2 5: fail" 4 9 odd=2 skip=5
check "and is named" reads "$objections, .findings[0].summary" "fail node.rank-behind n2
rank 2 on n2 skipped collective 5 (AllReduce of 40 float32), unlike 3 other ranks; it called AllReduce of 48 float32" log
mkdir ranks
for rank in 0 1 2 3; do grep ":10$rank:" log >ranks/$rank; done
check "also from a file for each rank" reads "$lags, (.jobs | length)" "skipped sure 2 n2 5
1" ranks
calls 4 3 id=b2 ends=all >ranks/other
check "beside another job's" reads "$lags, (.jobs | length)" "skipped sure 2 n2 5
2" ranks
lag "one of two" "skipped sure 1 n1 5: fail" 2 9 odd=1 skip=5
lag "without communicators' ids" "skipped sure 0 n1 5: fail" 4 9 odd=0 skip=5 old=1
lag "long before the end, it may be a lost line" "skipped likely 2 n2 5: warn" 3 4200 odd=2 skip=5
sort -s -t : -k 2,2 log >sorted
check "whose place is lost if the ranks come one by one" reads "$lags" "differs likely 2 n2 105" sorted
lag "a rank leaves without the last of like calls" "behind sure 1 n1 9: fail" 4 9 odd=1 skip=5 alike=1 ends=odd
lag "one rank's log is cut, and the others finish" ": pass" 4 9 odd=1 stop=5 ends=rest
check "which is no pass of that check" reads '.checks[] | select(.check == "node.rank-behind") | .result' not_checked log
lag "a log that just ends" "behind open 1 n1 9: incomplete" 4 9 odd=1 stop=8
check "blames no one" reads '[.findings[] | .severity, .check, .nodes[]] | join(" ")' "info node.out-of-step" log
{ cat log && timed_out 0 9; } >timed
check "until a timeout follows" reads "$lags" "behind sure 1 n1 9" timed
calls 4 9 | sed '30s/count.*//' >log
check "a broken line is no skipped call" reads "($lags) + ($remarks)" "cut 30" log
calls 4 9 | sed '30{N;s/ stream 0x3\n/ str/}' >log
check "lines that run into each other" reads '.jobs[0] | "\(.calls[0].count) \(.compared) \(.hosts | length)"' "36 1 2" log
calls 2 3 odd=1 stop=2 >first
calls 4 3 id=b2 | grep -v 'n1:.*count 24' >second
{ cat first second && timed_out 2 3; } >log
check "a rank that waits elsewhere is spared" reads '[.jobs[].lags[].rank] | unique | join(" ")' 1 log

{ timed_out 0 7 && timed_out 1 7 && was_told 2 6 && timed_out 3 7; } >log
check "PyTorch's last enqueued work" reads "$lags, ($objections)" "behind sure 2  7
fail node.rank-behind ; fail node.timeout " log
{ calls 4 0 && timed_out 0 7 && timed_out 1 7 && timed_out 2 7; } >log
check "a rank that logs no timeout" reads "$lags" "silent likely 3 n2 7" log
timed_out 3 7 BROADCAST | cat log - >differs
check "or another operation" reads "$lags" "differs sure 3 n2 7" differs
timed_out 3 7 >>log
check "all ranks time out" reads "$objections" "fail node.timeout " log
{ calls 8 0 && timed_out 0 7; } >log
check "one timeout names no one else" reads "$lags" "" log

{ calls 4 0 && for rank in 0 1 2 3; do timed_out $rank 7 | head -n 1 | tr '\n' ' '; done; } |
    sed 's/milliseconds /& before timing out./g' >log
check "timeouts that share a line" reads '.jobs[0].watches | length' 4 log
printf '[rank3]: Last error:\n[rank3]: NET/IB : Got completion from peer 10.0.0.9<1> with error 12\n' >log
check "the warning in an exception" reads "$objections" "fail net.completion-error " log

# warns NAME WANT HOST TEXT [HOST TEXT]...: after a start on three hosts.
warns() {
    name=$1 want=$2
    shift 2
    calls 6 0 >log
    while [ $# -gt 0 ]; do
        printf '\n%s:1:1 [0] net.cc:1 NCCL WARN %b\n' "$1" "$2" >>log
        shift 2
    done
    check "$name" reads "$objections" "$want" log
}
got='NET/IB: Got completion from peer'
warns "a completion error names both ends" "fail net.completion-error n1,n3" \
    n1 "$got 10.0.0.3<7> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) vendor_err=129 hca mlx5_1"
warns "or the peer of several, also when wrapped" "fail net.completion-error n3" \
    n1 "$got\n10.0.0.3<7> with error 12, opcode 0, len 0, vendor err 129" \
    n2 "$got 10.0.0.3<9> with status=12 opcode=0 len=0 vendor err 129 (Recv)" \
    n2 "$got 10.0.0.1<9> with status=5 opcode=0 len=0 vendor err 249 (Recv)"
warns "a connection that times out" "fail net.unreachable n1,n2" n1 "socketStartConnect: Connect to 10.0.0.2<5> failed : Connection timed out"
warns "a peer that went first" "warn node.job-failed n2" n1 "socketProgress: Connection closed by remote peer n2.site<5>"
warns "or one that goes by its bare name" "warn node.job-failed n2" n1 "socketProgress: Connection closed by remote peer n2<5>"
check "which is then said once" reads '.findings[] | select(.check == "node.job-failed") | .summary' \
    "a job lost its connections to n2, which went first" log
warns "a node's own failure" "fail node.error n2" n2 "Cuda failure 2 'out of memory'"
warns "a port that goes down" "warn net.port-event n2" n2 "NET/IB : mlx5_0:1 Got async event : port error"
warns "a harmless warning" "" n1 "NET/IB : Got async event : client reregistration" n2 "Something new"
{ echo "n1:100:1 [0] a.cc:1 NCCL WARN Cuda failure 1 'invalid argument'" && calls 2 0; } >log
check "and one that the process got over" reads "($objections) + ($notes)" node.nccl-warning log

calls 4 0 via=NET/Socket/0 >log
check "sockets between nodes" reads "$objections" "warn net.socket-fallback n1,n2" log
{ calls 2 0 via=P2P/IPC && echo 'n1:100:1 [0] NCCL INFO Using network Socket'; } >log
check "but not where no network is used" reads '.findings | length' 0 log
calls 4 0 | sed '/^n2/s,/GDRDMA,,' >log
check "a node without GPUDirect" reads "$objections" "warn net.no-gpudirect n2" log
calls 4 0 via=NET/IB/0 >log
check "all without it" reads "($objections) + ($notes)" net.no-gpudirect log
calls 4 0 >log
calls 4 0 id=b2 | sed 's/2.27.3/2.21.5/; s/^n1/n3/; s/^n2/n4/' >other
check "two jobs may each have their own NCCL" reads "$objections" "" log other
calls 6 0 | sed '/^n3/s/2.27.3/2.21.5/' >log
check "but one job may not" reads "$objections" "warn odd.nccl n3" log
finish
