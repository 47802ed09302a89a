#!/bin/sh
# gpuaudit profile leaves a job as it is, inside and outside launchers.
# shellcheck disable=SC2317,SC2016 # The functions are called through check, and jobs expand these.
# shellcheck source=tests/lib/tap.sh
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
export job="$BUILDDIR/tests/profile/job"
unset NCCL_DEBUG NCCL_DEBUG_FILE RANK WORLD_SIZE

# await COMMAND...
await() {
    deadline=$(($(date +%s) + 120))
    until "$@" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt $deadline ] || return 1
        sleep 0.05
    done
}

# refuses STATUS TEXT ARGUMENT...
refuses() {
    status=$1 text=$2
    shift 2
    gpuaudit profile "$@" 2>refused
    same $? "$status" && holds refused "$text"
}
: >plain
check "it needs a command" refuses 64 "needs a command"
check "or else --from" refuses 64 "runs no command" --from x -- true
check "whose folder must have records" refuses 64 "cannot read x/records" --from x
check "a folder that cannot be made stops it before the job" refuses 64 plain -o plain/x -- touch ran
check "which did not run" test ! -e ran
check "a missing command is status 127" refuses 127 "cannot run no-such-job" -o x no-such-job
check "and one that cannot run 126" refuses 126 "Permission denied" -o x ./plain

printf 'in\0put' | gpuaudit profile -q -o through sh -c 'cat; echo "$1" >&2; echo 3 >&3; exit 42' \
    sh --secret >out 2>err 3>third
check "the exit status is the job's" same $? 42
check "so are input, output and other descriptors" same "$(tr '\0' - <out) $(cat err third | xargs)" \
    "in-put --secret 3"
check "without NCCL the profile is incomplete" json_is through/report.json \
    '[.status, .profile.source, .profile.exit_status, .profile.program]' '["incomplete","empty",42,"sh"]'
check "the arguments are not kept" lacks through/report.json secret
dispositions() {
    (trap '' HUP && "$@" grep -E '^Sig(Blk|Ign)' /proc/self/status && "$@" ls /proc/self/fd)
}
check "the job inherits the same signals and descriptors" same \
    "$(dispositions gpuaudit profile -q -o x)" "$(dispositions env)"
(ulimit -f 500 && gpuaudit profile -q --method plugin -o x "$job" ddp)
check "a limit on file sizes does not kill the job" same $? 0
check "and what it cut off is owned up to" holds x/profile.txt "calls are missing from 2 records"
gpuaudit profile -q --method plugin -o x sh -c 'ulimit -f 8 && exec "$job" ddp'
check "a record without its calls is no job without calls" json_is x/report.json \
    '[.status, .findings]' '["incomplete",[]]'
(ulimit -f 1 && gpuaudit profile -o x sh -c 'exit 5' 2>/dev/null)
check "a report that cannot be written leaves the status alone" same $? 5
gpuaudit profile -o gone sh -c '"$job" ddp && rm -r gone && exit 6' 2>err
check "so does a folder that vanishes" same "$? $(grep -c gone/records err)" "6 1"
check "a file system that hangs does not hang the job" \
    timeout -s KILL 120 gpuaudit profile --method plugin -o x "$job" ddp stuck=1
check "nor does a folder that cannot be written harm it" env NCCL_PROFILER_GPUAUDIT_RECORDS="$PWD/plain/x" \
    NCCL_PROFILER_PLUGIN="$BUILDDIR/libnccl-profiler-gpuaudit.so" "$job" ddp

# has_calls NAME: of the job that still runs.
has_calls() {
    rm -rf peek
    gpuaudit profile --from "$1" -o peek
    json_is peek/report.json '[.profile.ranks[].calls, .profile.steps]' '[126,126,39]'
}
is_gone() {
    ! grep -s '^State:.[^Z]' "/proc/$1/status"
}
for signal in TERM KILL; do
    gpuaudit profile -q -o $signal "$job" ddp together=1 stay=1 >staying &
    check "a running job can be read" await has_calls $signal
    await grep staying staying
    kill -$signal $!
    wait $! 2>/dev/null
    check "SIG$signal passes through" same "$(kill -l $?)" $signal
    check "to the job" await is_gone "$(cut -d ' ' -f 2 staying)"
done
check "a killed job leaves a profile" json_is TERM/report.json \
    '.profile | [.signal, .exit_status, .step_ms]' '[15,null,100]'
check "and a killed gpuaudit its records" has_calls KILL

# Signals are passed on in the order of their numbers, so a second USR1 would come before the USR2.
setsid gpuaudit profile -q -o x sh -c 'trap "echo USR1" USR1; trap "echo USR2; exit 7" USR2
    echo ready; while :; do sleep 0.05; done' >signals 2>/dev/null &
await grep ready signals
kill -USR1 -$!
await grep USR1 signals
kill -USR2 $!
wait $!
check "a signal to the group reaches the job once" same "$? $(xargs <signals)" "7 ready USR1 USR2"

gpuaudit profile -q -o x sh -c 'trap "exit 8" 40; echo ready; while :; do sleep 0.05; done' >rare &
await grep ready rare
kill -40 $!
wait $!
check "so does a real-time signal to gpuaudit" same $? 8

# The ranks wait for each other as real ones do, and then end one after the other.
cat >rank <<'RANK'
#!/bin/sh
touch "came.$RANK"
until [ -e "go.$RANK" ]; do sleep 0.05; done
exec "$job" ddp ranks=3
RANK
chmod +x rank
inside=gpuaudit-profile-a-b-29500
for time in first second; do
    rm -f came.* go.*
    pids=
    for rank in 0 1 2; do
        RANK=$rank WORLD_SIZE=3 TORCHELASTIC_RUN_ID=none MASTER_ADDR=a/b MASTER_PORT=29500 \
            gpuaudit profile ./rank 2>rank.$rank &
        pids="$pids $!"
    done
    await test -e came.0 -a -e came.1 -a -e came.2
    rank=0
    for pid in $pids; do
        touch go.$rank
        wait "$pid"
        rank=$((rank + 1))
    done
    check "inside torchrun the ranks share a folder, the $time time" json_is $inside/report.json \
        '[.status, .profile.ranks[].rank]' '["pass",0,1,2]'
    check "and only the last to end reports" same "$(grep -l PASS rank.*)" rank.2
done

# As over ssh, the other node gets only what mpirun sends.
cat >agent <<'AGENT'
#!/bin/sh
exec env -i PATH="$PATH" ASAN_OPTIONS="${ASAN_OPTIONS:-}" UBSAN_OPTIONS="${UBSAN_OPTIONS:-}" \
    TMPDIR=/run/tmp /run/on "$@"
AGENT
chmod +x agent
NO_PCI=1 timeout -s KILL 300 cluster.sh 2 sh -c '
    cp agent /run/agent
    export OMPI_MCA_plm_rsh_agent=/run/agent OWN=1
    gpuaudit profile -q -o outside sh -c "mpirun -x OWN \"\$job\" ddp"
    mpirun "$BUILDDIR/gpuaudit" profile -q sh -c "touch came.\$(hostname)
        until [ -e came.n1 ] && [ -e came.n2 ]; do sleep 0.05; done; exec \"$job\" ddp"' >bed 2>&1
check "mpirun says nothing" same "$(grep -v setpgid bed)" ""
check "outside it, even in a script with -x, all ranks are recorded" json_is outside/report.json \
    '[.status, .profile.ranks[].rank]' '["pass",0,1]'
check "and inside it" json_is gpuaudit-profile-[0-9p]*/report.json \
    '[.status, .profile.ranks[].rank]' '["pass",0,1]'

mkdir -p mpi5 mpich old/bin new/bin
printf '#!/bin/sh\necho "$@" "$(env | sed -n "s/^OMPI_.*_list=//p")"\n' | tee mpich/mpirun >mpi5/mpirun
chmod +x mpi*/mpirun
: >mpi5/ompi_info
launched() {
    gpuaudit profile -q --method plugin -o x "$1/mpirun" -np 2 a
}
check "Open MPI 5 is given -x" same "$(launched mpi5)" \
    "-x NCCL_PROFILER_PLUGIN -x NCCL_PROFILER_GPUAUDIT_RECORDS -np 2 a "
check "unless the user has a list" same "$(OMPI_MCA_mca_base_env_list=A launched mpi5)" \
    "-np 2 a A;NCCL_PROFILER_PLUGIN;NCCL_PROFILER_GPUAUDIT_RECORDS"
mkdir -p home/.openmpi
echo 'mca_base_env_list = A' >home/.openmpi/mca-params.conf
printf '#!/bin/sh\nenv | grep _internal # mca_base_env_list\n' | tee open >listed
echo ': mpirun --mca mca_base_env_list A' >>listed
check "or has one in its files, beside which mpirun would refuse the job" same \
    "$(HOME=$PWD/home launched mpi5)" "-np 2 a "
check "or in its arguments" same "$(gpuaudit profile -q -o x sh open --mca mca_base_env_list A)" ""
check "or in a script" same "$(gpuaudit profile -q -o x sh listed)" ""
check "which is noted" holds x/profile.txt "Open MPI has its own"
check "though a comment sets none" gpuaudit profile -q -o x sh open
check "MPICH is given no -x" same "$(launched mpich)" "-np 2 a "

# Each is a Python environment whose wheel and whose path for the loader both have such an NCCL.
for age in old new; do
    mkdir -p $age/lib/python3.12/site-packages/nvidia/nccl/lib
    { head -c 65530 /dev/zero && [ $age = old ] || echo NCCL_PROFILER_PLUGIN; } >$age/libnccl.so.2
    cp $age/libnccl.so.2 $age/lib/python3.12/site-packages/nvidia/nccl/lib
    printf '#!/bin/sh\necho "${NCCL_DEBUG_FILE:+log}"; [ $# = 0 ] || exec "$job" "$@"\n' >$age/bin/python3
    chmod +x $age/bin/python3
done
# guesses WHEEL LIBRARY [ARGUMENT]...
guesses() {
    wheel=$1 library=$2
    shift 2
    env -u PYTHONPATH HOME=/none PATH="$PWD/$wheel/bin" LD_LIBRARY_PATH="$PWD/$library" \
        "$BUILDDIR/gpuaudit" profile -q -o guess python3 "$@"
}
check "a new NCCL gets no log" same "$(guesses new new)" ""
check "where it may be old, the user's own log stays" same "$(NCCL_DEBUG=WARN guesses new old)" ""
check "nor is it risked on nodes that may not see the folder" same \
    "$(guesses new old '/usr/bin/srun a' 2>&1)" ""
check "otherwise both are tried" same "$(guesses new old ddp)" log
check "and no call is counted twice" json_is guess/report.json \
    '.profile | [.source, .ranks[].calls]' '["gpu-time",126,126]'
NCCL_DEBUG=WARN guesses old old ddp release=21 >/dev/null
check "an old NCCL falls back to the log" json_is guess/report.json \
    '.profile | [.source, .ranks[].calls, (.notes | length)]' '["log",126,126,1]'

gpuaudit profile -q --method log -o huge sh -c '"$job" ddp together=1 release=21
    log=$(ls huge/records/*.log)
    for size in 10M 20M 30M 1G; do truncate -s $size "$log" && echo >>"$log"; done'
check "a log is cut to what is read" same "$(stat -c %s huge/records/*.log)" 33554432
check "with a note" holds huge/profile.txt "only the first 32 MiB of 1 log"

moved() {
    mkdir -p moved/bin moved/libexec/gpuaudit &&
        cp "$BUILDDIR/gpuaudit" moved/bin || return
    moved/bin/gpuaudit profile -o x true 2>&1 | grep "cannot read the plugin $PWD/moved/libexec" &&
        cp "$BUILDDIR/libnccl-profiler-gpuaudit.so" moved/libexec/gpuaudit &&
        moved/bin/gpuaudit profile -o x "$job" ddp && json_is x/report.json .profile.step_ms 100
}
check "a moved prefix finds its plugin" moved
gpuaudit profile -q -o x true
check "an empty profile leaves no earlier workload" test ! -e x/workload.conf
finish
