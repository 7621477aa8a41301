# The threaded programs under ThreadSanitizer, on the library that `scripts/build threads` makes.
load common
load chapters

@test "threaded programs have no data race, within a host or between hosts" {
    local libraries=$TOP/build/threads/.libs name ranks hosts
    [[ -e $libraries/libmpi.so ]] || cannot_run 'needs scripts/build threads'
    export TSAN_OPTIONS=log_path=$SCRATCH/sanitizer
    for name in $(chapters_with Threads); do
        cc -O1 -g -fsanitize=thread -pthread -I"$STAGE/include/pando/mpi" -o "$name" "$TOP/tests/programs/mpi/$name.c" \
            -L"$libraries" -Wl,-rpath,"$libraries" -lmpi -lm
        ranks=$(ranks_of "$name" | awk '{ print $NF }')
        for hosts in "a:$ranks" "$(three_hosts_for "$ranks")"; do
            # GCC's sanitizer cannot follow all the places where a new kernel may map memory.
            chapter_passes "$ranks" launch -host "$hosts" -n "$ranks" setarch -R "./$name"
        done
    done
    [[ -n $name ]]
}
