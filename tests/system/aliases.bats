#!/usr/bin/env bats
# Pando under other launchers' names, and the variables that their wrapper scripts read.
# shellcheck disable=SC2016,SC2154
load common

BIN=$STAGE/lib/pando/bin
OF_OPEN_MPI=(mpiexec.openmpi mpirun.openmpi orterun prterun oshrun shmemrun)
OF_MPICH=(mpiexec.hydra mpiexec.mpich mpirun.mpich mpiexec.mpd)

# first_word NAME WORD...: the first of the words that the version has, as tools look for them.
first_word() {
    local version word
    version=$("$BIN/$1" --version)
    for word in "${@:2}"; do
        [[ $version != *"$word"* ]] || { echo "$word" && return; }
    done
}

horovod_finds() {
    first_word "$1" 'Open MPI' OpenRTE 'IBM Spectrum MPI' MPICH 'Intel(R) MPI'
}

cp2k_finds() {
    first_word "$1" HYDRA OpenRTE 'Open MPI' Intel
}

@test "each launcher's name starts a job, and srun is left alone" {
    for name in mpiexec mpirun "${OF_OPEN_MPI[@]}" "${OF_MPICH[@]}"; do
        capture "$BIN/$name" -np 2 printenv PMI_RANK </dev/null
        printed 0 1
    done
    [[ ! -e $BIN/srun ]]
}

@test "an alias's version begins with Pando's own, which is one line" {
    own=$(pando --version)
    [[ $own =~ ^pando\ [0-9.]+$ ]]
    same "$(pando -V) $(pando run --version) $(pando run -V)" "$own $own $own"
    for name in mpiexec mpirun mpirun_rsh "${OF_OPEN_MPI[@]}" "${OF_MPICH[@]}"; do
        for option in --version -version -V -info --info; do
            capture "$BIN/$name" "$option"
            same "$name $status $(head -1 out) $(<err)" "$name 0 $own "
            sed -n 2p out | grep -q '^Stands in for '
        done
    done
    pando run -info | grep -q 'Stands in for HYDRA'
}

@test "tools find the family that a name belongs to" {
    for name in "${OF_OPEN_MPI[@]}"; do
        same "$(horovod_finds "$name"), $(cp2k_finds "$name")" 'Open MPI, OpenRTE'
    done
    for name in "${OF_MPICH[@]}"; do
        same "$(horovod_finds "$name"), $(cp2k_finds "$name")" 'MPICH, HYDRA'
    done
    same "$(horovod_finds mpirun), $(cp2k_finds mpiexec)" 'Open MPI, HYDRA'
    same "$(first_word mpiexec.hydra 'Intel(R) MPI Library')" 'Intel(R) MPI Library'
    same "$(first_word mpirun_rsh MPICH 'Open MPI' MVAPICH)" MVAPICH
    same "$("$BIN/mpirun" --version | grep -c 'Open MPI')" 1
    # ESPResSo's build asks for a least version, by these patterns.
    "$BIN/mpiexec" --version | grep -Eq '\(Open(RTE| MPI)\) 4\.1'
    "$BIN/mpiexec.mpich" --version | grep -Eq 'Version: +5\.0'
}

@test "the options that Horovod then gives Open MPI work" {
    A=1 capture "$BIN/mpirun" --launcher local --allow-run-as-root --tag-output -np 2 -H a:1,b:1 \
        -bind-to none -map-by slot -mca pml ob1 -mca btl ^openib -x A printenv A </dev/null
    printed '[1,0]<stdout>:1' '[1,1]<stdout>:1'
}

# A script that prints the distinct values of each kind of variable.
write_wrapper() {
    cat >wrapper <<'END'
one() { for name; do printenv "$name" || echo unset; done | sort -u | paste -sd/; }
echo "$(one PMI_RANK OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK MPIRUN_RANK PALS_RANKID PMIX_RANK)" \
    "$(one PMI_SIZE OMPI_COMM_WORLD_SIZE MV2_COMM_WORLD_SIZE MPIRUN_NPROCS)" \
    "$(one MPI_LOCALRANKID PALS_LOCAL_RANKID PMI_LOCAL_RANK {OMPI,MV2,MVP}_COMM_WORLD_LOCAL_RANK)" \
    "$(one MPI_LOCALNRANKS PALS_LOCAL_SIZE PMI_LOCAL_SIZE {OMPI,MV2,MVP}_COMM_WORLD_LOCAL_SIZE)" \
    "$PALS_NODEID" "$(tr '\0' '\n' </proc/$$/environ | cut -d= -f1 | sort | uniq -d | grep -cE '^[MOP]')"
END
}

@test "wrappers find their rank, size, local rank and local size by each launcher's variables" {
    write_wrapper
    launch -host a:1,b:2 bash wrapper
    printed '0 3 0 1 0 0' '1 3 0 2 1 0' '2 3 1 2 1 0'
    launch sh -c 'echo "${PALS_APID-no} ${PALS_PMI-no} ${MPIRUN_RSH_LAUNCH-no}"' : -n 1 true
    printed 'no no no'
}

@test "a rank's own job has its own values" {
    write_wrapper
    launch -host a:1,b:3 sh -c '[ "$PMI_RANK" != 3 ] || exec pando run -n 2 bash wrapper'
    printed '0 2 0 2 0 0' '1 2 1 2 0 0'
}

@test "-genvexcl and -envexcl withhold variables, but not those that an option sets" {
    export A=1 AB=2 B=3 PANDO_MINE=4
    show='echo "$PMI_RANK:$A:$AB:$B:$PANDO_MINE"'
    launch -genvexcl A,PANDO_MINE sh -c "$show" : -envexcl B sh -c "$show" : -envall sh -c "$show"
    printed 0::2:3:4 1::2::4 2:1:2:3:4
    launch -n 1 -genvexcl 'A*' -genv A 5 sh -c "$show"
    printed 0:5::3:4
    launch -n 1 -genvlist 'A*' -genvexcl AB /bin/sh -c "$show"
    printed 0:1:::4
}
