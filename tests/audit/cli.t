#!/bin/sh
# The command line on one machine, with no launcher.
# shellcheck disable=SC2317 # The functions are called through check.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks

# gives STATUS TEXT ARGUMENT...
gives() {
    want=$1 text=$2
    shift 2
    gpuaudit "$@" >out 2>&1
    same $? "$want" && holds out "$text"
}

# refuses TEXT ARGUMENT...: before any test starts, and leaving nothing behind.
refuses() {
    gives 64 "$@" && lacks out "inventory  done" && [ "$(echo gpuaudit-*)" = 'gpuaudit-*' ]
}

fits_80_columns() {
    gpuaudit "$@" | awk 'length > 80 { print; wide = 1 } END { exit wide }'
}

check "--help lists the options" gives 0 "--step-timeout SEC" --help
check "--help fits a terminal" fits_80_columns --help
check "report has help of its own" gives 0 "gpuaudit report [OPTION]... RUN" report --help
check "--version" gives 0 "gpuaudit $(sed -n 's/^PACKAGE_VERSION = //p' "$BUILDDIR/Makefile")" --version
check "an unknown option is refused" refuses "unknown option '--levle'" --levle quick
check "an unknown command is refused" refuses "unknown command 'audit'" audit
check "a misspelt command gets a guess" refuses "did you mean 'report'?" reprot audit
check "and so does an option" refuses "did you mean '--level'?" --levle quick
check "another command's own help is named" refuses "see gpuaudit soak --help" soak --level quick
check "an unknown check points to the list" refuses "gpuaudit checks lists them" checks nothing
check "help is a command too" gives 0 "--step-timeout SEC" help
check "which takes another, and names its page" gives 0 "The manual is gpuaudit-soak(1)." help soak
gpuaudit simulate -q --nodes 2 --level inventory -o own
check "explain sends a report's folder to report" refuses "which \`gpuaudit report\` reads" explain own
check "a bad value is refused with the choices" refuses "not one of standard, inventory" --level=fast
check "a missing value is refused" refuses "--max-bytes needs a value" --max-bytes --quiet
check "contradicting sizes are refused" refuses "larger than --max-bytes" --min-bytes 2M --max-bytes 1M
check "a missing config file is refused" refuses "cannot read absent.conf" --config absent.conf
mkfifo silent.conf
timeout -k 20 2 gpuaudit --config silent.conf >out 2>&1
check "a config file that never comes does not outlast SIGTERM" same $? 124
touch plain-file
check "an output folder that cannot be made is refused" refuses "plain-file" -o plain-file/out
check "an output folder that cannot be written is refused" refuses "cannot write in the folder" -o /proc
check "srun without PMI is refused" env SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0 \
    sh -c 'gpuaudit 2>&1 | grep -e --mpi=pmix'
check "the worker refuses to run by hand" sh -c 'gpuaudit-worker 2>&1 3<&- | grep "only gpuaudit"'

# An empty machine, whatever this one has.
mkdir bare
export GPUAUDIT_SYSROOT="$PWD/bare" LD_LIBRARY_PATH="$BUILDDIR/tests/standin" STANDIN_GPUS=0
check "no GPU is incomplete" gives 3 "INCOMPLETE" -o alone
check "one node gets the mpirun line" holds out "mpirun -H"
check "one node gets the srun line" holds out "--exclusive srun"
check "stages that do not apply are skipped" json_is alone/report.json \
    '[.stages[] | .status]' '["done","skipped","skipped","skipped","skipped"]'
check "the fixed keys are there" json_is alone/report.json \
    '[.format, .simulated, .status, (.nodes[0] | .gpus, (.ports | type)), .measurements]' \
    '[1,false,"incomplete",[],"array",[]]'

remade() {
    gives 3 INCOMPLETE report "$1" -o "$2" && diff -r alone "$2"
}
check "report makes the same files from a folder" remade alone again
check "report makes the same files from report.json" remade alone/report.json again2
check "report names a run that is missing" gives 64 "cannot read absent" report absent
head -c 300 alone/report.json >cut.json
check "report names a run that is cut short" gives 64 "cut.json: " report cut.json

printf '\357\273\277# site\r\nLevel\t= Quick\r\nmax_bytes = 4M\r\n' >site.conf
gpuaudit --config site.conf --max-bytes 1M -o configured >out 2>&1
check "the command line wins over the config file" json_is configured/report.json \
    '.policy | [.level, .max_bytes]' '["quick",1048576]'
echo "SwitchName=leaf Nodes=$(uname -n)" >topology.conf
sed 's/^#\([a-z]\)/\1/; s|/etc/slurm/||' "$SRCDIR/etc/gpuaudit.conf" >sample.conf
check "every line of the sample config is valid" gives 2 site.gpus --config sample.conf -o sample

gpuaudit >/dev/null 2>&1
gpuaudit >/dev/null 2>&1
check "without -o each run gets a new folder" same "$(find gpuaudit-* -name report.json | wc -l)" 2

unset GPUAUDIT_SYSROOT
NCCL_ALGO=Ring DEPLOY_PASSWORD=hunter2 gpuaudit --engine tcp --quiet -o quiet >out 2>&1
check "a network audit of one node passes" same $? 0
check "--quiet prints nothing for a pass" same "$(cat out)" ""
check "NCCL's settings are recorded" holds quiet/report.json '"NCCL_ALGO"'
check "other variables are not" lacks quiet/report.json hunter2

# loses STATUS ARGUMENT...: with a full disk for standard output.
loses() {
    want=$1
    shift
    gpuaudit "$@" >/dev/full 2>out
    same $? "$want" && holds out "cannot write to standard output"
}

check "a lost summary is no pass" loses 3 report quiet
check "unless the folder was saved" loses 0 report quiet -o again
for word in checks --help --version; do
    check "nor is the lost output of $word" loses 3 "$word"
done
finish
