#!/bin/sh
# explain on what nccl-tests prints: layouts, damage, and the verdicts.
# shellcheck source=/dev/null disable=SC2016,SC2154,SC2317 # lib.sh sets variables; check calls functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/explain/jobs/lib.sh"
no_mpi_leaks
cp "$SRCDIR"/tests/explain/jobs/samples/* .

last='.measurements[-1] | "\(.stage) \(.collective) \(.ranks) \(.bytes) \(.busbw_gbs) \(.time_us | round)"'
for layout in 1 2 3 4 5; do
    table all_reduce n1 8 350 layout=$layout >run
    check "layout $layout" reads "$last" "intra all_reduce 8 8589934592 350 42950" run
done
tests='all_reduce all_gather reduce_scatter alltoall sendrecv broadcast reduce'
for layout in 2 3; do
    for name in $tests; do table "$name" n1,n2 2 20 layout=$layout; done >run
    check "layout $layout tells its tests by their columns" reads '[.jobs[].test] | join(" ")' "$tests" run
done
table gather n1,n2 2 20 layout=3 >run
check "gather and scatter look alike" reads '.jobs[0].test' "" run
table all_reduce n1 2 20 layout=3 | sed '/float/s/  0\( \|$\)/ N\/A /g' >run
check "two ranks without checks could be sendrecv" reads '.measurements[0].collective' other run
{ echo '$ ./all_reduce_perf -c 0' && cat run; } >named
check "unless the command line tells" reads '.measurements[0].collective' all_reduce named

whole='[(.jobs | map(del(.files, .line, .task) | select(.source == "test"))), .measurements, .status]'
table all_reduce n1,n2 2 90 >run
plain=$(gpuaudit explain --json run | jq -r "$whole")
info='n2:5:5 [0] NCCL INFO Launch mode Parallel'
sed "s/float  sum  -1/&$info\\n/; /float/s/ 0\\( .*\\)/ 0$info\\n\\1/" run >broken
check "log lines within rows" reads "$whole" "$plain" broken
check "leave the hosts' names alone" reads '[.nodes[].name] | join(" ")' "n1 n2" broken
sed 's/^/[1,0]<stdout>:/; s/ -1/&[1,0]<stdout>:/' run >tagged
check "mpirun's tags, also within rows" reads "$whole" "$plain" tagged
{ printf '\357\273\277```\r\n' && sed 's/  */\t/g; s/^/  /; s/$/\r/' run && printf '```'; } >pasted
check "a paste" reads "$whole" "$plain" pasted

outcomes='([.jobs[] | "\(.outcome) \(.row_count)"] | join(", "))'
{ head -n 11 run && cat run; } >stopped
check "a run that stops is cut, and the next is whole" reads "$outcomes, .status" "cut 2, finished 4
incomplete" stopped
sed '11s/ 60.00/ 6.00/' run >damaged
check "a row that does not add up is left out" reads "$remarks, ($outcomes)" "cut 11
finished 3" damaged
grep -v 'Rank  3' run >short
check "a list that lacks its last rank is noticed" reads '.jobs[0].appraisal.grade, .status' "not_checked
incomplete" short

table alltoall n1 1 0 >a
table alltoall n2 1 0 >b
paste -d '\n' a b >together
check "one-rank runs that print at once" reads "$objections, (.measurements | length)" "warn env.separate-runs n1,n2
0" together
cat a b >after
check "or one after the other" reads "$objections" "warn env.separate-runs n1,n2" after
check "but a lone one is only noted" reads "$notes, .status" "env.separate-runs
pass" a
table all_reduce n1 8 470 | sed 's/^/0: /' >a
table all_reduce n2 8 460 | sed 's/^/1: /' >b
paste -d '\n' a b >together
check "srun's labels tell runs apart" reads '[.jobs[] | "\(.hosts[0].name) \(.rows[0].busbw_gbs)"] | join(" ")' "n1 470 n2 460" together
sed 's/^.: //' together >mixed
check "without them no row is given to a node" reads '.status, (.measurements | length)' "incomplete
0" mixed

check "JSON" reads "$last" "pairs all_reduce 4 1073741824 75 21475" all-reduce.json
gpuaudit explain all-reduce.json -o report >/dev/null
check "keeps NCCL's settings" json_is report/report.json '.jobs[0].settings' '["NCCL_IB_SL=1","NCCL_PLUGIN_TOKEN=(withheld)"]'
check "and no secret" same "$(grep -rl hunter2 report)" ""
jq . all-reduce.json >indented
check "indented JSON" reads "$last" "pairs all_reduce 4 1073741824 75 21475" indented
sed 's/"size":1073741824.*//' all-reduce.json >short
check "cut JSON keeps its whole results" reads "$outcomes" "cut 1" short
table sendrecv n1,n2 1 2 model=eth0 | sed '1s/.*/# gpuaudit version 1.0 engine=tcp/' >run
check "bench on the network alone has no GPUs" reads '"\(.measurements[0].engine) \([.nodes[].gpus[]])"' "tcp []" run
check "the sample table" reads "$outcomes" "finished 2, failed 0" two-runs.txt

# verdict NAME WANT TABLE_ARGUMENT...: the grade, the basis and any objections.
verdict() {
    name=$1 want=$2
    shift 2
    table "$@" >run
    check "$name" reads "\"\\(.jobs[0].appraisal | .grade + \" \" + .basis): \" + ($objections)" "$want" run
}
verdict "a sound board passes" "pass model: " all_reduce n1 8 470
check "a flat curve is quoted at its largest size" reads '.jobs[0].appraisal.bytes' 8589934592 run
verdict "a slow one fails" "fail model: fail perf.all-reduce n1" all_reduce n1 8 40
verdict "by the yardstick at 512 MiB" "fail model: fail perf.all-reduce n1" all_reduce n1 8 300 top=1073741824
verdict "but not at small sizes" "not_checked model: " all_reduce n1 8 40 top=1048576
verdict "two of its GPUs may have a third of the links" "not_checked usual: " all_reduce n1 2 110
verdict "but not none" "warn usual: warn perf.below-usual n1" all_reduce n1 2 20
verdict "PCIe cards may be slow" "not_checked usual: " all_reduce n1 8 1 model=L40S
verdict "an unknown GPU is not judged" "not_checked unknown: " all_reduce n1 8 1 model=Z1
verdict "other collectives" "fail model: fail perf.collective n1" all_gather n1 8 30
verdict "alltoall between nodes" "pass usual: " alltoall n1,n2 8 88
verdict "a sweep that collapses" "pass usual: warn perf.collapse n1,n2" all_reduce n1,n2 8 360 last=90
verdict "wrong data" "pass model: fail data.corrupt n1" all_reduce n1 8 470 wrong=3
verdict "the speed of TCP warns" "warn usual: warn perf.below-usual n1,n2,n3" all_reduce n1,n2,n3 8 1.5
verdict "fewer ports do not" "not_checked usual: " all_reduce n1,n2,n3 8 47
check "and are named" reads '.jobs[0].appraisal.fits' "ports of 1 x 400 or 2 x 200 or 4 x 100 Gb/s" run
for port in 0 1 2 3 4 5 6 7; do
    printf "CA 'mlx5_%s'\n\tCA type: MT4129\n\tNumber of ports: 1\n\tPort 1:\n" $port
    printf '\t\t%s\n' 'State: Active' 'Physical state: LinkUp' 'Rate: 400' 'Link layer: InfiniBand'
done >ports
for host in n1 n2 n3; do cp ports $host.txt; done
check "unless other files show more" reads "$objections" "fail perf.cluster-allreduce n1,n2,n3" run n?.txt
table all_reduce n1 2 20 model=A100-PCIE-40GB >run
printf '\tGPU0\tGPU1\tCPU Affinity\nGPU0\t X \tNV12\t0-7\nGPU1\tNV12\t X \t0-7\n' >n1.txt
check "as does a bridge that a matrix shows" reads "$objections" "fail perf.all-reduce n1" run n1.txt

table sendrecv n1,n2,n3 8 15 >run
check "a third of the expected speed is no pass" reads '.jobs[0].appraisal.grade' not_checked run
table all_reduce n1,n2 8 300 | sed '/Rank  0/q' >run
check "a list that is cut after rank 0 is no run of one rank" reads '.findings | length' 0 run
{
    table all_reduce n1 1 0 | grep -v 'bounds\|Avg'
    echo 'me@n1:~$ again'
    table all_reduce n1 1 0 | sed p | grep -v float
} >run
check "a run that a prompt follows takes no later footer" reads '.jobs[0] | "\(.outcome) \(.row_count)"' "cut 4" run
failed all_reduce n1,n2 8 "NCCL failure a.cu:1 'remote process exited'" >run
check "a failed run clears nobody" \
    reads '[.checks[] | select(.check | IN("node.error", "net.unreachable")) | .result] | unique[]' not_checked run
mkdir crowd
for test in all_reduce all_gather reduce_scatter alltoall sendrecv broadcast reduce; do
    table "$test" n1,n2 8 20 | sed '$d' | sed '$d' >"crowd/$test"
done
calls 4 3 via=NET/Socket/0 >crowd/log
printf 'export NCCL_%s=$a\n' A B C D >crowd/script
gpuaudit explain crowd >summary 2>/dev/null
check "many kinds of file fit one screen" awk 'length > 80 { exit 1 } END { if (NR > 24) exit 1 }' summary
finish
