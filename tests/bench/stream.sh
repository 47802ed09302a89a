#!/bin/sh
# stream.sh BUILDDIR: does explain stream a log? Pipes it 256 MiB and 1 GiB of the calls of 512
# ranks, one of which skips the last but one. Needs `make check` to have built scale_usage.
set -eu
if [ $# -ne 1 ] || [ ! -x "$1/gpuaudit" ] || [ ! -x "$1/tests/bench/scale_usage" ]; then
    echo "usage: stream.sh BUILDDIR   (after make check)" >&2
    exit 64
fi
# shellcheck source=/dev/null
. "$(dirname "$0")/../explain/jobs/lib.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The line of a call has a little over 140 bytes.
for mib in 256 1024; do
    count=$((mib * 1048576 / 140 / 512))
    named=$(calls 512 $count odd=77 skip=$((count - 1)) |
        "$1/tests/bench/scale_usage" "$scratch/usage" "$1/gpuaudit" explain --json - |
        jq -r '[.jobs[].lags[].rank] | join(",")')
    echo "$mib $(cat "$scratch/usage") ${named:--}" >>"$scratch/runs"
done

awk '
    function target(what, held) { print (held ? "pass  " : "FAIL  ") what; failed += !held }
    BEGIN { print "log MiB   CPU s  peak MiB  rank named" }
    { printf "%7d %7.2f %9d  %s\n", $1, $3, $4, $5; cpu[NR] = $3; peak = $4; named = $5 }
    END {
        target("the rank is named, and no other", named == 77)
        target("under 200 MiB", peak < 200)
        target(sprintf("at most 5 times the time of a quarter: %.1f", cpu[2] / cpu[1]), cpu[2] <= 5 * cpu[1])
        exit failed > 0
    }' "$scratch/runs"
