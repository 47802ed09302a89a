# shellcheck shell=sh disable=SC2034 # The filters are for the tests that source this.
# shellcheck source=/dev/null
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
cp "$SRCDIR"/tests/explain/hardware/samples/* .

remarks='[.inputs[].remarks[] | "\(.kind) \(.line)"] | join(", ")'
objections='[.findings[] | select(.severity != "info") | "\(.severity) \(.check) \(.device)"] | join(", ")'
matrix='[.nodes[].gpus[] | .gpu_paths + .port_paths | join(" ")] | join(", ")'
ports='[.nodes[].ports[] | "\(.device):\(.port) \(.state)"] | join(", ")'

# reads JQ_FILTER WANT ARGUMENT...
reads() {
    filter=$1 want=$2
    shift 2
    same "$(gpuaudit explain --json "$@" 2>/dev/null | jq -r "$filter")" "$want"
}

# edited FILE SED_SCRIPT JQ_FILTER WANT
edited() {
    sed "$2" "$1" >edited.txt && reads "$3" "$4" edited.txt
}

# refused FILE SED_SCRIPT TEXT
refused() {
    sed "$2" "$1" >edited.txt
    gpuaudit explain edited.txt 2>err
    same $? 64 && holds err "$3"
}
