#!/bin/sh
# No output goes through a link or a pipe that was planted in its folder, and nothing is removed
# through one. tune --verify's files are in profile/verify.c, and the plugin's in journal.c.
# shellcheck disable=SC2317,SC2016 # Called through check; the inner shells expand the rest.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"
unset NCCL_DEBUG RANK WORLD_SIZE
job=$BUILDDIR/tests/profile/job

# What the links lead to. It looks like a stored run, and like a job's records.
mkdir far
for name in victim report.json .stored n1.7.0.rec n1.7.log; do
    echo kept >far/$name
done
truncate -s 33M far/long
gpuaudit simulate --nodes 2 --level inventory --quiet -o secret --anonymize --real-names far/key
chmod 644 far/key
state() {
    (cd far && find . -printf '%p %y %s %T@\n' | sort)
}
before=$(state)

# spares STATUS COMMAND...
spares() {
    want=$1
    shift
    timeout 120 "$@" >out 2>err
    same "$? $(state)" "$want $before" || ! cat err
}

# refuses CAUSE COMMAND...
refuses() {
    cause=$1
    shift
    spares 64 "$@" && holds err "$cause"
}

# plant symbolic|hard|pipe PATH [FILE_IN_FAR]
plant() {
    rm -f "$2"
    case $1 in
    symbolic) ln -s "$PWD/far/${3:-victim}" "$2" ;;
    hard) ln "far/${3:-victim}" "$2" ;;
    pipe) mkfifo "$2" ;;
    esac
}

set -- gpuaudit simulate --nodes 2 --level inventory --quiet
for run in "$SRCDIR"/tests/formats/1/tune.json "$SRCDIR"/tests/formats/1/profile.json; do
    gpuaudit report "$run" -o all >/dev/null
done
"$@" -o all
for kind in symbolic hard pipe; do
    rm -rf planted && mkdir planted
    for file in all/*; do
        plant $kind "planted/${file#all/}"
    done
    for run in "$SRCDIR"/tests/formats/1/tune.json "$SRCDIR"/tests/formats/1/profile.json; do
        timeout 120 gpuaudit report "$run" -o planted >/dev/null
    done
    check "$kind: a report is written" spares 0 "$@" -o planted
    check "$kind: and each file of an audit, tune and profile is replaced" \
        same "$(find planted -mindepth 1 \( ! -type f -o -links +1 \))" ""
    plant $kind key key
    check "$kind: so is the key to the aliases" spares 0 "$@" -o "secret-$kind" --anonymize \
        --real-names key
    check "$kind: which is private" same "$(stat -c '%F %a' key)" "regular file 600"
done
plant hard key
check "a hard link to another file is not taken for a key" refuses "is not a key" "$@" -o secret \
    --anonymize --real-names key

"$@" --history h
oldest=h/$(readlink h/latest)
for kind in symbolic pipe; do
    plant $kind h/.lock
    check "$kind: a history's lock is refused" refuses "cannot open h/.lock: it is " "$@" --history h
done
plant hard h/.lock
for name in .run.new .run.old .latest.new latest 20200101-000000; do
    rm -f h/$name && ln -s ../far h/$name
done
plant symbolic "$oldest/runbook.txt"
plant hard "$oldest/drain.sh"
check "a history is added to and pruned past links" spares 0 "$@" --history h --keep 1
check "the old run is gone, and the new one there" test ! -e "$oldest" -a -s h/latest/runbook.txt

mkdir linked
ln -s ../far linked/records
check "profile refuses a link in the place of its records" refuses "records: it is a link" \
    gpuaudit profile -o linked -- true
ln -s far gpuaudit-profile-job
check "and of a folder that it names itself" refuses "gpuaudit-profile-job: it is a link" \
    env TORCHELASTIC_RUN_ID=job gpuaudit profile -- true
mkdir -p open/records
chmod 777 open/records
for kind in symbolic pipe; do
    plant $kind open/records/lock
    check "$kind: its lock is refused" refuses "records/lock: it is " gpuaudit profile -o open -- true
done
rm open/records/lock
check "it cuts no log short through a hard link" spares 0 gpuaudit profile --method log -o open -- \
    sh -c 'ln far/long open/records/n1.8.log'
check "and closes its records to others" same "$(stat -c %a open/records)" 755
ln -s far records
check "the plugin does not follow a link to its folder" spares 0 env \
    NCCL_PROFILER_PLUGIN="$BUILDDIR/libnccl-profiler-gpuaudit.so" \
    NCCL_PROFILER_GPUAUDIT_RECORDS="$PWD/records" "$job" ddp together=1

mkdir -m 1777 shared
mkdir mine
ln -s ../mine shared/own
check "the user's own link is followed" spares 0 "$@" -o shared/own
check "to its folder" test -s mine/report.json

# Only root can give a link away. core/file.c tests the rule itself for everyone.
ln -s ../far shared/theirs
ln -s shared/theirs indirect
if chown -h 12345 shared/theirs 2>/dev/null; then
    cause="theirs is a link that another user has put in a shared folder"
    touch far/.lock
    mkdir far/records
    before=$(state)
    for path in shared/theirs shared/theirs/new indirect; do
        check "another user's link in a sticky folder is refused: $path" refuses "$cause" "$@" -o $path
    done
    check "as a history" refuses "$cause" "$@" --history shared/theirs --keep 1
    check "and by profile" refuses "$cause" gpuaudit profile -o shared/theirs -- true
    chown 12345 open/records
    check "as are another user's records" refuses "another user's" gpuaudit profile -o open -- true
    check "one that takes the folder's place during a job is not followed" spares 0 \
        gpuaudit profile -o shared/late -- sh -c 'mv shared/late shared/gone && mv shared/theirs shared/late'
    check "and is named" holds err "late is a link that another user has put"
fi
finish
