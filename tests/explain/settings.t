#!/bin/sh
# explain on settings, and what it does with files, folders and hosts of any format.
# shellcheck source=/dev/null disable=SC2016,SC2317 # Scripts are data here; check calls functions.
. "$SRCDIR/tests/lib/tap.sh"
no_mpi_leaks
cp "$SRCDIR"/tests/explain/samples/* .

settings='[.nodes[].settings[] | .name + "=" + .value] | join(" ")'
remarks='[.inputs[].remarks[] | "\(.kind) \(.line)"] | join(", ")'
objections='[.findings[] | select(.severity != "info") | .check] | unique | join(" ")'

# reads JQ_FILTER WANT ARGUMENT...
reads() {
    filter=$1 want=$2
    shift 2
    same "$(gpuaudit explain --json "$@" | jq -r "$filter")" "$want"
}

# ends STATUS TEXT ARGUMENT...: TEXT is on standard error.
ends() {
    status=$1 text=$2
    shift 2
    gpuaudit explain "$@" >out 2>err </dev/null
    same $? "$status" && holds err "$text"
}

exported='NCCL_BUFFSIZE=16M NCCL_CROSS_NIC=0 NCCL_DEBUG=INFO NCCL_IB_HCA==mlx5_0,mlx5_1'
exported="$exported NCCL_IB_SL=1 NCCL_IB_TIMEOUT=22 NCCL_PLUGIN_TOKEN=(withheld)"
check "a script gives what it exports last" reads "$settings" "$exported" job.sbatch
check "what needs a shell or is not exported is told" reads "$remarks" "note 7, note 8, note 12" job.sbatch
gpuaudit explain job.sbatch -o report >summary
check "its values are judged" holds summary "NCCL_BUFFSIZE=16M"
check "no secret is kept" sh -c '[ -s report/report.json ] && ! grep -r hunter report summary'
gpuaudit report report -o again >/dev/null
check "the report can be made again" diff -r report again
echo 'export NCCL_DEBUG=$(touch ran) NCCL_ALGO=`touch ran`' >hostile.sh
check "nothing is executed" reads "$remarks" "note 1, note 1" hostile.sh
check "as its trace would show" test ! -e ran

check "in an nccl.conf the first line wins, and export sets nothing" reads "$settings" \
    "NCCL_IB_HCA==mlx5_0 NCCL_IB_TIMEOUT=22 export NCCL_DEBUG=WARN" site.conf
check "which is a finding" reads "$objections" env.conf-syntax site.conf
printf 'NCCL_IB_SL=1\n NCCL_IB_TC=41\n' >uneven.conf
check "as is one indented line" reads "$objections" env.conf-syntax uneven.conf
printf 'HOSTNAME=login\nPATH=/bin\nNCCL_DEBUG=a b\nSLURMD_NODENAME=n7\nKEY=x\n' >env.txt
check "env's output names its host" reads '.nodes[0].name + " " + ('"$settings"')' "n7 NCCL_DEBUG=a b" env.txt

# given LINES WANT: the settings, then the remarks and the objections.
given() {
    printf '%b\n' "$1" >given.txt
    reads "[($settings), ($remarks), ($objections)] | join(\"|\")" "$2" given.txt
}
check "a setting before a command is a script's" given 'NCCL_IB_SL=1 TOKEN=x python a.py' "NCCL_IB_SL=1||"
check "a blank in nccl.conf is not" given 'NCCL_TOPO_FILE= /a.xml\nNCCL_IB_SL=1' \
    "NCCL_IB_SL=1 NCCL_TOPO_FILE= /a.xml||env.value"
check "another variable in a value is withheld" given 'NCCL_IB_SL=1 TOKEN=x' "NCCL_IB_SL=1 (withheld)||env.value"
check "a container's list is split only before names" \
    given 'run --env=NCCL_IB_HCA=a,b,TOKEN=x --env NCCL_IB_SL=1,TOKEN=x' "NCCL_IB_HCA=a,b NCCL_IB_SL=1||"
check "appending needs a shell" given 'export NCCL_IB_HCA=a\nNCCL_IB_HCA+=,b' "|note 2|"
check "what is withdrawn is gone" \
    given 'export NCCL_IB_SL=1 NCCL_IB_TC=4 NCCL_DEBUG=WARN\nexport -n NCCL_IB_SL\nenv -u NCCL_IB_TC a' "NCCL_DEBUG=WARN||"
check "ranks that differ lend no host their values" \
    given '0: HOSTNAME=n1\n0: NCCL_IB_SL=1\n0: NCCL_IB_TC=4\n1: HOSTNAME=n2\n1: NCCL_IB_SL=2' "NCCL_IB_TC=4|note 4, note 2|"
seq 3000 | sed 's/^/export NCCL_BUFFSIZE=/' >often.sh
check "a script may set a variable any number of times" reads "($settings) + ($remarks)" NCCL_BUFFSIZE=3000 often.sh

# survives SED_SCRIPT: both samples read the same after it.
survives() {
    for sample in job.sbatch site.conf; do
        sed "$1" $sample >changed.$sample
        reads "$settings" "$(gpuaudit explain --json $sample | jq -r "$settings")" changed.$sample || return
    done
}
check "CRLF changes nothing" survives 's/$/\r/'
check "nor a byte order mark" survives '1s/^/\xef\xbb\xbf/'
check "nor tabs" survives 's/ /\t/g'
check "nor indentation" survives 's/^/    /'
check "nor a prompt and a fence" survives '1s/^/```\nme@n1:~$ cat file\n/; $s/$/\n```/'
check "nor a launcher's tags" survives 's/^/[1,0]<stdout>:/'
printf %s "$(cat job.sbatch)" | iconv -t UTF-16 >wide
check "nor UTF-16 with no final newline, on standard input" reads "$settings" "$exported" <wide

names='[.nodes[].name] | join(" ")'
mkdir -p site/a site/b site/n7
echo NCCL_IB_SL=1 | tee site/a/nccl.conf site/b/nccl.conf >site/n7/nccl.conf
check "files that name no host lend their names, unless their folder has a host's" \
    reads "$names" "a.nccl b.nccl n7" site env.txt
check "settings alone do not make classes of machine" reads '.findings | length' 0 site/a site/b
check "and then merge with it" reads ".nodes[2].settings | length" 2 site env.txt
check "--hosts says whom they describe" reads "$names" "x1 x2" --hosts 'x[1-2]' site.conf

check "the report never replaces what was read" ends 64 "would replace site/a/nccl.conf" site/a -o site/a/.

printf '\nDear all,\n' >site/letter
check "a file that is not recognised is refused with its line" ends 64 "site/letter:2: not recognised" site/letter
check "among others it makes the verdict incomplete" ends 3 "site/letter:2: not recognised" site
mkfifo site/pipe
check "a pipe in a folder is not waited for" ends 3 "site/pipe: no plain file" site
check "a missing file is an error" ends 64 "cannot read absent: No such file" site.conf absent
check "and so is empty input" ends 64 "standard input: it is empty"
gzip -c site.conf >packed
check "a compressed file gets advice" ends 64 zcat packed
head -n 16 job.sbatch >cut.sh
check "a script that is cut short says so" ends 3 "cut.sh:16: the file ends within" cut.sh

field=$SRCDIR/../shared/field
for file in "$field"/env/*; do
    [ -f "$file" ] || continue
    want=$(awk -F '\t' -v file="env/${file##*/}" '$1 == file { sub(/^[^:]*: /, "", $4); print $4 }' \
        "$field/SOURCES.tsv" | sed 's/ ; /\n/g' | LC_ALL=C sort | xargs)
    check "${file##*/} gives its settings, and no failure" \
        reads "($settings)"' + " \(.status | IN("pass", "warn"))"' "$want true" "$file"
done
finish
