ACLOCAL_AMFLAGS = -I build-aux/m4
ARFLAGS = cr
AR_FLAGS = cr

# Off the default paths, so that it shadows no other MPI.
mpilibdir = $(pkglibdir)/mpi
mpiincludedir = $(pkgincludedir)/mpi

# `pando` finds its other parts by relative paths, so an installation can be moved.
relative = $(shell realpath --canonicalize-missing --no-symlinks --relative-to='$(1)' '$(2)')
PATH_FLAGS = -DLIBEXEC_FROM_BIN='"$(call relative,$(bindir),$(pkglibexecdir))"' \
	-DLIBEXEC_FROM_PREFIX='"$(call relative,$(prefix),$(pkglibexecdir))"' \
	-DMPI_FROM_BIN='"$(call relative,$(bindir),$(mpilibdir))"' \
	-DMPI_FROM_DAEMON='"$(call relative,$(pkglibexecdir),$(mpilibdir))"' \
	-DMPI_HEADERS_FROM_BIN='"$(call relative,$(bindir),$(mpiincludedir))"'

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(PATH_FLAGS) $(EVENT_CFLAGS) $(SODIUM_CFLAGS) $(MSGPACK_CFLAGS) \
	$(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(RDMA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(SANITIZERS)
# Every rank and daemon pays for each segment that the loader maps, so there are two and not four.
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro -Wl,-z,now -Wl,-z,noseparate-code

# What the libraries for ranks share with the programs. It needs only libc, and never exits.
noinst_LTLIBRARIES = libbase.la
libbase_la_SOURCES = \
	common/basics.h \
	common/call_slot.h common/wait_note.h \
	common/error.c common/error.h \
	common/network.c common/network.h \
	common/rank_list.c common/rank_list.h \
	common/number.c common/number.h \
	common/placement.c common/placement.h \
	common/timing_slot.c common/timing_slot.h \
	common/wire/pmi2_message.c common/wire/pmi2_message.h \
	common/wire/pmi_line.c common/wire/pmi_line.h common/wire/pmi_address.h \
	kvs/table.c kvs/table.h \
	kvs/table_writer.c kvs/table_writer.h

noinst_LIBRARIES = libcommon.a libkvs.a libpm.a liblauncher.a
libcommon_a_SOURCES = \
	binding/binder.h \
	binding/loader.c \
	common/console_address.c common/console_address.h \
	common/containers.h \
	common/host_range.c common/host_range.h \
	common/slot_choice.c common/slot_choice.h \
	common/slurm_job.c common/slurm_job.h \
	common/install_paths.c common/install_paths.h \
	common/loop.c common/loop.h \
	common/machine.c common/machine.h \
	common/memory.c common/memory.h \
	common/socket_owner.c common/socket_owner.h \
	common/variables.h \
	common/wire/bind_request.h \
	common/wire/daemon_runs.c common/wire/daemon_runs.h \
	common/wire/findings.c common/wire/findings.h \
	common/wire/job_messages.h \
	common/wire/job_name.c common/wire/job_name.h \
	common/wire/job_spec.c common/wire/job_spec.h \
	common/wire/leaving.h \
	common/wire/link.c common/wire/link.h \
	common/wire/log_event.c common/wire/log_event.h \
	common/wire/mail.c common/wire/mail.h \
	common/wire/msg.c common/wire/msg.h \
	common/wire/orders.c common/wire/orders.h common/wire/addition.h \
	common/wire/protocol.h \
	common/wire/query.h \
	common/wire/rank_cpus.h \
	common/wire/record.h \
	common/wire/slots.h \
	common/wire/staging.h \
	common/wire/timings.c common/wire/timings.h
COMMON_LIBS = libcommon.a libbase.la $(DEPENDENCY_LIBS)

libkvs_a_SOURCES = \
	kvs/fence.c kvs/fetch.c kvs/internal.h kvs/log.c kvs/pairs.c kvs/post.c \
	kvs/group_fence.c kvs/messages.h \
	kvs/ring.c \
	kvs/store.c kvs/store.h

libpm_a_SOURCES = \
	pm/cache/cache.c pm/cache/cache.h pm/cache/holdings.c pm/cache/job_folders.c pm/cache/internal.h \
	pm/cache/digest.c pm/cache/digest.h \
	pm/cache/files.c pm/cache/files.h \
	pm/daemon.c pm/daemon.h \
	pm/deploy/deployed.c pm/deploy/deployed.h \
	pm/deploy/exchange.c pm/deploy/exchange.h \
	pm/deploy/parcel.c pm/deploy/parcel.h \
	pm/job/control.c pm/job/control.h \
	pm/job/dispatch.c \
	pm/job/job.c pm/job/job.h \
	pm/job/job_table.c pm/job/job_table.h \
	pm/job/route.c pm/job/route.h \
	pm/job/service.h \
	pm/job/share.c pm/job/share.h \
	pm/job/site.h \
	pm/job/states.c pm/job/states.h \
	pm/log/log.c pm/log/log.h \
	pm/log/relay.c pm/log/relay.h \
	pm/mail/name_service.c pm/mail/name_service.h \
	pm/mail/router.c pm/mail/router.h \
	pm/pmi/engine.c pm/pmi/engine.h \
	pm/pmi/extensions.c pm/pmi/generations.c \
	pm/pmi/internal.h \
	pm/pmi/pmi1.c \
	pm/pmi/pmi2.c \
	pm/pmi/socket.c pm/pmi/socket.h \
	pm/pmi/spawn.c \
	pm/pmix/client_library.c pm/pmix/client_library.h \
	pm/pmix/event.h \
	pm/pmix/gate.c pm/pmix/gate.h \
	pm/process/backtrace.c pm/process/backtrace.h \
	pm/process/clone.c pm/process/clone.h \
	pm/process/descendants.c pm/process/descendants.h \
	pm/process/descriptors.c pm/process/descriptors.h \
	pm/process/inspect.c pm/process/inspect.h \
	pm/process/keeper.c pm/process/keeper.h \
	pm/process/libraries.c pm/process/libraries.h \
	pm/process/mark.c pm/process/mark.h \
	pm/process/program.c pm/process/program.h \
	pm/process/scratch.c pm/process/scratch.h \
	pm/process/spawner.c pm/process/spawner.h \
	pm/process/syscalls.h \
	pm/process/watch.c pm/process/watch.h \
	pm/rank/batch_variables.c pm/rank/batch_variables.h \
	pm/rank/cpu_quota.c pm/rank/cpu_quota.h \
	pm/rank/environment.c pm/rank/environment.h \
	pm/rank/feed.c pm/rank/feed.h \
	pm/rank/gpu_binding.c pm/rank/gpu_binding.h \
	pm/rank/gpu_choice.c pm/rank/gpu_choice.h \
	pm/rank/host_binding.c pm/rank/host_binding.h \
	pm/rank/host_ledger.c pm/rank/host_ledger.h \
	pm/rank/idling.c pm/rank/idling.h \
	pm/rank/launch.c pm/rank/launch.h \
	pm/rank/pty.c pm/rank/pty.h \
	pm/rank/lone_rank.c pm/rank/lone_rank.h \
	pm/rank/rank.c pm/rank/rank.h \
	pm/rank/slurm_cpus.c pm/rank/slurm_cpus.h \
	pm/rank/slurm_variables.c pm/rank/slurm_variables.h \
	pm/rank/scheduling.c pm/rank/scheduling.h \
	pm/rank/task_claims.c pm/rank/task_claims.h \
	pm/rank/stream.c pm/rank/stream.h \
	pm/booted/additions.c pm/booted/additions.h \
	pm/booted/addition_start.c pm/booted/additions_internal.h \
	pm/booted/host_index.c pm/booted/host_index.h \
	pm/booted/own_growth.c pm/booted/own_growth.h \
	pm/booted/vacancy.c pm/booted/vacancy.h \
	pm/booted/host_check.c pm/booted/host_check.h \
	pm/booted/console.c pm/booted/console.h \
	pm/booted/console_watch.c pm/booted/console_watch.h \
	pm/booted/status_socket.c pm/booted/status_socket.h \
	pm/booted/log_queries.c pm/booted/log_queries.h \
	pm/booted/queries.c pm/booted/queries.h \
	pm/booted/booted.c pm/booted/booted.h \
	pm/booted/drain.c pm/booted/drain.h \
	pm/booted/leaving.c pm/booted/leaving.h \
	pm/booted/stall_watch.c pm/booted/stall_watch.h \
	pm/booted/answers.c pm/booted/answers.h \
	pm/booted/root.c pm/booted/root.h \
	pm/booted/roster.c pm/booted/roster.h \
	pm/booted/slot_count.c pm/booted/slot_count.h \
	pm/booted/slots.c pm/booted/slots.h \
	pm/slots/claims.c pm/slots/claims.h \
	pm/slots/relay.c pm/slots/relay.h \
	pm/services/activity.c pm/services/activity.h \
	pm/services/attributes.c \
	pm/services/cores.c pm/services/cores.h \
	pm/services/departure.c pm/services/departure.h \
	pm/services/lone_programs.c \
	pm/services/exit_codes.c pm/services/exit_codes.h \
	pm/services/input.c \
	pm/services/job_fences.c \
	pm/services/log.c \
	pm/services/memfd.c pm/services/memfd.h \
	pm/services/memory.c \
	pm/services/names.c pm/services/names.h \
	pm/services/notices.c pm/services/notices.h pm/services/own_mpi.c \
	pm/services/output.c pm/services/output.h \
	pm/services/pids.c pm/services/pids.h \
	pm/services/pmi.c pm/services/pmi.h \
	pm/services/pmi_port.c pm/services/pmi_port.h \
	pm/services/pmix_link.c pm/services/pmix_link.h \
	pm/services/pmix_server.c pm/services/pmix_server.h \
	pm/services/ranks.c pm/services/ranks.h \
	pm/services/reconnect.c \
	pm/services/segment.c pm/services/segment.h \
	pm/services/waits.c pm/services/waits.h \
	pm/services/shared_table.c pm/services/shared_table.h \
	pm/services/slots.c \
	pm/services/sockets.c \
	pm/services/spawn.c \
	pm/services/stage_workers.c pm/services/stage_workers.h \
	pm/services/shared_input.c pm/services/shared_input.h \
	pm/services/staging.c pm/services/staging.h \
	pm/services/stall.c pm/services/stall.h \
	pm/services/stopwatch.c pm/services/stopwatch.h \
	pm/services/strays.c pm/services/strays.h \
	pm/services/survey.c pm/services/survey.h \
	pm/services/table.c pm/services/table.h \
	pm/services/tells.c \
	pm/services/timing.c pm/services/timing.h \
	pm/services/topology.c pm/services/topology.h \
	pm/services/verbose.c \
	pm/services/verdict.c pm/services/verdict.h \
	pm/services/wireup.c pm/services/wireup.h \
	pm/services/wrapped.c \
	pm/stage/destination.c pm/stage/destination.h \
	pm/stage/flow.c pm/stage/flow.h \
	pm/stage/places.c pm/stage/places.h \
	pm/stage/planner.c pm/stage/planner.h \
	pm/stage/serve.c pm/stage/serve.h \
	pm/stage/setting.c pm/stage/setting.h \
	pm/stage/sources.c pm/stage/sources.h \
	pm/stage/unpack.c pm/stage/unpack.h \
	pm/stage/walk.c pm/stage/walk.h \
	pm/stage/worker.c pm/stage/worker.h \
	pm/stage/messages.h \
	pm/stage/roles.h pm/stage/sink.c pm/stage/source.c \
	pm/tree/acceptor.c pm/tree/acceptor.h \
	pm/tree/check_in.c pm/tree/check_in.h \
	pm/tree/children.c pm/tree/start.c \
	pm/tree/dialer.c pm/tree/dialer.h \
	pm/tree/graft.c pm/tree/probes.c pm/tree/proxy_logins.c \
	pm/tree/handshake.c pm/tree/handshake.h \
	pm/tree/internal.h \
	pm/tree/listener.c pm/tree/listener.h \
	pm/tree/login.c pm/tree/login.h pm/tree/login_internal.h pm/tree/login_retry.c \
	pm/tree/login_command.c pm/tree/login_command.h \
	pm/tree/login_output.c pm/tree/login_output.h \
	pm/tree/halt_note.c pm/tree/halt_note.h \
	pm/tree/remnant.c pm/tree/remnant.h \
	pm/tree/parent.c pm/tree/handover.c pm/tree/reach.c \
	pm/tree/pbs.h pm/tree/pbs_login.c pm/tree/pbs_task.c \
	pm/tree/pbs_command.c pm/tree/pbs_command.h \
	pm/tree/peer.c pm/tree/peer.h \
	pm/tree/shape.h \
	pm/tree/slurm.c pm/tree/slurm.h pm/tree/slurm_deploy.c pm/tree/slurm_internal.h \
	pm/tree/slurm_steps.c \
	pm/tree/srun_command.c pm/tree/srun_command.h \
	pm/tree/tree.c pm/tree/tree.h \
	pm/tree/tunnel.c pm/tree/tunnel.h

nodist_libpm_a_SOURCES = pm/deploy/receive_script.c
MOSTLYCLEANFILES = pm/deploy/receive_script.c
pm/deploy/receive_script.c: pm/deploy/receive.sh
	$(AM_V_GEN)$(MKDIR_P) pm/deploy && { echo 'const char deploy_receive_script[] = {' && \
		sed '/^ *#/d' $(srcdir)/pm/deploy/receive.sh | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' && \
		echo '0};'; } >$@.new && mv $@.new $@

pkglibexec_PROGRAMS = pandod
pandod_SOURCES = pm/main.c
pandod_LDADD = libpm.a libkvs.a $(COMMON_LIBS)

if WITH_PMIX
pkglibexec_PROGRAMS += pando-pmix
pando_pmix_SOURCES = pm/pmix/events.c pm/pmix/fetches.c pm/pmix/jobs.c pm/pmix/main.c \
	pm/pmix/fences.c pm/pmix/names.c pm/pmix/relay.c pm/pmix/relay.h pm/pmix/requests.c \
	pm/pmix/groups.c pm/pmix/info.c pm/pmix/info.h pm/pmix/server.h pm/pmix/spawn.c \
	pm/pmix/topology.c
pando_pmix_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS:-I%=-isystem %)
# So that a client's OpenPMIx, in LD_LIBRARY_PATH, comes before the one in a run path.
pando_pmix_LDFLAGS = $(AM_LDFLAGS) -Wl,--enable-new-dtags
# OpenPMIx brings the shared libevent, and a process must have only one.
pando_pmix_LDADD = libkvs.a libcommon.a libbase.la $(EVENT_LIBS) $(SODIUM_LIBS) $(MSGPACK_LIBS) \
	$(PMIX_LIBS) $(HWLOC_LIBS)
endif

pkglibexec_PROGRAMS += pando-topology
pando_topology_SOURCES = binding/export.c
pando_topology_LDADD = libbase.la $(HWLOC_LIBS)

moduledir = $(pkglibexecdir)
module_LTLIBRARIES = binding.la
binding_la_SOURCES = binding/description.c binding/devices.c binding/domains.c binding/internal.h \
	binding/lists.c binding/plan.c binding/policy.c binding/ranking.c binding/sets.c \
	binding/topology.c binding/usable.c common/memory.c
# Flags of its own give it its own copy of common/memory.c.
binding_la_CFLAGS = $(AM_CFLAGS)
binding_la_LIBADD = libbase.la $(HWLOC_LIBS)
binding_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -export-symbols-regex '^pando_binder$$'

liblauncher_a_SOURCES = \
	launcher/bench/command.c \
	launcher/bench/plot.c \
	launcher/bench/sweep.c launcher/bench/sweep.h \
	launcher/cc.c \
	launcher/check/command.c \
	launcher/check/network_results.c launcher/check/network_results.h \
	launcher/check/paths.c launcher/check/paths.h \
	launcher/check/probe_job.c launcher/check/probe_job.h \
	launcher/check/results.c launcher/check/results.h \
	launcher/check/rounds.c launcher/check/rounds.h \
	launcher/check/verdict.c launcher/check/verdict.h \
	launcher/commands.h \
	launcher/compat/mpd.c \
	launcher/compat/mpdboot.c \
	launcher/compat/mpirun_rsh.c \
	launcher/compat/singleton.c \
	launcher/aliases.h \
	launcher/document.c launcher/document.h \
	launcher/dialects/dialect.c launcher/dialects/dialect.h \
	launcher/dialects/names.c launcher/dialects/names.h \
	launcher/dialects/translation.c launcher/dialects/translation.h \
	launcher/dialects/hydra.c launcher/dialects/intel.c launcher/dialects/mpd.c \
	launcher/dialects/mpirun_rsh.c launcher/dialects/open_mpi.c launcher/dialects/pals.c \
	launcher/dialects/reasons.h launcher/dialects/srun.c \
	launcher/files/commands.c \
	launcher/hosts/allocation.c launcher/hosts/allocation.h \
	launcher/hosts/batch_tool.c launcher/hosts/batch_tool.h \
	launcher/hosts/host_choice.c launcher/hosts/host_choice.h \
	launcher/hosts/host_cpus.c launcher/hosts/host_cpus.h \
	launcher/hosts/host_file.c launcher/hosts/host_file.h \
	launcher/hosts/host_line.c launcher/hosts/host_line.h \
	launcher/hosts/host_list.c launcher/hosts/host_list.h \
	launcher/hosts/host_source.c launcher/hosts/host_source.h \
	launcher/hosts/rank_file.c launcher/hosts/rank_file.h \
	launcher/hosts/slot_list.c launcher/hosts/slot_list.h \
	launcher/hosts/slurm_hosts.c launcher/hosts/slurm_hosts.h \
	launcher/hosts/srun_options.c launcher/hosts/srun_options.h \
	launcher/log/command.c \
	launcher/options/bind_intel.c launcher/options/bind_mvapich.c launcher/options/bind_objects.c \
	launcher/options/bind_options.c launcher/options/bind_options.h \
	launcher/options/bind_programs.c launcher/options/bind_programs.h \
	launcher/options/bind_srun.c launcher/options/bind_values.c launcher/options/bind_values.h \
	launcher/options/clashes.c launcher/options/clashes.h \
	launcher/options/foreign.c launcher/options/foreign.h \
	launcher/options/hint.c launcher/options/hint.h \
	launcher/options/variable_edits.c launcher/options/variable_edits.h \
	launcher/options/config_file.c launcher/options/config_file.h \
	launcher/options/origins.c launcher/options/origins.h \
	launcher/options/output_options.c launcher/options/output_options.h \
	launcher/options/parser.c launcher/options/parser.h \
	launcher/options/remarks.c launcher/options/remarks.h \
	launcher/options/place_options.c launcher/options/place_options.h \
	launcher/options/run_options.c launcher/options/run_options.h \
	launcher/options/soft_count.c launcher/options/soft_count.h \
	launcher/options/spelling.c launcher/options/spelling.h \
	launcher/options/tree_options.c launcher/options/tree_options.h \
	launcher/options/usage.c launcher/options/usage.h \
	launcher/result_file.c launcher/result_file.h \
	launcher/run/admission.c launcher/run/admission.h \
	launcher/run/caller.c launcher/run/caller.h \
	launcher/run/command.c launcher/run/command.h \
	launcher/run/exit_list.c \
	launcher/run/family.c launcher/run/family.h \
	launcher/run/dealing.c launcher/run/dealing.h \
	launcher/run/layout.c launcher/run/layout.h launcher/run/layout_parts.h \
	launcher/run/layout_counts.c launcher/run/layout_hosts.c \
	launcher/run/layout_report.c launcher/run/layout_spelled.c \
	launcher/run/preview.c launcher/run/preview.h \
	launcher/run/spawn_placement.c launcher/run/spawn_placement.h \
	launcher/run/session.c launcher/run/session.h launcher/run/session_parts.h \
	launcher/run/ending.c launcher/run/dispatch.c \
	launcher/run/spawn.c launcher/run/spawn.h launcher/run/spawn_requests.c \
	launcher/run/tree_choice.c launcher/run/tree_choice.h \
	launcher/run/progress.c \
	launcher/run/verbose.c \
	launcher/run/watchdog.c launcher/run/watchdog.h \
	launcher/settings/gather.c \
	launcher/settings/hosts.c \
	launcher/settings/hydra.c \
	launcher/settings/login.c \
	launcher/settings/mca_file.c launcher/settings/mca_file.h \
	launcher/settings/open_mpi.c \
	launcher/settings/pals.c \
	launcher/settings/settings.c launcher/settings/settings.h \
	launcher/settings/table.h \
	launcher/settings/values.c \
	launcher/slots/commands.c \
	launcher/slots/spool.c launcher/slots/spool.h \
	launcher/slots/spool_jobs.c launcher/slots/spool_jobs.h \
	launcher/slots/spool_slots.c launcher/slots/spool_slots.h \
	launcher/slots/tree_slots.c launcher/slots/tree_slots.h \
	launcher/slots/waiting.c launcher/slots/waiting.h \
	launcher/status/command.c \
	launcher/status/deadlock.c launcher/status/deadlock.h \
	launcher/status/stuck.c launcher/status/stuck.h \
	launcher/status/wait_graph.c launcher/status/wait_graph.h \
	launcher/status/wait_table.c launcher/status/wait_table.h \
	launcher/status/report.c launcher/status/report.h \
	launcher/status/sockets.c launcher/status/sockets.h \
	launcher/terminal/descriptor.c launcher/terminal/descriptor.h \
	launcher/terminal/label.c launcher/terminal/label.h \
	launcher/terminal/outlet.c launcher/terminal/outlet.h \
	launcher/terminal/output_files.c launcher/terminal/output_files.h \
	launcher/terminal/pattern.c launcher/terminal/pattern.h \
	launcher/terminal/printer.c launcher/terminal/printer.h \
	launcher/terminal/reader.c launcher/terminal/reader.h \
	launcher/terminal/signals.c launcher/terminal/signals.h \
	launcher/terminal/xml.c launcher/terminal/xml.h \
	launcher/text_file.c launcher/text_file.h \
	launcher/timing/summary.c launcher/timing/summary.h \
	launcher/tree/add.c launcher/tree/add.h \
	launcher/tree/add_options.c launcher/tree/add_options.h \
	launcher/tree/boot_log.c launcher/tree/boot_log.h \
	launcher/tree/boot.c launcher/tree/boot.h \
	launcher/tree/client.c launcher/tree/client.h \
	launcher/tree/commands.c \
	launcher/tree/halt.c launcher/tree/halt.h \
	launcher/tree/job_list.c launcher/tree/job_list.h \
	launcher/tree/listing.c launcher/tree/listing.h \
	launcher/tree/log_fetch.c launcher/tree/log_fetch.h \
	launcher/tree/root_daemon.c launcher/tree/root_daemon.h \
	launcher/tree/roster.c launcher/tree/roster.h \
	launcher/version.c launcher/version.h \
	launcher/tree/tables.c launcher/tree/tables.h

bin_PROGRAMS = pando
pando_SOURCES = launcher/main.c launcher/run/mpir.c launcher/run/mpir.h launcher/run/mpir.list
# Debuggers need the type of the process table, and the names even if the program is stripped.
pando_CFLAGS = $(AM_CFLAGS) -g
# A command calls few of the functions that all commands import, so it binds only those.
pando_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,lazy -Wl,--dynamic-list=$(srcdir)/launcher/run/mpir.list
pando_LDADD = liblauncher.a $(COMMON_LIBS) $(JANSSON_LIBS)

noinst_LTLIBRARIES += libpmiclient.la
libpmiclient_la_SOURCES = \
	client/pmi/client.c client/pmi/client.h \
	client/pmi/extensions.c client/pmi/reconnect.c client/pmi/requests.c \
	client/pmi/neighbours.c client/pmi/neighbours.h \
	client/pmi/wire.c client/pmi/wire.h

pkglib_LTLIBRARIES = libpmi.la
libpmi_la_SOURCES = client/pmi/api.c client/pmi/api_legacy.c client/pmi/spawn.c client/pmi/spawn.h
libpmi_la_LIBADD = libpmiclient.la libbase.la
libpmi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/client/pmi/libpmi.map
pkglib_LTLIBRARIES += libpmi2.la
libpmi2_la_SOURCES = client/pmi2/api.c client/pmi2/client.c client/pmi2/client.h
libpmi2_la_LIBADD = $(libpmi_la_LIBADD)
libpmi2_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/client/pmi2/libpmi2.map
pkginclude_HEADERS = client/pmi/pmi.h client/pmi2/pmi2.h

include client/mpi/Makefile.am
include client/channel/Makefile.am
include client/check/Makefile.am

# It goes into any program, so it is never sanitized and needs only libc.
module_LTLIBRARIES += timing.la
timing_la_SOURCES = client/timing/wrappers.c common/timing_slot.c
timing_la_CFLAGS = -std=c11 $(WARNINGS)
timing_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -export-symbols-regex '^P?MPI_'

pkglibexec_PROGRAMS += pando-ring
pando_ring_SOURCES = client/timing/ring.c
pando_ring_LDADD = libmpi.la

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/pando

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = client/pmi/pando-pmi.pc client/pmi2/pando-pmi2.pc

# The names of other launchers' commands, off the default PATH.
aliasdir = $(pkglibdir)/bin
ALIASES = mpdallexit mpdboot mpdcheck mpdcleanup mpdexit mpdkilljob mpdlistjobs mpdringtest mpdsigjob \
	mpdtrace mpiexec mpirun mpirun_rsh mpiexec.hydra mpiexec.mpd mpiexec.mpich mpirun.mpich \
	mpiexec.openmpi mpirun.openmpi orterun oshrun prterun shmemrun
install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(aliasdir)'
	for name in $(ALIASES); do \
		ln -sf '$(call relative,$(aliasdir),$(bindir))/pando' '$(DESTDIR)$(aliasdir)'/$$name || exit; \
	done

# Nothing links these through libtool.
install-data-hook:
	rm -f '$(DESTDIR)$(pkglibdir)'/*.la '$(DESTDIR)$(mpilibdir)'/*.la \
		'$(DESTDIR)$(openmpilibdir)'/*.la '$(DESTDIR)$(moduledir)'/*.la
uninstall-hook:
	rm -f $(ALIASES:%='$(DESTDIR)$(aliasdir)'/%)
	rm -f '$(DESTDIR)$(pkglibdir)'/libpmi*.so* '$(DESTDIR)$(mpilibdir)'/*.so* \
		'$(DESTDIR)$(openmpilibdir)'/*.so* '$(DESTDIR)$(moduledir)'/*.so

EXTRA_DIST = pm/deploy/receive.sh \
	.clang-format .clang-tidy .gitignore LICENSE autogen.sh bench debian examples packaging scripts \
	client/pmi/libpmi.map client/pmi2/libpmi2.map

include client/mpi/home/Makefile.am
include man/Makefile.am
include tests/Makefile.am
