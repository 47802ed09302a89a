#!/bin/sh
# --anonymize leaves no real name in a folder, and changes no verdict.
# shellcheck disable=SC2317 # The functions are called through check.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/runbook/lib.sh"
no_mpi_leaks

verdicts() {
    jq -c '[.nodes[].name] as $all | [.status, [.checks[].result],
        [.findings[] | [.check, .severity, .confidence, [.nodes[] as $name | $all | index($name)]]]]' \
        "$1/report.json"
}

refuses() {
    message=$1
    shift
    gpuaudit "$@" >refusal 2>&1
    same $? 64 && holds refusal "$message"
}

mkdir apollo
cat >apollo/site.conf <<'CONF'
role = On-Call: Jane Roe, +1 555 0100
role = "hardware: #racks"
mute = odd.driver nodes=n[4-9] until=2999-12-31 reason=ask Roe
ignore-ports = n[1-2]/mlx5_9
CONF
set -- --nodes 5 --leaf-nodes 3 --true-fabric --stages pairs --config apollo/site.conf \
    --expect 'n[1-6]' --fault slow-rail:n2:mlx5_1:0.5 --fault old-driver:n4
gpuaudit simulate "$@" --history history >/dev/null 2>&1
set -- "$@" --fault setting:all:NCCL_TOPO_FILE=/srv/apollo/topo.xml
gpuaudit simulate "$@" --history history --anonymize -o public >public.out 2>public.err
check "the exit status is the verdict's" same $? 2
{ secrets history/latest/report.json && printf '%s\n' n6 leaf1-rail1 apollo Roe racks; } >names
check "no output has a real name" hides names public public.out
check "the verdicts and the order of the nodes are the same" \
    same "$(verdicts public)" "$(verdicts history/latest)"
check "the history keeps the real names" holds history/latest/runbook.txt "Who           #racks"
check "and logs the changed setting" holds history/latest/runbook.txt \
    "NCCL_TOPO_FILE: /srv/apollo/topo.xml, was unset, on n[1-5]"
check "the key is outside the folder" holds public.real-names "$(printf 'host2\tn2')"
check "and private" same "$(stat -c %a public.real-names)" 600
gpuaudit report public -o again >/dev/null
check "an anonymized run is judged and rendered the same again" diff -r public again
gpuaudit report public --anonymize -o public >/dev/null 2>&1
check "anonymizing it once more keeps the true key" holds public.real-names "$(printf 'host2\tn2')"
check "and it takes no config's real names" refuses "is anonymized" report public --config apollo/site.conf
gpuaudit simulate "$@" --history history --quiet >/dev/null 2>&1
check "the next run carries the log on" json_is history/latest/report.json \
    '.setting_log | [.earlier[].edits[].name, (.own | length)]' '["NCCL_TOPO_FILE",0]'

mkdir vendor-files
for file in jobs/samples/hung-job.log jobs/samples/two-runs.txt fabric/samples/ibnetdiscover.txt \
    hardware/samples/hwloc.xml hardware/samples/ibv_devinfo.txt samples/job.sbatch; do
    sed 's/\<n\([0-9]\)\>/zeus-\1/g' "$SRCDIR/tests/explain/$file" >"vendor-files/acme-${file##*/}"
done
gpuaudit explain vendor-files -o plain >/dev/null 2>&1
gpuaudit explain vendor-files -o shown --anonymize --json --real-names key >shown.json 2>/dev/null
{ secrets plain/report.json && printf '%s\n' zeus acme vendor-files east example.org; } >names
check "nor has a report of other tools' files" hides names shown shown.json
check "whose verdicts are the same too" same "$(verdicts shown)" "$(verdicts plain)"
check "--real-names places the key" holds key zeus-1

check "a folder with a real report is refused" refuses "may hold real names" report plain --anonymize -o plain
check "and left as it was" holds plain/report.json zeus-1
gpuaudit report plain --anonymize -o shown >/dev/null 2>&1
check "an anonymized one is replaced" same $? 2
echo zeus-1 >shown/notes.txt
check "unless it holds anything else" refuses shown/notes.txt report plain --anonymize -o shown
mkdir empty
check "the key cannot go into the folder" refuses "outside the folder" \
    report plain --anonymize -o empty --real-names empty/key
check "nor replace another file" refuses "is not a key of aliases" \
    report plain --anonymize -o empty --real-names plain/report.json
check "which is left as it was" holds plain/report.json '"findings"'
gpuaudit report plain --anonymize -o empty --real-names key >/dev/null 2>&1
check "an earlier key is replaced" same $? 2
check "a history needs a folder beside it" refuses "needs -o" simulate --anonymize --history history
check "aliases are not compared with names" refuses "aliases of its own" diff history/latest public
echo "role = Jane" >bad.conf
check "a role needs its name" refuses "bad.conf:1: role: 'Jane' is not of the form" simulate --config bad.conf
finish
