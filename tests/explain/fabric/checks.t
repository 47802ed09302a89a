#!/bin/sh
# What is found in a fabric, what is not, and the topology.conf that is made from it.
# shellcheck disable=SC2317 # The functions are called through check.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
. "$SRCDIR/tests/explain/fabric/lib.sh"
cables 4 3 2 >plan
dump <plan >sound
tree='leaf1 Nodes=n[1-4];leaf2 Nodes=n[5-8];leaf3 Nodes=n[9-12];spine1 Switches=leaf[1-3]'

# altered WANT SCRIPT [CABLE...]: the findings once sed has changed the plan, and cables are added.
altered() {
    altered_want=$1 altered_script=$2
    shift 2
    { sed -E "$altered_script" plan && printf '%s\n' "$@"; } | grep . | dump >altered
    finds "$altered_want" altered
}

check "a sound fabric has no finding" finds "" sound
check "each host is on one leaf, whatever its rails" writes "$tree"
cp out/topology.conf written
check "and that file agrees with the fabric" finds "" sound written

check "a narrow link is found" altered "warn net.link-degraded n6 mlx5_1:1" '/^n6 mlx5_1/s/4x/2x/'
check "with both ends" holds out.json "mlx5_1:1 to l2r1 port 2 runs at 2xEDR"
check "a slow uplink is found" altered "warn net.link-degraded l3r0 port 32" '/^l3r0.32/s/EDR/FDR/'
check "a slower rail is no fault" altered "" '/mlx5_1/s/EDR/QDR/'
check "nor are slower storage hosts" altered "" '' 'oss1 mlx5_0|1|l1r0|9|4xFDR' 'oss2 mlx5_0|1|l2r0|9|4xFDR'
check "a lone older host gets a note" altered "info net.link-degraded login mlx5_0:1" '' 'login mlx5_0|1|l1r0|9|4xFDR'
check "unless it has one lane" altered "warn net.link-degraded login mlx5_0:1" '' 'login mlx5_0|1|l1r0|9|1xEDR'
check "a split port gets a note" altered "info net.link-degraded n1,n2 mlx5_0:1" '/^n[12] mlx5_0/s/4x/2x/'
check "but not halves of two ports" altered "warn net.link-degraded n2 mlx5_0:1; warn net.link-degraded n3 mlx5_0:1" \
    '/^n[23] mlx5_0/s/4x/2x/'
check "an older switch gets a note" altered \
    "info net.link-degraded l2r0; info net.link-degraded n5,n6,n7,n8 mlx5_0:1" '/l2r0/s/EDR/FDR/'
check "so does a missing uplink" altered "info net.uplinks l2r1" '/^l2r1.31/d'

check "swapped cables are found" altered "warn net.miscabled n2 mlx5_0:1; warn net.miscabled n2 mlx5_1:1" \
    '/^n2 mlx5_0/s/r0/r1/; /^n2 mlx5_1/s/r1/r0/'
check "with the right switch" json_is out.json '.findings[0].expected' '"mlx5_0:1 on l1r0"'
check "one on another rail of another rack too" altered "warn net.miscabled n2 mlx5_1:1" '/^n2 mlx5_1/s/l1r1.2/l3r0|9/'
check "a host with other adapters is not compared" altered "" '' 'ufm mlx5_1|1|l1r0|9|4xEDR' 'ufm mlx5_2|1|l1r1|9|4xEDR'
check "a fabric without rails has no wrong one" altered "" '/^l.r1/d; /mlx5_1/s/r1./r0|1/'
check "a host with a port down" altered "" '/^n7 mlx5_0/d'
check "stays on its leaf" writes "$tree"
check "a host on a spine" altered "" '' 'sm mlx5_0|1|s1|20|4xEDR'
check "does not make that a leaf" writes \
    'leaf1 Nodes=n[1-4];leaf2 Nodes=n[5-8];leaf3 Nodes=n[9-12];leaf4 Nodes=sm;spine1 Switches=leaf[1-4]'
check "a leaf without hosts" altered "" '/^n(9|1.) /d'
check "is not taken for a core switch" writes 'leaf1 Nodes=n[1-4];leaf2 Nodes=n[5-8];spine1 Switches=leaf[1-2]'
check "a third level" altered "" '/^l3/s/\|s/|t/' 's1|30|c|1|4xEDR' 's2|30|c|2|4xEDR' 't1|30|c|3|4xEDR' 't2|30|c|4|4xEDR'
check "is kept" writes \
    'leaf1 Nodes=n[1-4];leaf2 Nodes=n[5-8];leaf3 Nodes=n[9-12];spine1 Switches=leaf[1-2];spine2 Switches=leaf3;core1 Switches=spine[1-2]'

# differs WANT NODES...: a topology.conf with these leaves, beside the fabric.
differs() {
    differs_want=$1
    shift
    for nodes; do echo "SwitchName=sw$# Nodes=$nodes" && shift; done >conf
    finds "$differs_want" sound conf
}
check "a node on the wrong leaf is found" differs "warn net.topology-mismatch n5" 'n[1-5]' 'n[6-8]' 'n[9-12]'
check "and a forgotten one" differs "warn net.topology-mismatch n12" 'n[1-4]' 'n[5-8]' 'n[9-11]'
check "one that is off gets a note" differs "info net.topology-mismatch n13" 'n[1-4]' 'n[5-8]' 'n[9-13]'
check "so does a coarser file" differs "info net.topology-mismatch n5,n6,n7,n8" 'n[1-8]' 'n[9-12]'
check "and one of other names" differs "info net.topology-mismatch" 'gpu[1-12]'
check "a leaf for each rail is right too" differs "" 'n[1-4]' 'n[1-4]' 'n[5-8]' 'n[5-8]' 'n[9-12]' 'n[9-12]'

# invalid SEVERITY TEXT LINE...
invalid() {
    invalid_severity=$1 invalid_text=$2
    shift 2
    printf 'SwitchName=%s\n' 'a Nodes=n1' "$@" >conf
    finds "$invalid_severity net.topology-invalid ${1%% *}" conf && holds out.json "line 2: switch ${1%% *} $invalid_text"
}
check "a switch defined twice fails" invalid fail "is already defined on line 1" 'a Nodes=n2'
check "an unknown child fails" invalid fail "has a child that is not defined: A" 'b Switches=A'
check "nodes beside switches fail" invalid fail "has both" 'b Switches=a Nodes=n2'
check "a circle fails" invalid fail "has children that lead round" 'b Switches=a,c' 'c Switches=b'
check "an empty switch is a warning" invalid warn "has neither" 'b'
finish
