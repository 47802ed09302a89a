#!/bin/sh
# Audits of simulated MI300X nodes.
# shellcheck source=/dev/null disable=SC2016 # The filters are jq's.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
found='[.findings[] | "\(.severity) \(.check) \(.nodes | join(",")) \(.device)"]'

simulate() {
    rm -rf out
    gpuaudit simulate --hardware mi300x -o out "$@" >stdout 2>stderr
}

# edited JQ_FILTER: judges the first run again, with a change.
edited() {
    rm -rf out
    jq "$1" sound.json >run.json && gpuaudit report -o out run.json >stdout 2>stderr
}

simulate --nodes 3
cp out/report.json sound.json
check "a sound cluster passes" json_is sound.json '[.status, .findings]' '["pass",[]]'
check "two GPUs are held to 48 GB/s and eight to 313, and both pass" json_is sound.json \
    '[.expectations[] | select(.stage == "intra" and .collective != "copy_to_peer")
      | [.bottleneck, (.expected_gbs | round), .grade]] | sort' \
    '[["1 XGMI link",48,"pass"],["7 XGMI links",313,"pass"]]'

edited '(.measurements[] | select(.stage == "intra" and .collective == "all_reduce").busbw_gbs) /= 2'
check "half of that on every node fails" json_is out/report.json \
    '.findings[] | select(.check == "perf.all-reduce") | [.severity, (.fix | test("amd-smi xgmi"))]' \
    '["fail",true]'

edited '(.measurements[] | select(.collective == "copy_within_gpu") | .busbw_gbs, .algbw_gbs) *= 0.55'
check "HIP's copy within a GPU may stay far below the memory's peak" json_is out/report.json "$found" '[]'

edited '.nodes[1].gpus[].memory_partition = "NPS4"
    | .nodes[].gpus[].model = "AMD Instinct MI250X" | .nodes[2].gpus[4].xgmi.links_up = 6'
check "a partition mode or a number of links that is unlike the peers'" json_is out/report.json \
    "$found" '["warn odd.partition n2 GPU[0-7]","warn odd.xgmi n3 GPU4"]'

# Four links in a package, as on an MI250, make those pairs faster than the rest.
edited '.nodes |= .[:1] | .nodes[].gpus |= (. as $all | map(.model = "AMD Instinct MI250X" | .index as $own
        | (.xgmi.peers[] | select(.pci as $pci | $all[] | select(.pci == $pci).index % 2 != $own % 2).links) = 4))
    | .stages |= .[:3] | .measurements |= map(select(.nodes == ["n1"] and .stage != "pairs")
        | if .collective == "all_reduce" or (.devices | length) == 2 and (.devices | map(.[3:] | tonumber) | add % 2) == 1
          then .busbw_gbs *= 4 | .algbw_gbs *= 4 | .time_us /= 4 else . end)'
check "pairs with fewer links by design are not slow" json_is out/report.json "$found" '[]'

edited '(.measurements[] | select(.nodes == ["n2"] and .collective == "sendrecv").transports) = ["SHM"]'
check "RCCL going through host memory" json_is out/report.json "$found" '["warn xgmi.unused n2 GPU[0-7]"]'

edited '.nodes[0].gpus[].vendor = "nvidia" | .nodes[].gpus[0].health.temperature_c = 100'
check "a finding on both vendors' nodes has the fix for each" json_is out/report.json \
    '.findings[] | select(.check == "gpu.temperature").fix | test("nvidia-smi.*On AMD nodes: .*amd-smi")' true

simulate --nodes 8 --fault xgmi-down:n2:1,5 --fault xgmi-errors:n3:6 --fault slow-gpu:n4:2:0.5 \
    --fault slow-rail:n6:3:0.5 --fault old-driver:n7
check "each fault is named, and nothing else" json_is out/report.json "$found | sort" \
    '["fail gpu.slow n4 GPU2","fail net.slow-node n6 GPU3 mlx5_3:1","fail xgmi.down n2 GPU[1,5]","fail xgmi.errors n3 GPU6","warn gpu.slow-pair n2 GPU1,GPU5","warn odd.driver n7 "]'
check "the slow nodes sit out the cluster stage" json_is out/report.json \
    '[.measurements[] | select(.stage == "cluster").nodes[]] | unique | map(select(. == "n4" or . == "n6"))' '[]'
check "no finding speaks of NVIDIA" json_is out/report.json \
    '[.findings[] | del(.retest) | .[] | strings | select(test("nvidia|nvlink|xid|cuda|\\bNCCL\\b"; "i"))]' '[]'

gpuaudit simulate --fault xgmi-down:n1:0,1 2>stderr
check "hardware without XGMI has none to lose" holds stderr "this hardware has no XGMI"
finish
