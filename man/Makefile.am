# The pages take their options from --help, so the two cannot disagree.
if CAN_RUN_PANDO
man1_MANS = man/pando.1 man/pando-bench.1 man/pando-boot.1 man/pando-cache.1 man/pando-cc.1 \
	man/pando-check.1 man/pando-copy.1 \
	man/pando-halt.1 man/pando-jobs.1 man/pando-kill.1 man/pando-log.1 man/pando-nodes.1 \
	man/pando-ping.1 man/pando-run.1 man/pando-status.1
endif
MAN_INPUTS = man/generate man/pando.roff man/pando-run.roff
CLEANFILES += $(man1_MANS)
EXTRA_DIST += $(MAN_INPUTS)

$(man1_MANS): pando$(EXEEXT) $(MAN_INPUTS)
	$(AM_V_GEN)$(MKDIR_P) man && $(srcdir)/man/generate ./pando$(EXEEXT) $(@F:.1=) >$@.new && mv $@.new $@

nobase_dist_doc_DATA = README.md client/mpi/README.md \
	docs/architecture.md docs/batch.md docs/bench.svg docs/binding.md \
	docs/development.md docs/ensembles.md docs/files.md docs/hosts.md docs/installing.md docs/libraries.md docs/limits.md docs/migrating.md docs/mpi.md \
	docs/mpd.md docs/options.md docs/performance.md docs/pmi.md docs/running.md docs/settings.md docs/slurm.md docs/systems.md docs/timing.md docs/trees.md \
	docs/troubleshooting.md docs/tutorial.md \
	docs/mpi/abis.md docs/mpi/building.md docs/mpi/errors.md \
	docs/mpi/collectives.md docs/mpi/communicators.md docs/mpi/datatypes.md docs/mpi/files.md docs/mpi/messages.md docs/mpi/tools.md \
	docs/mpi/fortran.md docs/mpi/networks.md docs/mpi/processes.md docs/mpi/scripts.md docs/mpi/windows.md
