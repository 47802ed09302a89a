#!/bin/sh
# The verdict of a merge when a fault is still there, is repaired, or lies in other nodes.
# shellcheck disable=SC2317 # The functions are called through check.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/acceptance/lib.sh"

# audit NAME OPTION...
audit() {
    name=$1
    shift
    gpuaudit simulate -o "$name" --hardware pcie --nodes 12 --seed 1 --stages pairs,cluster \
        "$@" >"$name.out" 2>&1
}

# gives WANT FIRST LATER...: the status and all findings of their merge, which is left in "merged".
gives() {
    want=$1 first=$2
    shift 2
    for later; do
        set -- "$@" --merge "$later"
        shift
    done
    rm -rf merged
    gpuaudit report "$first" "$@" -o merged >merged.out 2>&1
    says merged '[.status] + [.findings[] | .check + ":" + (.nodes | join(","))] | join(" ")' \
        "\"$want\""
}

node=slow-node:n7:0.5
group='slow-group:n[5-8]:0.5'

# The first runs are made before the later ones, which may not be older.
audit node --fault $node
audit group --fault "$group"
audit spine --nodes 32 --leaf-nodes 8 --spine-speed 0.5 --fault $node
audit most --nodes 16 --seed 2 --fault 'slow-node:n[1-10]:0.4'
audit quick_node --level quick --fault $node
audit quick_group --level quick --fault "$group"
for fault in isolated:n7 hang:n7 corrupt:n7:pairs; do
    audit "${fault%%:*}" --level quick --fault $fault
done
audit link --all-pairs --level quick --fault slow-link:n6,n7:0.5
audit cut --all-pairs --level quick --fault cut:n6,n7
accept whole --nodes 16 --stages pairs,cluster --min-bytes 128M --fault "$group"

audit unmended --hosts 'n[6-8]' --fault $node
check "a node that is still slow still fails" gives "fail net.slow-node:n7" node unmended
check "on all its rails" says merged '.findings[0].summary | endswith("all 2 rails")' true
check "and nothing is missing" says merged '[.gaps[] | select(.incomplete)]' '[]'
gpuaudit report merged -o again >again.out
check "it is judged the same again" cmp merged/report.json again/report.json
audit mended --hosts 'n[6-8]'
audit witnesses --hosts n6,n8,n9
check "the failure outlasts its witnesses" gives "fail net.slow-node:n7" node unmended witnesses
check "and so does a repair" gives pass node unmended mended witnesses
audit two --hosts n6,n7 --fault $node
check "without peers it is held to its past" gives "fail net.slow-node:n7" node two
check "which is told" tells merged.out "no later run has cleared it"
audit swapped --hosts 'n[6-8]' --fault slow-node:n6:0.5
check "a new fault takes the place of the old" gives "fail net.slow-node:n6" node swapped
check "a node as slow as the spine still fails" gives "fail net.slow-node:n7 net.tiers:" \
    spine unmended
audit astride --nodes 32 --leaf-nodes 8 --spine-speed 0.5 --hosts 'n[7-9]'
check "one that is alone across it is not blamed" gives "incomplete net.tiers:" spine astride

slow_group="warn net.slow-group:n5,n6,n7,n8"
audit others --hosts 'n[1-3]'
check "other nodes do not clear a group" gives "$slow_group" group others
accept whole_others --nodes 16 --stages pairs,cluster --min-bytes 128M --hosts 'n[1-3]'
all=$(seq -s , -f n%g 16)
slow_sweep="fail perf.cluster-allreduce:$all net.slow-group:n5,n6,n7,n8 perf.scaling:"
check "nor the sweep that it slows" gives "$slow_sweep" whole whole_others
accept halves --nodes 16 --stages pairs,cluster --min-bytes 128M --hosts 'n[1-8]' --fault "$group"
check "nor does a later run that takes it for a spine" gives "$slow_sweep net.tiers:" whole halves
audit outnumbered --hosts 'n[5-10]' --fault "$group"
check "the sound few are not blamed in its place" gives "$slow_group" group outnumbered
audit uplinks --hosts 'n[5-10]'
check "a repaired group passes" gives pass group uplinks
audit fast --nodes 16 --hosts 'n[12-14]'
check "a fast node keeps its pairs with the other fast ones" \
    gives "warn net.uneven:$(seq -s , -f n%g 10)" most fast

audit rest --level quick --hosts 'n[1-6,8-12]'
audit quick_mended --level quick --hosts 'n[6-8]'
check "a node keeps its only pair, so a quick repair passes" gives pass quick_node quick_mended
check "an isolated node outlasts its partners" gives "fail net.unreachable:n7" isolated rest
check "so does one that hangs" gives "fail node.unresponsive:n7" hang rest
check "and one that corrupts" gives "fail data.corrupt:n7" corrupt rest
check "until it is repaired" gives pass corrupt rest quick_mended
audit elsewhere --level quick --seed 101 --hosts 'n[5-10]'
check "a quick run on six nodes has few of their pairs" says elsewhere \
    '[.measurements[] | select(.stage == "pairs") | .nodes | sort] | unique' \
    '[["n10","n9"],["n5","n7"],["n6","n8"]]'
check "so it does not clear a group" gives "$slow_group" quick_group elsewhere
check "a slow path" gives "warn net.slow-link:n6,n7" link elsewhere
check "or a cut one" gives incomplete cut elsewhere
finish
