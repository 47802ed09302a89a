#!/bin/sh
# explain on a folder of results that can be compared.
# shellcheck source=/dev/null disable=SC2016,SC2154,SC2317 # lib.sh sets variables; check calls functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/explain/jobs/lib.sh"
no_mpi_leaks

for kind in fast:360 slow:200 mild:340; do table all_reduce A,B 8 "${kind#*:}" >"${kind%:*}"; done
table all_reduce A,B 8 360 wrong=9 >wrong
failed all_reduce A,B 8 "NCCL failure common.cu:1 'remote process exited or there was a network error'" >dead

# pairs NAME WANT PATTERN KIND: all pairs of six nodes, with those that match of another kind.
pairs() {
    awk -v odd="$3" -v kind="$4" 'BEGIN {
        for (a = 1; a <= 6; a++) for (b = a + 1; b <= 6; b++) {
            file = (a b) ~ odd ? kind : "fast"
            while ((getline line < file) > 0) {
                sub(/ A /, " n" a " ", line); sub(/ B /, " n" b " ", line); sub(/^A:/, "n" a ":", line)
                print line > ("pairs/" a b)
            }
            close(file)
        } }'
    check "$1" reads "$objections" "$2" pairs
}
mkdir pairs
pairs "pairs that differ a little pass" "" 3 mild
pairs "a slow link" "warn net.slow-link n2,n5" 25 slow
pairs "a slow group" "warn net.slow-group n5,n6" '[1-4][56]' slow
pairs "a node that fails with all" "fail net.unreachable n4" 4 dead
pairs "a pair that fails" "fail node.job-failed n2,n5" 25 dead
pairs "many that fail share a finding" "fail node.job-failed " '[1-3][4-6]' dead
pairs "a node that corrupts data" "fail data.corrupt n2" 2 wrong
pairs "a slow node" "fail net.slow-node n3" 3 slow
check "is not named with high confidence" reads '.findings[0] | .confidence, (.observed | test("no retest"))' "medium
true" pairs
check "and its pairs get no other finding" reads "$notes" "" pairs
gpuaudit explain pairs -o first >/dev/null
gpuaudit report first -o second >/dev/null
check "the stored run gives the same outputs" diff -r first second
check "a lone pairing cannot tell which end" reads "$objections, .findings[0].confidence" "warn net.slow-link n3,n4
low" pairs/12 pairs/34 pairs/56

table alltoall n1,n3 8 88 >other-test
table all_reduce n2,n5 4 180 >fewer-ranks
table all_reduce n5,n1 8 30 top=4194304 >smaller
check "only like is compared with like" reads "$objections" "" pairs/12 pairs/56 pairs/45 other-test fewer-ranks smaller

for node in 1:470 2:468 3:380 4:471; do table all_reduce "n${node%:*}" 8 "${node#*:}"; done >alone
check "nodes by themselves" reads "$objections" "warn gpu.slow-node n3" alone
failed all_reduce n1,n2 8 "CUDA failure common.cu:1 'system not yet initialized'" >run
check "a CUDA failure is the node's own" reads "$objections" "fail node.error n1" run
finish
