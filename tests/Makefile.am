# Unit tests, for `make check`. scripts/test runs them and the system tests.
if HAVE_CMOCKA
check_LIBRARIES = libunit.a
check_PROGRAMS = \
	tests/unit/binding_test \
	tests/unit/cache_test \
	tests/unit/cells_test \
	tests/unit/connection_test \
	tests/unit/flow_test \
	tests/unit/group_test \
	tests/unit/datatype_test \
	tests/unit/hosts_test \
	tests/unit/retransmit_test \
	tests/unit/roster_test \
	tests/unit/slot_choice_test \
	tests/unit/inbox_test \
	tests/unit/link_test \
	tests/unit/log_test \
	tests/unit/match_queues_test \
	tests/unit/matching_test \
	tests/unit/msg_test \
	tests/unit/neighbours_test \
	tests/unit/dialects_test \
	tests/unit/options_test \
	tests/unit/paths_test \
	tests/unit/placement_test \
	tests/unit/pmi_test \
	tests/unit/port_choice_test \
	tests/unit/reduction_test \
	tests/unit/rendezvous_test \
	tests/unit/scheduling_test \
	tests/unit/slurm_test \
	tests/unit/stage_flow_test \
	tests/unit/store_test \
	tests/unit/table_test \
	tests/unit/timings_test \
	tests/unit/unpack_test
endif
TESTS = $(check_PROGRAMS)
LOG_COMPILER = timeout 300
libunit_a_SOURCES = tests/unit/main.c tests/unit/unit.h
LDADD = libunit.a liblauncher.a libpm.a libkvs.a $(COMMON_LIBS) $(JANSSON_LIBS) $(CMOCKA_LIBS)

tests_unit_binding_test_SOURCES = tests/unit/binding_test.c binding/policy.c binding/sets.c \
	binding/description.c binding/devices.c binding/domains.c binding/lists.c binding/plan.c \
	binding/ranking.c binding/topology.c binding/usable.c
tests_unit_binding_test_LDADD = $(LDADD) $(HWLOC_LIBS)
tests_unit_retransmit_test_SOURCES = tests/unit/retransmit_test.c client/channel/verbs/retransmit.c
# Flags of its own keep its objects apart from libtool's.
tests_unit_retransmit_test_CFLAGS = $(AM_CFLAGS)
tests_unit_retransmit_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc
tests_unit_port_choice_test_SOURCES = tests/unit/port_choice_test.c client/channel/port_choice.c
tests_unit_port_choice_test_CFLAGS = $(AM_CFLAGS)
channel_rig = tests/unit/channel_rig.c tests/unit/channel_rig.h
tests_unit_connection_test_SOURCES = tests/unit/connection_test.c $(channel_rig)
tests_unit_connection_test_LDADD = libchannel.la libpmiclient.la $(LDADD)
tests_unit_matching_test_SOURCES = tests/unit/matching_test.c $(channel_rig)
tests_unit_matching_test_LDADD = libchannel.la libpmiclient.la $(LDADD)
tests_unit_match_queues_test_LDADD = libchannel.la $(LDADD)
tests_unit_flow_test_SOURCES = tests/unit/flow_test.c $(channel_rig)
tests_unit_flow_test_LDADD = libchannel.la libpmiclient.la $(LDADD)
tests_unit_rendezvous_test_SOURCES = tests/unit/rendezvous_test.c $(channel_rig)
tests_unit_rendezvous_test_LDADD = libchannel.la libpmiclient.la $(LDADD)
tests_unit_cells_test_LDADD = libchannel.la $(LDADD)
tests_unit_inbox_test_LDADD = libchannel.la $(LDADD)
tests_unit_group_test_LDADD = libmpicore.la libchannel.la libpmiclient.la $(LDADD)
tests_unit_neighbours_test_LDADD = libpmiclient.la $(LDADD)
tests_unit_datatype_test_SOURCES = tests/unit/datatype_test.c tests/unit/type_model.c tests/unit/type_model.h
tests_unit_datatype_test_LDADD = libmpicore.la libchannel.la libpmiclient.la $(LDADD)
tests_unit_reduction_test_LDADD = libmpicore.la libchannel.la libpmiclient.la $(LDADD)
tests_unit_cache_test_SOURCES = tests/unit/cache_test.c tests/unit/scratch.h
tests_unit_unpack_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=openat
tests_unit_store_test_SOURCES = tests/unit/store_test.c tests/unit/store_rig.c tests/unit/store_rig.h

# The targets of libFuzzer, for tests/fuzz/run.
FUZZERS = tests/fuzz/frames tests/fuzz/hosts tests/fuzz/options tests/fuzz/pmi1 tests/fuzz/pmi2 \
	tests/fuzz/unpack
tests_fuzz_pmi1_SOURCES = tests/fuzz/pmi.c tests/fuzz/fuzz.h
tests_fuzz_pmi2_SOURCES = tests/fuzz/pmi.c
tests_fuzz_pmi2_CPPFLAGS = $(AM_CPPFLAGS) -DWITH_PMI2
.PHONY: fuzzers
fuzzers:
	$(MAKE) LDFLAGS=-fsanitize=fuzzer $(FUZZERS)

# The tree in memory. Its loop.c replaces the library's, and the linker swaps in what it has WRAPPED.
tests_sim_sim_SOURCES = \
	tests/sim/addition_checks.c \
	tests/sim/boot.c tests/sim/boot.h \
	tests/sim/checks.c tests/sim/checks.h \
	tests/sim/command_checks.c \
	tests/sim/commands.c tests/sim/commands.h \
	tests/sim/consoles.c tests/sim/daemons.h \
	tests/sim/faults.c tests/sim/faults.h \
	tests/sim/history.h \
	tests/sim/hosts.c tests/sim/hosts.h \
	tests/sim/launchers.c tests/sim/launchers.h \
	tests/sim/loop.c \
	tests/sim/main.c \
	tests/sim/network.c tests/sim/network.h \
	tests/sim/ranks.c \
	tests/sim/scenario.c tests/sim/scenario.h \
	tests/sim/slot_checks.c \
	tests/sim/story.c tests/sim/story.h \
	tests/sim/syscalls.c \
	tests/sim/world.c tests/sim/world.h
sim_wraps = sed -n 's/^WRAPPED.[^,]*, \([a-z0-9_]*\),.*/-Wl,--wrap=\1/p' $(srcdir)/tests/sim/*.c
tests_sim_sim_LDFLAGS = $(AM_LDFLAGS) $(shell $(sim_wraps))
tests_sim_sim_LDADD = $(pandod_LDADD)
.PHONY: check-sim
check-sim: tests/sim/sim
	tests/sim/sim 10000

EXTRA_PROGRAMS = $(FUZZERS) bench/simulate tests/sim/sim
bench_simulate_SOURCES = bench/simulate.c bench/model.c bench/model.h
bench_simulate_LDADD = libkvs.a $(COMMON_LIBS)

# Pando with the MPI libraries of conda-forge. It is no part of `make check`, as it fetches those.
.PHONY: check-peers
check-peers:
	$(srcdir)/tests/peers/run

# The PMIx server with other versions of OpenPMIx, which it fetches. It builds each by the second rule.
.PHONY: check-pmix other-pando-pmix
check-pmix:
	$(srcdir)/tests/pmix-versions
other-pando-pmix:
	$(LIBTOOL) --silent --tag=CC --mode=link $(CC) $(DEFS) $(pando_pmix_CPPFLAGS) $(AM_CFLAGS) -O1 -g \
		$(pando_pmix_LDFLAGS) -o $(OUTPUT) $(addprefix $(srcdir)/,$(filter %.c,$(pando_pmix_SOURCES))) \
		$(pando_pmix_LDADD)

# The bundled MPI's tests over libfabric, of which CI runs a part.
.PHONY: check-ofi
check-ofi:
	$(srcdir)/tests/over-ofi

# Every count of hosts up to 140, of which the usual run has a part.
.PHONY: check-shapes
check-shapes:
	$(srcdir)/scripts/build
	HOST_COUNTS="$$(seq 140)" $(srcdir)/tests/run release every_shape.bats

# Real applications, on their own MPI and on the bundled one. It installs them.
.PHONY: check-apps
check-apps:
	$(srcdir)/tests/apps/run

# The demo and the tests in fresh roots of Debian 11, 12 and 13.
.PHONY: check-systems
check-systems:
	$(srcdir)/tests/systems

# The oldest tools and libraries, another processor, and the RPM package.
.PHONY: check-oldest check-aarch64 check-rpm
check-oldest check-aarch64:
	$(srcdir)/tests/ports/$(@:check-%=%)
check-rpm: dist
	$(srcdir)/tests/ports/rpm $(distdir).tar.gz

# How many lines of pm, kvs and launcher the tests run.
.PHONY: coverage
coverage:
	$(srcdir)/scripts/coverage

EXTRA_DIST += tests/apps tests/chaos tests/chaos_ensemble.py tests/coverage tests/ensemble tests/fuzz/run tests/fuzz/seeds tests/installs tests/over-ofi tests/peers tests/pmix-versions tests/ports tests/programs tests/rigs tests/run tests/soak tests/system tests/systems tests/wire-format
