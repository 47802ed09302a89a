#!/bin/sh
# Reading ibnetdiscover's output and topology.conf, for explain and for --fabric.
# shellcheck disable=SC2016,SC2317 # The $ are jq's; the functions are called through check.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
. "$SRCDIR/tests/explain/fabric/lib.sh"
full=$samples/ibnetdiscover.txt
conf=$samples/topology.conf

check "a sound dump has no finding" finds "" "$full"
check "and passes what it could be checked for" json_is out.json \
    '[.status, (.checks[] | select(.result == "pass").check)]' '["pass","net.link-degraded","net.uplinks"]'
check "hosts are taken from descriptions that have one" json_is out.json \
    '[.fabric.devices[] | select(.kind != "switch") | [.kind, .host, .device, .aggregation]] | sort' \
    '[["ca","","",false],["ca","","",true],["ca","n1","mlx5_0",false],["ca","n2","HCA-1",false],["ca","n3","mlx5_0",false],["router","","",false]]'
check "a switch is read whole" json_is out.json \
    '.fabric.devices[] | select(.lid == 3) | [.guid, .description, .model, .port_count, .ports[0]]' \
    '["0x00000000000000b1","the \"top\" one","0xd2f0",41,{"port":1,"lid":null,"peer":"0x00000000000000a1","peer_port":39,"width":4,"speed":"HDR"}]'
check "the tree is drawn" holds out/topology.txt '  |- east: n[1-2]'
check "and given to Graphviz" sh -c 'dot -Tsvg out/topology.dot | grep -F "the &quot;top&quot; one"'
check "and to Slurm" writes 'leaf1 Nodes=n[1-2];leaf2 Nodes=n3;spine1 Switches=leaf[1-2]'
gpuaudit report out -o again >/dev/null
check "report.json makes all of that again" diff -r out again

check "-p is read" finds "" "$samples/ibnetdiscover-p.txt"
check "with its open ports, and both ports of an adapter" json_is out.json \
    '[.fabric.devices[] | [.host, (.ports[] | [.port, .width, .speed, .peer_port])]]' \
    '[["",[3,null,"???",null],[2,4,"FDR10",2],[1,4,"FDR10",1]],["n1",[2,4,"FDR10",2]],["n1",[1,4,"FDR10",1]]]'

check "a topology.conf is read" finds "" "$conf"
check "in any case, with comments and continued lines" json_is out.json \
    '[.fabric.slurm_switches[] | [.line, .name, .nodes, .switches, .link_speed]]' \
    '[[2,"rack1",["n1","n2","login"],[],200],[3,"rack2",["n3","gpu08-ib","gpu09-ib"],[],null],[7,"top",[],["rack1","rack2"],null]]'
check "and none is written from it" test ! -e out/topology.conf

# reads_alike FILE
reads_alike() {
    explain "$1"
    want=$(jq -c '.fabric | del(.slurm_switches[].line)' out.json)
    { printf '\357\273\277' && sed 's/$/\r/' "$1"; } >windows
    tr ' ' '\t' <"$1" >tabbed
    { printf 'me@n1:~$ cat it\n```\n' && expand "$1" | sed 's/^/    /' && echo '```'; } >pasted
    printf %s "$(cat "$1")" >unended
    for variant in windows tabbed pasted unended; do
        explain $variant
        same "$status $(cat err)" "0 " &&
            json_is out.json '.fabric | del(.slurm_switches[].line)' "$want" || return
    done
}
for sample in "$samples"/*; do
    check "${sample##*/} reads the same however it was saved" reads_alike "$sample"
done

sed -E 's/ [0-9]+x[A-Z]DR.*//' "$full" >old
check "a dump without rates is read" finds "" old
check "but does not pass for its links" json_is out.json \
    '.checks[] | select(.check == "net.link-degraded").result' '"not_checked"'
head -n 36 "$full" >short
check "a dump that ends early is incomplete" tells 3 "short:36: cut short" short
check "which its topology.conf says" holds out/topology.conf "NOT WHOLE"
sed '20s/"S-0*a2"/"S-a2"/; 19s/"S-0*a2"/"S-a2"/' "$full" >bent
check "a damaged line is named" tells 3 "bent:19: this line begins like" bent
check "and its ports go to no other switch" json_is out.json '[.fabric.devices[0].ports[].port]' '[1,2,39,41]'
check "the same dump twice is one" finds "" "$full" "$full"
sed 's/lid 13 4xHDR/lid 13 4xEDR/' "$full" >later
check "two that differ are not blended" tells 3 "later:20: port 1 of" "$full" later
sed 's/n3 mlx5_0/n1 mlx5_0/' "$full" >twins
explain twins
check "two machines of one name have none" writes 'leaf1 Nodes=n2;spine1 Switches=leaf1'

# refuses TEXT LINE...
refuses() {
    refuses_text=$1
    shift
    printf '%s\n' 'SwitchName=a Nodes=n1' "$@" >bad
    tells 64 "bad:2: this topology.conf is left out: $refuses_text" bad
}
check "an unknown key is refused" refuses "'Node' is none of" 'SwitchName=b Node=n2'
check "so is a broken host list" refuses "'n[2-' is not a host list" 'SwitchName=b Nodes=n[2-'
check "and one that is too long" refuses "there are more than" 'SwitchName=b Nodes=n[1-9999]x[1-9999]'
check "and a wrapped line" refuses "this is only a part" 'Nodes=n2'
check "and a missing continuation" refuses "it ends within" "SwitchName=b \\"
check "and an Include" refuses "Include is not" 'Include more.conf'
check "and blocks" refuses "blocks and rings" 'BlockName=b1 Nodes=n[1-18]'
check "and a second file" tells 3 "one has been read already" "$conf" "$conf"

simulate() {
    gpuaudit simulate --engine tcp --stages pairs --progress none -o sim "$@" >sim.out 2>&1
}
# unusable FILE TEXT
unusable() {
    simulate --fabric "$1"
    same $? 64 && holds sim.out "$2" && test ! -e sim
}
echo 'SwitchName=a Switches=b' >orphan
echo 'NCCL_DEBUG=INFO' >settings
check "--fabric refuses a missing file" unusable none "cannot read none"
check "a cut one" unusable short "short:36: cut short"
check "an invalid one" unusable orphan "orphan:1: switch a has a child that is not defined: b"
check "and one of another format" unusable settings "neither ibnetdiscover's output nor"
gpuaudit run --level inventory --fabric orphan -o real >real.out 2>&1
check "so does run" same "$? $(grep -c 'orphan:1:' real.out)" "64 1"

printf 'SwitchName=sw%s Nodes=n[%s]\n' a 1,5,9,13 b 2,6,10,14 c 3,7,11,15 d 4,8,12,16 >mixed
echo "fabric = $PWD/mixed" >site.conf
simulate --config site.conf --fault slow-group:n2,n6,n10,n14:0.5
check "a topology.conf names the slow group's switch" json_is sim/report.json \
    '[.findings[] | [.check, .device, (.retest | test("--fabric /.*/mixed"))]]' '[["net.slow-group","swb",true]]'
check "and the first round stays within the leaves" json_is sim/report.json \
    '[.measurements[] | select(.round == 1).nodes | map(.[1:] | tonumber) | (.[0] - .[1]) % 4 | fabs] | unique' '[0]'
simulate --leaf-nodes 4 --fault 'slow-group:n[5-8]:0.5'
printf 'SwitchName=sw%s Nodes=n[%s]\n' a 1-4 b 5-8 c 9-12 d 13-15 >plain
gpuaudit report sim --fabric plain -o named >/dev/null
check "report names it afterwards, and tells of a node that the file lacks" json_is named/report.json \
    '[.findings[] | [.check, .device, .nodes[-1]]]' '[["net.slow-group","swb","n8"],["net.unmapped","","n16"]]'

field=$SRCDIR/../shared/field/fabric
# census FILE STATUS WANT: switches, adapters and the rates of the port lines.
census() {
    explain "$field/$1"
    same $status "$2" && json_is out.json '.fabric.devices | [map(select(.kind == "switch")),
        map(select(.kind == "ca")) | length] + ([.[].ports[] | "\(.width)x\(.speed)\(if .peer == ""
        then " open" else "" end)"] | group_by(.) | map("\(length) \(.[0])"))' "$3"
}
if [ -d "$field" ]; then
    check "field: an NDR fabric" census ibnetdiscover-ndr-dgx.txt 1 '[40,582,"2228 4xNDR"]'
    check "field: in which one host has two cables swapped" json_is out.json \
        '[.findings[] | select(.severity != "info") | [.check, (.nodes | length)]]' \
        '[["net.miscabled",1],["net.miscabled",1]]'
    check "field: a lone adapter" census ibnetdiscover-lone-hca.txt 3 '[0,1]'
    check "field: -p" census ibnetdiscover-p-ports-edr.txt 0 \
        '[4,3,"1 4x??? open","7 4xEDR","1 4xSDR open"]'
    check "field: the manual's example" census ibnetdiscover-manpage-2007.txt 1 '[2,4,"2 1xSDR","12 4xSDR"]'
    check "field: a topology.conf" finds "" "$field/topology-two-level.conf"
    check "field: of four leaves and a root" json_is out.json \
        '[.fabric.slurm_switches[] | [.name, (.nodes, .switches | length)]]' \
        '[["s0",4,0],["s1",2,0],["s2",2,0],["s3",2,0],["s4",0,4]]'
fi
finish
