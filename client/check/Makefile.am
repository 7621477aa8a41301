# The job of `pando check --network`. It has a channel of its own, and so lies beside the modules.
mpilib_PROGRAMS = pando-probe
pando_probe_SOURCES = \
	client/check/main.c client/check/probe.c client/check/probe.h client/check/report.h \
	client/check/trial.c client/check/trial.h common/probe_words.h
pando_probe_LDADD = libchannel.la libpmiclient.la libbase.la
