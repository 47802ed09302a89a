#!/bin/sh
# Expected bandwidth on simulated clusters, from the command line.
# shellcheck source=tests/lib/tap.sh
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks

# gives WANT OPTION...: the status and the checks that warn or fail.
gives() {
    want=$1
    shift
    gpuaudit simulate -o run --nodes 6 "$@" >run.out 2>&1
    json_is run/report.json '[.status] + [.findings[] | select(.severity != "info") | .check]
        | join(" ")' "\"$want\"" || {
        cat run.out
        return 1
    }
}

for hardware in nvswitch pcie; do
    check "a sound $hardware cluster passes" gives pass --hardware $hardware --level acceptance
    check "and every result is judged" json_is run/report.json \
        '[.expectations[].grade] | [unique, length >= 8]' '[["pass"],true]'
    check "one that is slow throughout fails, once" gives "fail perf.rail" --hardware $hardware \
        --level acceptance --fault slow-node:all:0.5
done
check "topology.txt gives the best GPUs" holds run/topology.txt "4 GPUs: CUDA_VISIBLE_DEVICES="
gpuaudit report run -o again >again.out 2>&1
check "the report is made again from report.json" cmp run/topology.txt again/topology.txt
jq 'del(.checks, .references)' run/report.json >early.json
gpuaudit report early.json -o early >early.out 2>&1
check "a run from before there were figures gets the installed ones" \
    cmp run/topology.txt early/topology.txt

check "a quick audit fails too" gives "fail perf.rail" --level quick --fault slow-node:all:0.5
check "so does one by verbs" gives "fail perf.rail" --engine verbs --fault slow-node:all:0.5
check "rails that are slow only together fail acceptance" \
    gives "fail perf.cluster-allreduce perf.scaling" --level acceptance --fault slow-together:all:0.5
echo 'contract = all_reduce size=4G busbw=500' >contract.conf
check "a contract's size is measured" gives "fail site.contract" --config contract.conf
check "one by TCP only warns" gives "warn perf.rail" --engine tcp --fault slow-node:all:0.05
check "one slow node is named by its peers alone" gives "fail net.slow-node" \
    --fault slow-node:n2:0.3
check "a slow path that slows the whole cluster somewhat is a warning" gives "warn net.slow-link" \
    --all-pairs --fault slow-link:n1,n2:0.5
check "one that cripples it is a failure" gives "fail perf.cluster-allreduce net.slow-link" \
    --all-pairs --fault slow-link:n1,n2:0.07
check "which blames no more nodes" json_is run/report.json '[.findings[].nodes]' '[[],["n1","n2"]]'
check "so is a group that is as slow to the rest" gives "fail perf.cluster-allreduce net.slow-group" \
    --nodes 8 --fault 'slow-group:n[1-2]:0.07'
check "a node that fails needs no second failure" gives "fail net.slow-node" --fault slow-node:n2:0.07
check "an oversubscribed spine is no fault" gives pass --nodes 32 --leaf-nodes 8 \
    --oversubscription 4 --level acceptance --stages pairs,cluster
finish
