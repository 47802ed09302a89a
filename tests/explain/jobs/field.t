#!/bin/sh
# explain on real clusters' results and logs, against the answers listed with them.
# shellcheck source=/dev/null disable=SC2016,SC2154,SC2317 # lib.sh sets variables; check calls functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/explain/jobs/lib.sh"
no_mpi_leaks
field=$SRCDIR/../shared/field

# The run in the words of the list's answers.
said='def two: . * 100 | round | tostring | .[:-2] + "." + .[-2:];
    . as $run | .jobs | to_entries[] | (.key + 1) as $round | .value |
    if .source == "test" then
        "\(.test)_perf: \(.ranks) ranks, \(.hosts | length) hosts, \(.row_count) data rows",
        "\(.ranks) ranks, \(.hosts | length) hosts, \(.row_count) data rows",
        "avg \(.average_busbw_gbs)", (select(.outcome == "failed") | "FAILED"),
        (.rows[] as $row | $run.measurements[] | select(.round == $round and .bytes == $row.bytes) |
            "busbw at \(.bytes) B = \(.busbw_gbs | two) out-of-place / \($row.in_place_busbw_gbs | two) in-place")
    else
        "version \(.nccl_versions[])", "nranks \(.ranks)", "WARN lines \(.warnings)", .settings[],
        (.networks[], .transports[], .calls[] | "\(.name | sub(" pointer.*"; "")) x\(.count)")
    end'
claims='([a-z_]+_perf: )?[0-9]+ ranks, [0-9]+ hosts, [0-9]+ data rows|busbw at [^,]*|avg [0-9.]+|FAILED'
claims="$claims|version [0-9.]+|nranks [0-9]+|WARN lines [0-9]+|[A-Za-z0-9/]+ x[0-9]+|NCCL_[A-Z_]+=[^ ]+"

# agrees FILE ANSWERS
agrees() {
    gpuaudit explain --json "$field/$1" >run.json
    jq -r "$said" run.json >got
    echo "$2" | grep -oE "$claims" | grep -vxFf got && return 1
    case $1 in
    *without-mpi*)
        json_is run.json '[.jobs[] | select(.source == "test") | [.ranks, .average_busbw_gbs]]' '[[1,0],[1,0],[1,0],[1,0]]' &&
            json_is run.json '[(.nodes | length), (.measurements | length), .findings[0].check]' '[2,0,"env.separate-runs"]'
        ;;
    *error-12*) json_is run.json '[.status, (.jobs[0].messages[0] | .status, .peer)]' '["fail",12,"10.2.0.5"]' ;;
    *fails*) json_is run.json '[.findings[] | select(.severity == "fail") | .check]' '["node.job-failed"]' ;;
    *slow*) json_is run.json .status '"warn"' ;;
    *) json_is run.json .status '"pass"' ;;
    esac
}

check "there is a gpuaudit to ask" gpuaudit checks node.rank-behind
grep -s '^nccl-\(tests\|logs\)/' "$field/SOURCES.tsv" | cut -f 1,4 >listed
while read -r file answers; do
    check "$file" agrees "$file" "$answers"
done <listed
finish
