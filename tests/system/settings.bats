# Other launchers' variables, --mca and parameter files.
# shellcheck disable=SC2016,SC2030,SC2031
load common

# Runs --dry-run with the leading NAME=VALUE words in its environment.
plan() {
    local variables=()
    while [[ ${1-} == [A-Z]*=* ]]; do
        variables+=("$1")
        shift
    done
    capture env "${variables[@]}" pando run --dry-run "$@"
}

# The plan succeeded quietly, and has these hosts with these ranks.
placed() {
    same "$status $(<err)" '0 '
    same "$(awk '/^HOST /{ on = 1; next } !NF { on = 0 } on { print $1, $3 }' out | xargs)" "$1"
}

# The plan has these choices of settings, each as "CHOICE < SOURCE", and no others.
chose() {
    same "$status $(<err)" '0 '
    same "$(sed -n '/^CHOICE /,/^$/p' out | sed -E '1d; /^$|the command line$/d; s/  +/ < /' | sort)" \
        "$(printf '%s\n' "$@" | sort)"
}

# The command succeeded, and said this once.
remarked() {
    same "$status $(wc -l <err)" '0 1'
    grep -Eq "^pando: $1" err
}

# A remote shell that notes its arguments, and fails.
make_shell() {
    mkdir -p bin
    printf '#!/bin/sh\necho "%s $*" >"%s/called"\nexit 1\n' "$1" "$PWD" >"bin/$1"
    chmod +x "bin/$1"
}

SLURM=('SLURM_JOB_NODELIST=n[1-3]' 'SLURM_TASKS_PER_NODE=2(x3)')

@test "the manual's list is current, and its examples print what it shows" {
    diff <(sed -n '/^### /,$p' "$TOP/docs/settings.md") <(pando run --help-settings)
    sed -n '/^```console/,/^```$/p' "$TOP/docs/settings.md" | awk '/^```console/ { n++ } !/^```/ { print >("example." n) }'
    for example in example.*; do
        capture bash -c "exec 2>&1; $(sed -n 's/^\$ //p' "$example")"
        same "$(<out)" "$(grep -v '^\$ ' "$example")"
    done
}

@test "every setting in the list is accounted for by --dry-run, and names an option that exists" {
    local name prefix
    : >unheard
    while read -r name; do
        [[ $name == [a-z]* ]] && prefix=OMPI_MCA_ || prefix=
        plan "$prefix$name=1"
        cat out err >>all
        # These only qualify another setting, or show its result.
        [[ $name =~ _delimiter|_RESPECT_|MV2_THREADS_|MV2_SHOW_ ]] || grep -q "$prefix$name" out err || echo "$name" >>unheard
    done < <(pando run --help-settings | cut -d '|' -f 2 | grep -o '`[^`]*`' | tr -d '`')
    same "$(grep -E 'unknown option|has no option' all)" ''
    same "$(<unheard)" ''
}

@test "hosts come from each launcher's setting, however it is given" {
    printf 'a:2\nb\n' >hosts
    for name in HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE PALS_HOSTFILE {OMPI,PRTE}_MCA_{orte,prte}_default_hostfile; do
        plan "$name=hosts"
        placed 'a 0-1 b 2'
        chose "-f hosts < $name"
    done
    for words in '--mca orte_default_hostfile hosts' '-gmca orte_default_dash_host a:2,b' '--prtemca prte_default_hostfile hosts' \
        '-genv I_MPI_HYDRA_HOSTS_GROUP a:2,b' '-env HYDRA_HOST_FILE hosts' '-x PALS_HOSTLIST=a:2,b'; do
        # shellcheck disable=SC2086
        plan $words
        placed 'a 0-1 b 2'
    done
    plan PALS_HOSTLIST=a:2,b -n 1 true : -n 2 true
    placed 'a 0-1 b 2'
    plan HYDRA_HOST_FILE=hosts -n 1 true : -n 2 true
    placed 'a 0-1 b 2'
    plan I_MPI_HYDRA_HOST_FILE=absent
    failed 1 'I_MPI_HYDRA_HOST_FILE: cannot open the host file absent'
    plan PALS_HOSTFILE=<(echo c)
    placed 'c 0'
}

@test "an option wins, then the command line's settings, a tune file, the environment and -am" {
    echo 'rmaps_base_n_pernode = 3' >three
    echo '-mca rmaps_base_n_pernode 5' >five
    plan PALS_PPN=4 -host a -am five --tune three -genv I_MPI_PERHOST 2 -ppn 1
    placed 'a 0'
    plan PALS_PPN=4 -host a -am five --tune three -genv I_MPI_PERHOST 6 -genv I_MPI_PERHOST 2
    placed 'a 0-1'
    plan PALS_PPN=4 -host a -am five --tune three,five
    placed 'a 0-2'
    plan PALS_PPN=4 -host a -am five
    placed 'a 0-3'
    plan PALS_PPN= -host a -am five
    placed 'a 0-4'
    plan PALS_PPN=4 I_MPI_PERHOST=2 -host a
    placed 'a 0-1'
    grep -x 'not used: PALS_PPN=4: I_MPI_PERHOST wins' out
    plan I_MPI_PERHOST=2 -host a --map-by ppr:3:node
    placed 'a 0-2'
    plan I_MPI_HYDRA_HOST_FILE=absent -host c
    placed 'c 0'
}

@test "settings place and bind ranks as their options do" {
    echo 'rank 0=b slot=1' >ranks
    local view=(-host 'a:4,b:4' --topology 'package:2 core:2 pu:2') setting options expected
    while IFS='|' read -r setting options; do
        # shellcheck disable=SC2086
        plan "${view[@]}" $options
        same "$status" 0
        expected=$(grep -E '^(rank |[ab] )' out)
        # shellcheck disable=SC2086
        plan $setting "${view[@]}"
        same "$setting: $status $(<err) $(grep -E '^(rank |[ab] )' out)" "$setting: 0  $expected"
    done <<'END'
OMPI_MCA_rmaps_base_mapping_policy=node|--map-by node
OMPI_MCA_rmaps_base_bynode=true|--map-by node
MPICH_RANK_REORDER_METHOD=0|--map-by node
PRTE_MCA_mapby=ppr:1:package:PE=2|--map-by ppr:1:package:PE=2
OMPI_MCA_rmaps_ppr_n_persocket=1|--map-by ppr:1:package
OMPI_MCA_rmaps_base_pernode=1|-ppn 1
OMPI_MCA_rmaps_base_ranking_policy=node|--rank-by node
OMPI_MCA_hwloc_base_binding_policy=socket|--bind-to package
PRTE_MCA_hwloc_default_binding_policy=none|--bind-to none
PALS_NRANKS=2 OMPI_MCA_hwloc_base_cpu_set=4-7|-n 2 --cpu-set 4-7
OMPI_MCA_hwloc_base_use_hwthreads_as_cpus=1|--use-hwthread-cpus
OMPI_MCA_rmaps_rank_file_path=ranks|--rankfile ranks
HYDRA_BINDING=hwthread HYDRA_MAPPING=socket|-bind-to hwthread -map-by socket
PALS_NRANKS=3 PALS_PPN=2 PALS_DEPTH=2 PALS_CPU_BIND=depth|-n 3 -ppn 2 --cpus-per-rank 2 --cpu-bind depth
I_MPI_PIN_DOMAIN=socket OMPI_MCA_hwloc_base_binding_policy=none|-genv I_MPI_PIN_DOMAIN socket
END
    plan OMPI_MCA_rmaps_base_no_oversubscribe=1 -host a:2 -n 3
    failed 1 '.*; --nooversubscribe comes from OMPI_MCA_rmaps_base_no_oversubscribe$'
    plan OMPI_MCA_rmaps_base_no_oversubscribe=1 -host a:2 -n 3 --oversubscribe
    placed 'a 0-2'
    plan I_MPI_PERHOST=all -host a
    chose '-ppn all < I_MPI_PERHOST'
    plan PALS_NRANKS=3 PALS_HOSTLIST=a:3
    same "$(grep -c '^hosts: 1, from PALS_HOSTLIST$\|^ranks: 3, from PALS_NRANKS$' out)" 2
}

@test "no variable undoes an option that counts or lists the CPUs" {
    local view=(--report-bindings --topology 'package:2 core:4 pu:1' -n 2)
    for options in '--cpu-list 4-7' '--map-by package:PE=2' '--cpus-per-rank 3'; do
        # shellcheck disable=SC2086
        plan "${view[@]}" $options
        expected=$(grep '^rank ' out)
        for setting in OMPI_MCA_hwloc_base_binding_policy=none I_MPI_PIN=off I_MPI_PIN_PROCESSOR_LIST=0,1; do
            # shellcheck disable=SC2086
            plan "$setting" "${view[@]}" $options
            same "$setting $(grep '^rank \|^binding' out)" "$setting $expected"
        done
    done
}

@test "a binding from the environment that the host cannot give stops no job" {
    for setting in I_MPI_PIN_PROCESSOR_LIST=4000-4001 'I_MPI_PIN_DOMAIN=[ff000000000000000000000000000000]' \
        OMPI_MCA_hwloc_base_cpu_set=4000-4001 PALS_CPU_BIND=list:4000:4001; do
        capture env "$setting" pando run --launcher local -host a:2,b:2 echo ran </dev/null
        failed 0 'on [ab], the binding that the environment sets is not obeyed: '
        same "$(xargs <out)" 'ran ran ran ran'
    done
    launch -n 2 -genv I_MPI_PIN_PROCESSOR_LIST 4000-4001 true
    failed 1 '.*cannot bind'
    OMPI_MCA_hwloc_base_binding_policy=core launch -n 2 --cpu-list 4000-4001 true
    failed 1 '.*cannot bind'
}

@test "a setting does not lead a job out of its allocation" {
    echo n2 >inside
    echo elsewhere >outside
    for name in HYDRA_HOST_FILE OMPI_MCA_orte_default_hostfile; do
        plan "${SLURM[@]}" $name=inside
        placed 'n1 0-1 n2 2-3 n3 4-5'
    done
    plan "${SLURM[@]}" I_MPI_HYDRA_HOST_FILE=inside
    placed 'n2 0'
    plan "${SLURM[@]}" --mca orte_default_hostfile inside
    placed 'n2 0'
    plan "${SLURM[@]}" I_MPI_HYDRA_HOST_FILE=outside
    remarked 'I_MPI_HYDRA_HOST_FILE=outside is not obeyed: elsewhere is not in the allocation of Slurm'
    plan "${SLURM[@]}" I_MPI_PERHOST=1
    remarked 'I_MPI_PERHOST=1 is not obeyed: .*I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0'
    plan "${SLURM[@]}" I_MPI_PERHOST=1 I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=off
    placed 'n1 0 n2 1 n3 2'
}

@test "what cannot be obeyed is said once, and the library's settings not at all" {
    OMPI_MCA_rmaps_base_mapping_policy=sideways launch -host a,b true
    remarked 'OMPI_MCA_rmaps_base_mapping_policy=sideways is not obeyed: '
    launch --mca rmaps_dist_device mlx5_0 --mca rmaps_dist_device mlx5_0 true
    remarked '--mca rmaps_dist_device=mlx5_0 is not obeyed: --map-by nic'
    I_MPI_PERHOST=$'\e[2Jtwo' launch true
    remarked 'I_MPI_PERHOST=[^[:cntrl:]]*two is not obeyed: [^[:cntrl:]]*$'
    launch -env I_MPI_PERHOST 2 true : true
    remarked '-env I_MPI_PERHOST=2 is not obeyed: it can only be set for all programs'
    I_MPI_FABRICS=shm MV2_USE_CUDA=0 launch --mca pml ob1 --pmixmca ptl_base_verbose 0 --prtemca odls_base_cutoff 9 \
        printenv OMPI_MCA_pml PMIX_MCA_ptl_base_verbose PRTE_MCA_odls_base_cutoff I_MPI_FABRICS
    printed ob1 0 9 shm
}

@test "what sites, Slurm and conda set for everybody changes no login" {
    echo '# none yet' >default-hosts
    local everybody=(OMPI_MCA_plm=slurm 'OMPI_MCA_plm_rsh_agent=ssh : rsh' OMPI_MCA_plm_ssh_agent=false
        {HYDRA,I_MPI_HYDRA}_BOOTSTRAP=slurm I_MPI_HYDRA_BOOTSTRAP_EXEC=srun I_MPI_HYDRA_IFACE=absent0 OMPI_MCA_oob_tcp_if_include=lo
        {{OMPI,PRTE}_MCA_plm_slurm_args,I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS}"=--external-launcher"
        OMPI_MCA_orte_default_hostfile=default-hosts PALS_TRANSFER=0 I_MPI_JOB_TIMEOUT=-1)
    plan "${everybody[@]}"
    chose
    plan "${everybody[@]}" "${SLURM[@]}"
    chose
    plan "${SLURM[@]}" OMPI_MCA_plm=rsh OMPI_MCA_plm_rsh_agent=env OMPI_MCA_plm_rsh_args=-x I_MPI_HYDRA_BOOTSTRAP=ssh I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=-x
    chose
    plan "${SLURM[@]}" HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher OMPI_MCA_plm_slurm_args=--mpi=none
    chose '--launcher-args --mpi=none < OMPI_MCA_plm_slurm_args'
    plan "${everybody[@]}" "${SLURM[@]}" --mca plm rsh --mca plm_rsh_args -x
    chose '--launcher ssh < --mca plm' '--launcher-args -x < --mca plm_rsh_args'
    plan PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_rmaps_base_bynode=1
    chose '--oversubscribe < PRTE_MCA_rmaps_default_mapping_policy' '--map-by node < OMPI_MCA_rmaps_base_bynode'
    OMPI_MCA_hwloc_base_binding_policy=core launch -n $(($(nproc) + 1)) true
    printed
}

@test "the remote shell and its words come from settings, for jobs and for other commands" {
    make_shell ssh
    make_shell other
    PATH=$PWD/bin:$PATH
    OMPI_MCA_plm_rsh_agent='absent : other -q : ssh' capture pando run --mca plm_rsh_args '-p 2222' -host a true
    [[ $(<called) == 'other -p 2222 -q a '* ]]
    HYDRA_LAUNCHER_EXEC=other capture pando run --prtemca plm_ssh_agent 'ssh -p 7' -host a true
    [[ $(<called) == 'ssh -p 7 '* ]]
    for command in 'run true' boot check cache; do
        rm called
        # shellcheck disable=SC2086
        I_MPI_HYDRA_HOSTS_GROUP=b I_MPI_HYDRA_BOOTSTRAP_EXEC=other I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=-4 capture pando $command
        [[ $(<called) == 'other -4 b '* ]]
    done
    plan --mca plm_rsh_agent ./absent
    remarked '--mca plm_rsh_agent=./absent is not obeyed: ./absent cannot be run'
    I_MPI_HYDRA_BOOTSTRAP=fork capture pando run -host a,b echo in
    printed in in
}

@test "settings pass variables, label lines, choose directories and limit time" {
    B=b OMPI_MCA_mca_base_env_list='A=0;A=1;B;C=3;UNSET' launch -genvnone -x C=4 sh -c 'echo $A $B $C ${UNSET-none}'
    printed '1 b 4 none'
    launch --mca mca_base_env_list_delimiter + --mca mca_base_env_list 'A=1;2+B=3' printenv A B
    printed '1;2' 3
    A=1 B=2 PALS_ENVALL=0 PALS_ENVLIST=B launch sh -c 'echo ${A-none} $B'
    printed 'none 2'
    OMPI_MCA_orte_tag_output=1 launch echo a
    printed '[1,0]<stdout>:a'
    OMPI_MCA_orte_tag_output=1 launch -l echo a
    printed '[0] a'
    PALS_LABEL=1 PALS_WDIR=/ launch -host a pwd : pwd
    printed 'a 0: /' 'a 1: /'
    I_MPI_JOB_TIMEOUT=0.1 launch sleep 600
    same "$status" 124
}

@test "parameter files are read as people save them, and a fault has its line" {
    printf '\xef\xbb\xbf# tuning\r\n\r\n  btl = "self, tcp" \r\n-x A=1 -x B --mca pml ucx # why\r\n--mca pml "o b"\r\n-x C = 3' >tune
    B=2 OMPI_MCA_pml=cm launch -genvnone --tune tune -x A=0 sh -c 'echo "$OMPI_MCA_btl/$OMPI_MCA_pml/$A$B$C"'
    printed 'self, tcp/o b/023'
    OMPI_MCA_pml=cm launch -am tune,ft-mpi printenv OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_mca_base_param_file_prefix
    printed cm 'self, tcp' tune,ft-mpi
    printf 'a = 1\n--mca pml\n' >bad
    launch --tune bad true
    failed 1 '--tune: bad:2: --mca needs a key and a value'
    launch -tune -n 1 echo Intel
    printed Intel
    launch --tune absent true
    failed 1 '--tune: cannot open the parameter file absent'
}

@test "a rank's own job leaves the outer job's settings alone, but obeys the rank's" {
    PALS_NRANKS=2 launch --mca orte_tag_output 1 pando run echo in
    printed '[1,0]<stdout>:in' '[1,1]<stdout>:in'
    PALS_NRANKS=1 launch env PALS_NRANKS=2 pando run echo in
    printed in in
    launch --mca orte_default_dash_host a:2 pando run echo in
    printed in in
    launch pando run --dry-run
    same "$status $(grep -c '^CHOICE\|^not used' out)" '0 0'
}

@test "Open MPI does not bind itself by a policy that an option has overridden" {
    OMPI_MCA_hwloc_base_binding_policy=core launch --bind-to none printenv OMPI_MCA_orte_bound_at_launch
    printed 1
}

@test "real logins take their port and their network from settings" {
    in_cluster --hosts 1 <<'END'
ssh n1 /usr/sbin/sshd -f "$CLUSTER/sshd_config" -p 2222
port=(sh -c 'echo $(uname -n) ${SSH_CONNECTION##* }')
pando run --mca plm_rsh_args '-p 2222' -host n1 "${port[@]}"
echo n1 >hosts
I_MPI_HYDRA_HOST_FILE=hosts PRTE_MCA_plm_ssh_agent='ssh -p 2222 : rsh' pando run "${port[@]}"
network=$(ip -o -4 route show scope link | awk '{ print $1; exit }')
OMPI_MCA_oob_tcp_if_include=absent0,$network pando run -host n1 printenv PANDO_TCP_INTERFACE | grep -cxF "$network"
END
    printed 'n1 2222' 'n1 2222' 1
}
