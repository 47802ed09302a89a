# shellcheck shell=sh
# Sourced by the shell tests. SRCDIR and BUILDDIR come from `make check`; each test runs in a
# scratch folder of its own, which is kept when KEEP_SCRATCH is set.
set -u
: "${SRCDIR:?run this through make check}" "${BUILDDIR:?}"
PATH=$BUILDDIR:$SRCDIR/tests/bed:$PATH:/usr/sbin:/sbin
tap_count=0

SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/gpuaudit-test.XXXXXX") || exit
trap '[ -n "${KEEP_SCRATCH:-}" ] || { chmod -R u+w "$SCRATCH"; rm -rf "$SCRATCH"; }' EXIT
cd "$SCRATCH" || exit

# check NAME COMMAND...: passes when the command succeeds, and shows its output otherwise.
check() {
    tap_name=$1
    shift
    tap_count=$((tap_count + 1))
    if "$@" >"$SCRATCH/.check" 2>&1; then
        echo "ok $tap_count - $tap_name"
    else
        echo "not ok $tap_count - $tap_name"
        sed 's/^/# /' "$SCRATCH/.check"
    fi
}

# same GOT WANT
same() {
    [ "$1" = "$2" ] || {
        printf 'got:  %s\nwant: %s\n' "$1" "$2"
        return 1
    }
}

# holds FILE TEXT, lacks FILE TEXT
holds() {
    grep -qF -- "$2" "$1" || {
        cat "$1"
        return 1
    }
}
lacks() {
    [ -f "$1" ] && ! grep -F -- "$2" "$1"
}

# json_is FILE JQ_FILTER WANT: compares jq's compact output.
json_is() {
    same "$(jq -c "$2" "$1")" "$3"
}

# built_with FEATURE: NVIDIA, AMD or VERBS.
built_with() {
    grep -q "define HAVE_$1 1" "$BUILDDIR/src/config.h"
}

# no_mpi_leaks: for a test that need not tell MPI's leaks from ours, which takes a slow unwinder.
# Every test that starts no MPI should call it: a sanitized gpuaudit then runs several times as fast.
no_mpi_leaks() {
    export ASAN_OPTIONS="${ASAN_OPTIONS:-}:fast_unwind_on_malloc=1"
}

skip_all() {
    echo "1..0 # SKIP $1"
    exit 0
}

# Ends the test. Without it the missing plan is a failure, so an early exit cannot pass.
finish() {
    echo "1..$tap_count"
}
