include "common";

def spread: "\(length) pairs, \(min | rounded(3)) to \(max | rounded(3)) GB/s,"
            + " median \(median | rounded(3))";

completed(["gpu", "pairs", "cluster"]),
(report
 | check((.nodes | length) == 8; "nodes: \(.nodes | map(.name) | listed)"),
   (results("pairs") + results("cluster") | through_nccl("NET/Socket")),
   ([.findings[] | select(.check == "net.slow-node") | .device]
    | check(. == ["eth0"]; "the slow device: \(listed) (eth0)")),
   # Each pair's best result at its largest size, since a retest clears a disturbed first try.
   (results("pairs") | group_by([.round, .nodes]) | map(max_by(.bytes))
    | group_by(.nodes | sort) | map(max_by(.busbw_gbs))
    | map(select(any(.nodes[]; . == "n3")) | .busbw_gbs) as $slow
    | map(select(all(.nodes[]; . != "n3")) | .busbw_gbs) as $others
    | (($slow | median) / ($others | median)) as $share
    | note("with n3: \($slow | spread)"),
      note("without n3: \($others | spread)"),
      check($share >= 0.4 and $share <= 0.65;
            "n3 has \($share * 100 | round)% of the others' speed (40 to 65)"))),
([lines("audit/topology.txt")[] | capture("^ *(?<node>n[0-9]+) .* (?<percent>[0-9]+)% .*<- slow")]
 | check(map(.node) == ["n3"] and (.[0].percent | tonumber | . >= 40 and . <= 65);
         "marked slow in topology.txt: \(map("\(.node) at \(.percent)%") | listed)"))
