# The job of packing.bats.
ASAN_OPTIONS=verify_asan_link_order=0 PANDO_COUNTERS=1 ADAPTER=refusing timeout -k 5 300 \
    pando run --launcher local --host-timeout 120 --transport verbs -host a,b \
    -genv LD_PRELOAD "$STAGE/programs/adapter.so" on_two_devices rxe bundled_flow 12 >failing_posts.out 2>failing_posts.err
echo $? >failing_posts.status
