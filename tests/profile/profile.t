#!/bin/sh
# What gpuaudit profile makes of modelled jobs, whose true figures are in job.c.
# shellcheck disable=SC2317 # The functions are called through check.
# shellcheck source=tests/lib/tap.sh
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
job=$BUILDDIR/tests/profile/job
unset NCCL_DEBUG NCCL_ALLGATHERV_ENABLE RANK WORLD_SIZE
method=plugin

# profile NAME ARGUMENT...
profile() {
    name=$1
    shift
    gpuaudit profile --method $method -o "$name" -- "$job" "$@" 2>"$name.txt" || cat "$name.txt"
}

# is NAME JQ_FILTER WANT: the filter starts at the profile, and has the run in $run.
is() {
    json_is "$1/report.json" ". as \$run | .profile | $2" "$3"
}

# finds NAME WANT
finds() {
    json_is "$1/report.json" '[.findings[] | [.check, .severity] + .nodes | join(" ")]' "$2"
}

mix='[.mix[] | [.collective, .bytes, .calls, .total_bytes, .ranks, .nodes]] | sort'
ddp_mix='[["all_gather",32,1,32,4,2],["all_reduce",4,4,16,4,2],'\
'["all_reduce",1048576,40,41943040,4,2],["all_reduce",26214400,80,2097152000,4,2],'\
'["broadcast",1000,1,1000,4,2]]'
pace='[.source, .step_ms, .step_calls, (.communication_percent | if . then round else . end)]'

for release in 23 24 26 27 28 30; do
    profile $release ddp ranks=4 release=$release
    check "NCCL 2.$release: calls and bytes are exact" is $release "$mix" "$ddp_mix"
    want='["gpu-time",100,3,20]'
    [ $release -ge 28 ] || want='["host-time",100,3,null]'
    check "NCCL 2.$release: the step and the share" is $release "$pace" "$want"
    check "NCCL 2.$release: no finding" finds $release '[]'
done
check "the mix has each call's time and NCCL's choice, longest first" is 28 \
    '.mix[0] | [.bytes, .time_us, .algorithm, .protocol]' '[26214400,9000,"RING","SIMPLE"]'
check "the summary has the step" holds 28.txt "100 ms (median of 39), with 3 calls"
check "it says where there are no GPU times" holds 24.txt "No GPU times"
check "and then does not pass the check for a late rank" json_is 24/report.json \
    '.checks[] | select(.check == "perf.late-rank") | .result' '"not_checked"'
check "the workload has the calls of a step" grep -E '^all_reduce +26214400 +1\.9' 28/workload.conf

remade() {
    gpuaudit report 28 -o again && diff -r -x records 28 again
}
check "report.json remakes every file" remade

mkdir near
jq '.profile.mix |= [.[0] + {bytes: (4096, 4100, 8192)}]' 28/report.json >near/report.json
gpuaudit report near -o near.again >/dev/null
check "sizes that would read alike are given in bytes" same \
    "$(awk '$1 == "all_reduce" { print $2, $3 }' near.again/profile.txt | paste -sd,)" "4096 B,4100 B,8 KiB"

method=log
profile 'log%h' ddp ranks=4 release=21
check "the log gives the same calls and bytes" is 'log%h' "$mix" "$ddp_mix"
check "and no times" is 'log%h' "$pace + [.communicators[].recorded]" '["log",null,null,null,4]'
check "and says so" holds 'log%h.txt' "Sizes only"
method=calls
profile calls ddp
check "--method calls does without the GPU's times" is calls "$pace" '["host-time",100,3,null]'
method="times"
profile times ddp release=27
check "--method times gets them from NCCL 2.27" is times "$pace" '["gpu-time",100,3,20]'

# The stand-in aborts where NCCL would crash or hang.
profile replays graph release=26 ranks=4
check "but not from 2.26, whose graphs they would hang" is replays '[.exit_status, .step_ms]' '[0,10]'
method=plugin
profile cramped ddp shm_mib=64
check "times are given up where /dev/shm has no room for them" is cramped \
    '[.exit_status, .source, (.notes[] | contains("/dev/shm"))]' '[0,"host-time",true]'
profile cramped ddp shm_mib=64 ranks=4
check "unless NCCL takes that room anyway" is cramped '[.source, .notes]' '["gpu-time",[]]'
profile roots group release=29
check "and after broadcasts that NCCL merges, but not after single ones" is roots \
    '[.exit_status, .steps, (.notes[] | contains("broadcasts"))]' '[0,30,true]'
NCCL_ALLGATHERV_ENABLE=0 profile roots group release=29
check "nor where it is told to merge none" is roots '[.steps, .notes]' '[39,[]]'

profile late ddp ranks=4 late=4 late_ms=25 noise=0.05
check "a late rank is named" finds late '["perf.late-rank warn n2"]'
check "with its number and what it costs" grep -E 'rank 2 for (19|20)% of the time' late.txt
profile pair ddp late=1 late_ms=10 steps=12
check "so is one of two, in twelve steps" is pair '[.ranks[].held_percent | round]' '[9,0]'
check "and it is the only finding" finds pair '["perf.late-rank warn n1"]'
profile node ddp ranks=4 late=12 late_ms=25 together=1
check "so is half of a job, in one process" is node \
    '[.ranks[].held_percent / 5 | 5 * round]' '[0,0,20,20]'
profile layers layers ranks=8 late=32 late_ms=20
check "a rank that only passes the delay on is not" json_is layers/report.json \
    '[.findings[].summary[:26]]' '["the others wait for rank 5"]'
check "layers are not taken for steps, and grouped calls are timed once" is layers \
    '[.step_ms, .step_calls, (.ranks[5].communication_percent | round)]' '[80,14,30]'
check "the workload tells calls within nodes from those between them" same \
    "$(awk '/^(all|reduce)_/ { print $1, $2, $3, $4 }' layers/workload.conf | sort | tr '\n' ,)" \
    "all_gather 4194304 1 network,all_reduce 1048576 12 node,reduce_scatter 4194304 1 network,"
profile group group late=1 late_ms=25
check "calls in one kernel wait once" holds group/profile.txt "rank 0 for 20% of the time"

profile overlap overlap ranks=4 together=1
check "buckets that overlap the backward pass make steps" is overlap "$pace" '["gpu-time",302,20,13]'
profile overlap overlap ranks=4 together=1 late=6 slow=0.03
check "GPUs that are 3% slower are no warning there" finds overlap '["perf.late-rank info n1"]'
check "though every bucket waits for them" is overlap \
    '.ranks[1] | [.held_percent > 35, (.delay_percent | round)]' '[true,3]'
profile overlap overlap ranks=4 together=1 late=4 late_ms=30
check "and a late rank's delay counts once" holds overlap/profile.txt "rank 2 for at least 9% of"
profile buckets pair late=2 late_ms=20 pause=12 steps=70
check "neither a wait nor checkpoints split or join the steps of like buckets" is buckets \
    '[.step_calls, .ranks[].step_ms]' '[2,111.8,111.8]'
check "and the late rank is named" finds buckets '["perf.late-rank warn n1"]'

profile pauses ddp pause=15 steps=400
check "a rank that saves checkpoints is not late" finds pauses '[]'
check "and they change neither step nor share" is pauses "$pace" '["gpu-time",100,3,20]'
for seed in 1 2 3 4; do
    profile noisy ddp ranks=$((2 * seed)) steps=$((14 * seed)) noise=0.4 seed=$seed together=1
    check "noise is no finding ($seed)" finds noisy '[]'
done

profile drift ddp growth=1.5 steps=100
check "steps that grow are drift" finds drift '["perf.job-drift warn"]'
check "with the time in NCCL" json_is drift/report.json \
    '.findings[0].observed | test("their time in NCCL went from 26.. ms to 46.. ms")' true
check "which --drift-percent can allow" gpuaudit profile --from drift --drift-percent 30

profile server server
check "gathers alone show an all-reduce outside NCCL" finds server '["perf.little-nccl warn"]'
profile silent ddp idle_s=100
check "so does silence" holds silent/profile.txt "NCCL's last call came after 4.0"
profile none ddp steps=0
check "and no call at all" finds none '["perf.little-nccl warn"]'
JOB_SLOWNESS=0.01 profile slight ddp
check "a small share is only noted" finds slight '["perf.little-nccl info"]'

profile graph graph
check "replays of a graph are counted, and their gaps show the step" is graph \
    '[.step_ms, .step_calls, .mix[].calls, .graphs]' '[10,40,1600,true]'
check "the workload says so" holds graph/workload.conf "graphs = yes"
profile stale ddp stale=1
check "times that NCCL repeats are not believed" is stale "$pace" '["host-time",100,3,null]'

for release in 23 25 27 28; do
    profile experts experts ranks=4 release=$release steps=200 together=1
    check "NCCL 2.$release: sends and receives of any size make all-to-alls and steps" is experts \
        '[.step_ms, ([.mix[] | [.collective, .bytes, .calls, .mixed_sizes]] | sort)]' \
        '[30,[["alltoall",40398,200,true],["sendrecv",20100,200,true]]]'
done
check "the old times that a send to oneself causes are not believed" is experts \
    '[(.communication_percent | round), .mix[].time_us]' '[33,8000,2000]'

profile long experts steps=40000 abrupt=1 growth=1
check "a long job that never closes NCCL is counted exactly" is long \
    '[([.mix[].calls] | add), ([.mix[].total_bytes] | add)]' '[80000,3999940000]'
check "its start and end are both kept" is long '[.start, .end | .step_ms | round]' '[32,39]'
check "in a file of bounded size" same "$(find long/records -size +3100k)" ""
RANK=0 profile churn churn steps=1100 abrupt=1
check "calls past the limit of communicators are owned up to" holds churn/profile.txt \
    "77 calls were not counted"
RANK=0 profile reload reload steps=3
check "the record outlasts unloading, and a forked child adds nothing" is reload \
    '[.exit_status, .ranks[].calls]' '[0,3]'

rm 27/records/n2.*
: >27/records/n9.1.empty.rec
gpuaudit profile --from 27 >from.txt
check "--from gives the verdict as its status" same $? 1
check "missing ranks are a finding" finds 27 '["node.unrecorded warn"]'
check "and an unread file a note" holds from.txt "n9.1.empty.rec was not read: empty"

# exports PLUGIN WANT
exports() {
    plugin=$BUILDDIR/libnccl-$1-gpuaudit.so
    same "$(nm -D --defined-only "$plugin" | awk '$3 !~ /^_/ { printf "%s ", $3 }')" "$2" &&
        ! readelf -d "$plugin" | grep NEEDED | grep -vE '\[(lib(c|dl|pthread|asan|ubsan)\.|ld-)'
}
check "the profiler needs libc alone and shows only its entries" exports profiler \
    "$(printf 'ncclProfiler_v%s ' 1 2 3 4 5 6)"
check "so does the tuner" exports tuner "$(printf 'ncclTunerPlugin_v%s ' 3 4 5)"
finish
