#!/bin/sh
# gpuaudit report --merge, on simulated clusters.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/acceptance/lib.sh"

network() {
    name=$1
    shift
    accept "$name" --stages pairs,cluster --min-bytes 128M "$@"
}

# merge NAME RUN OPTION...
merge() {
    name=$1
    shift
    gpuaudit report -o "$name" "$@" >"$name.out" 2>&1
    echo $? >"$name.status"
}

accept first --nodes 6 --min-bytes 128M --fault slow-node:n2:0.5 --fault wrong-result:n5:GPU1 \
    --fault old-driver:n5
accept repaired --nodes 6 --min-bytes 128M --hosts n2,n5
merge whole first --merge repaired
check "two nodes of six are at fault" exits first 2
check "with their later run merged in, the cluster passes" exits whole 0
check "by their new inventory" says whole '[.nodes[].driver_version] | [length, (unique | length)]' '[6,1]'
check "and loads" says whole '[(.loads | length), ([.loads[].wrong] | add)]' '[48,0]'
check "the merge is recorded" says whole \
    ".merges | map([.source, .nodes, .started, (.merged | fromdate) >= (.started | fromdate)])" \
    "[[\"repaired\",[\"n2\",\"n5\"],$(jq .started repaired/report.json),true]]"
check "and told" tells whole/acceptance.txt "With n[2,5] from the run of"
check "as are the pairs that never ran" tells whole/acceptance.txt "8 of the 15 pairs of nodes have no result"
check "and the sweep" tells whole/acceptance.txt "no sweep, alltoall or contract has run on all 6 nodes"
check "the larger sweep stays the headline" holds whole/metrics.prom \
    'gpuaudit_cluster_job_nodes{collective="all_reduce"} 4'
merge again whole
check "a merged run is judged the same again" cmp whole/report.json again/report.json

echo 'contract = all_reduce size=512M busbw=300' >all.conf
merge held whole --config all.conf
check "a contract for all the nodes is not met by parts" verdict held "warn site.contract"
echo 'contract = all_reduce size=512M busbw=500' >all.conf
merge held whole --config all.conf
check "but is missed by them" verdict held "fail site.contract"

# The first runs are made before the later ones, which may not be older.
network weak --fault slow-node:n2:0.5
network link --fault slow-link:n2,n7:0.5
network crawl --fault slow-at-scale:all:8:0.5
network base --fault slow-node:n2:0.5 --fault corrupt-large:n7
network group --fault slow-group:n2,n3:0.8
network cut --fault cut:n2,n7
network faint --nodes 4 --fault one-way-link:n3,n1:0.5
network apart --fault slow-group:n6,n7:0.5
network short --exclude n7,n8
network n2 --hosts n1,n2,n3
network n7 --hosts n6,n7,n8
merge half base --merge n2
check "the fault of a node that was not run again stays" blames half data.corrupt:n7
merge both base --merge n2 --merge n7
check "and goes with a second merge" verdict both pass
merge stepwise half --merge n7
check "which may come later" says stepwise '[.status, (.merges | length), (.gaps | length)]' '["pass",2,2]'

network slow --hosts n2,n7 --fault slow-node:n2:0.8
merge unmended weak --merge slow
check "two nodes pass by themselves, for lack of peers" verdict slow pass
check "but not beside the cluster" verdict unmended incomplete
check "with the reason" tells unmended/runbook.txt "no retest of pairs that reach only"
jq '.findings += [{check: "perf.rail", severity: "fail", stage: "pairs", nodes: ["n6"]}]' \
    n7/report.json >faulted.json
merge faulted half --merge faulted.json
check "nor does a later run's own failure get lost" tells faulted/runbook.txt "by itself found perf.rail"
network two --hosts n6,n7
merge too_few half --merge two
check "a fault that took three nodes to show is not cleared by two" blames too_few data.corrupt:n7
network alone --hosts n2
merge lonely weak --merge alone
check "a node run by itself has no network results" verdict lonely incomplete

merge one_end link --merge n2
check "a slow path needs both of its ends run again" verdict one_end "warn net.slow-link"
network ends --hosts n2,n7
merge two_ends one_end --merge ends
check "and then passes" verdict two_ends pass
merge half_cut cut --merge n2
check "one end does not clear a cut path" verdict half_cut incomplete
merge joined cut --merge ends
check "as does a cut one, whose ends were kept out of alltoall" verdict joined pass
network witnesses --nodes 4 --hosts n2,n4
merge forgotten faint --merge witnesses
check "a fault does not go with the pairs that showed it" blames forgotten net.one-way:n1,n3
network inside --hosts n2,n3
merge cut_off group --merge inside --merge inside
check "a group that is slow to the rest is not cleared among itself" verdict cut_off "warn net.slow-group"
network outside --hosts 'n[1-4]'
merge reached cut_off --merge outside
check "but with others" verdict reached pass
network as_before --hosts 'n[2,5-8]' --fault slow-group:n6,n7:0.5
merge unchanged apart --merge as_before --merge as_before
check "among few nodes it passes for a leaf under a slow spine" verdict as_before pass
check "but pairs that are as slow as before clear nothing" verdict unchanged \
    "fail net.slow-group perf.cluster-allreduce perf.scaling"
merge crawling crawl --merge ends
check "a few nodes do not replace the slow sweep of all" verdict crawling \
    "fail perf.cluster-allreduce perf.scaling"
network few --hosts 'n[1-6]' --expect 'n[1-8]'
network rest --hosts n7,n8
merge filled few --merge rest
check "six nodes of eight are no pass" exits few 2
check "until the absent ones are merged in" says filled '[.status, (.nodes | length)]' '["pass",8]'
merge lengthened short --merge rest
check "excluded nodes that are merged in are no open item" \
    same "$(grep -c -e '--exclude left' short/acceptance.txt lengthened/acceptance.txt | cut -d: -f2 | xargs)" "1 0"
network hung --fault hang:n7:cluster
network pair --hosts n7,n8
merge freed hung --merge pair
check "the jobs that a repaired node hung go too" says freed '[.status, .incidents]' '["pass",[]]'

# refused JQ_EDIT TEXT: with that change to the later run, nothing is written.
refused() {
    jq "$1" pair/report.json >edited.json
    merge refusal few --merge edited.json
    exits refusal 64 && holds refusal.out "cannot merge edited.json: $2" && [ ! -e refusal ]
}
check "a real run is refused" refused '.simulated = false' "it is a real run"
check "so is a lower level" refused '.policy.level = "standard"' "it is of the standard level"
check "an older run" refused '.started = "2020-01-01T00:00:00Z"' "it started at 2020-01-01"
check "another engine" refused '.measurements[].engine = "tcp"' "it used the tcp engine"
check "smaller sizes" refused '.policy.max_bytes = 1024' "its --max-bytes"
check "fewer small sizes" refused '.policy.min_bytes *= 2' "its --min-bytes"
check "shared GPUs" refused '.policy.ranks_per_gpu = 2' "its --ranks-per-gpu"
check "a shorter load" refused '.policy.site.load_s = 1' "its compute load of 1 s"
check "an unfinished run" refused '.finished = false' "it did not finish"
check "a soak" refused '.soak.duration_s = 60' "only audits"
check "and a merged run" refused '.merges = [{}]' "it is itself merged"
merge missing few --merge nowhere
check "a missing one is named" holds missing.out nowhere
finish
