#!/bin/sh
# Runs and a history that earlier releases stored must open whole. If this fails, mend the reader:
# the folders beside this file never change. Keys may be added, and findings reworded.
# shellcheck disable=SC2317,SC2016 # Called through check; jq expands the rest.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks

# What the judge works out afresh from the rest.
judged='.status, .classes, .expectations, .scaling, .checks, .findings, .history.open, .history.news,
    .jobs[].appraisal, .setting_log.own'

# gives STATUS COMMAND...
gives() {
    want=$1
    shift
    "$@" >out 2>err
    same $? "$want" || ! cat err
}

# Any verdict, and no complaint.
runs() {
    "$@" --quiet=yes >out 2>err
    [ $? -le 3 ] && same "$(cat err)" ""
}

# keeps OLD NEW [FILTER]: every value of OLD is at the same place in NEW.
keeps() {
    same "$(jq -c --slurpfile new "$2" "def lost(\$now): if type == \"object\" or type == \"array\"
            then keys[] as \$key | [\$key] + (.[\$key] | lost(\$now[\$key]))
            else select(. != \$now) | [] end;
        ${3:-del($judged)} | [limit(5; lost(\$new[0]))]" "$1")" '[]'
}

opens() {
    runs gpuaudit report "$1" -o again && keeps "$1" again/report.json
}

# fails FILE: the checks that fail, with their nodes.
fails() {
    jq -c '[.findings[] | select(.severity == "fail") | [.check] + .nodes] | unique' "$1"
}

has_every_key() {
    "$BUILDDIR/tests/formats/keys" >keys && same "$(grep -vxFf keys "$1")" ""
}

for folder in "$SRCDIR"/tests/formats/[0-9]*; do
    format="format ${folder##*/}"
    check "$format: every key keeps its type and its words" has_every_key "$folder/keys.txt"
    for run in "$folder"/*.json; do
        check "$format: ${run##*/} opens, and loses no value" opens "$run"
    done
done

one=$SRCDIR/tests/formats/1
cp -R "$one/history" h
chmod -R u+w h
set -- h/2*
sound=$1 slow=$2
ln -s "${slow#h/}" h/latest
sed '/^switch = 1/d; s/^switch = 0.*/switch = 0: gpu gpu nic/; s/^sockets.*/sockets = 1/' \
    "$SRCDIR/etc/hardware/pcie.conf" >small.conf
simulate() {
    gpuaudit simulate --hardware ./small.conf --nodes 3 --level quick --min-bytes 16M \
        --max-bytes 32M --progress none "$@"
}

check "a stored run is judged again" gives 2 gpuaudit report h/latest -o slow
check "loses no value" keeps "$slow/report.json" slow/report.json
check "and still has its fault" same "$(fails slow/report.json)" '[["net.slow-node","n2"]]'
check "two are compared" gives 2 gpuaudit diff "$sound" "$slow"
check "and the fault is new" holds out net.slow-node
check "one serves as a baseline" runs simulate --baseline "$sound" -o based
check "with the figures that it gave then" keeps "$slow/report.json" based/report.json \
    '{baseline} | del(.baseline.path)'
check "the history is read" gives 0 gpuaudit history h
check "with both runs" holds out "history: 2 runs"
check "a run is added to it" runs simulate --history h --keep 1
check "which knows the earlier two, and what has cleared" json_is h/latest/report.json \
    '[(.history.past | length), any(.history.news[]; .. == "net.slow-node")]' '[2,true]'
check "the baseline is spared, and unchanged" diff -r "$sound" "$one/history/${sound#h/}"
check "the other is pruned" test ! -e "$slow"

# As jq -S would leave it: the number comes after keys that this release cannot read.
echo '{"classes": 7, "format": 999, "nodes": {}}' >later.json
refused() {
    gives 64 "$@" && holds err "later.json: format 999 needs a newer gpuaudit"
}
check "a later format is refused by report" refused gpuaudit report later.json
check "by diff" refused gpuaudit diff "$sound" later.json
check "and as a baseline" refused simulate --baseline later.json -o none
cp later.json h/latest/report.json
check "a history is read without it" gives 0 gpuaudit history h
check "and says why" grep "a later release's run: .* needs a newer gpuaudit" err
finish
