#!/bin/sh
# make install, installcheck and uninstall, and a prefix that has been moved.
# shellcheck disable=SC2016,SC2317 # make and sh -c expand these; check calls the functions.
. "$SRCDIR/tests/lib/tap.sh"
. "$SRCDIR/tests/audit/lib.sh"
many_ranks

# The build is left as it is, whatever the times of its files.
staged() {
    MAKEFLAGS='' make -s -C "$BUILDDIR" -o Makefile -o all -o all-am DESTDIR="$PWD/root" "$@"
}
# place VARIABLE: that folder of the Makefile's, under DESTDIR.
place() {
    staged --eval "it: ; @echo '\$(DESTDIR)\$($1)'" it
}
# In a bed, so that MPI meets none of this machine's networks.
installcheck() {
    MAKEFLAGS='' timeout -s KILL 200 cluster.sh 0 env OMPI_MCA_orte_default_hostfile=none \
        make -s -C "$BUILDDIR" -o Makefile DESTDIR="$PWD/root" installcheck
}
check "make install" staged install
bin=$(place bindir) etc=$(place sysconfdir) data=$(place datadir)
installcheck >said 2>&1
check "make installcheck passes, away from the configured prefix" same $? 0
check "with two ranks" holds said "ok: two ranks"

echo 'seed = 77' >>"$etc/gpuaudit.conf"
"$bin/gpuaudit" --engine tcp -o moved >moved.out 2>&1
check "a moved installation finds its worker and its config" says moved '[.status, .policy.seed]' \
    '["pass",77]'

# with_module MODULEPATH CODE: runs the code in a shell that has loaded the module.
with_module() {
    env -i PATH=/usr/bin:/bin HOME="$PWD" MODULEPATH="$1" sh -c '
        module() { eval "$("$0" sh "$@")"; }
        module load gpuaudit
        '"$2" "${MODULES_CMD:-${LMOD_CMD:-$(command -v modulecmd)}}"
}
check "the module puts the moved program on PATH" \
    same "$(with_module "$data/modulefiles" 'command -v gpuaudit')" "$bin/gpuaudit"
check "and its manual and completion in reach, beside the system's" \
    same "$(with_module "$data/modulefiles" 'echo "$MANPATH $XDG_DATA_DIRS"' | tr -s :)" \
    "$(place mandir): $data:/usr/local/share:/usr/share"
check "unloading it leaves nothing" same "$(with_module "$data/modulefiles" \
    'module unload gpuaudit; echo "$PATH${MANPATH:-}${XDG_DATA_DIRS:-}"')" /usr/bin:/bin
mkdir -p linked/gpuaudit copied/gpuaudit
ln -s "$data"/modulefiles/gpuaudit/* linked/gpuaudit
cp "$data"/modulefiles/gpuaudit/* copied/gpuaudit
check "a link to it leads to the same program" \
    same "$(with_module "$PWD/linked" 'command -v gpuaudit')" "$bin/gpuaudit"
check "a copy of it uses the configured prefix" \
    same "$(with_module "$PWD/copied" 'echo "${PATH%%:*}"')" "${bin#"$PWD/root"}"
check "the completion is where bash-completion looks" \
    cmp "$SRCDIR/etc/gpuaudit.bash" "$data/bash-completion/completions/gpuaudit"

rm "$(place pkglibexecdir)/gpuaudit-worker"
# In place of a missing one, that of the configured prefix would be read.
: >"$data/gpuaudit/reference.conf"
installcheck >faults 2>&1
check "installcheck fails a broken installation" test $? -ne 0
check "it misses the worker" holds faults "FAILED: its worker"
check "and the data" holds faults "FAILED: it has the reference figures"

staged uninstall >/dev/null
check "uninstall leaves only a config that was edited" \
    same "$(find "$PWD/root" ! -type d)" "$etc/gpuaudit.conf"
check "and no folder of its own" same "$(find "$(place prefix)"/* -type d -name gpuaudit)" ""
finish
