# What makes a program load the bundled MPI. These go into any program, so they are never sanitized.
mpilib_LTLIBRARIES += redirect-audit.la redirect-preload.la
redirect_cflags = -std=c11 $(WARNINGS) -ffreestanding -fno-stack-protector
redirect_ldflags = $(AM_LDFLAGS) -module -avoid-version -Xcompiler -nostartfiles
redirect_audit_la_SOURCES = client/redirect/audit.c client/redirect/family.c client/redirect/family.h
redirect_audit_la_CFLAGS = $(redirect_cflags)
redirect_audit_la_LDFLAGS = $(redirect_ldflags) -export-symbols-regex '^la_'
redirect_preload_la_SOURCES = client/redirect/preload.c client/redirect/family.c
redirect_preload_la_CFLAGS = $(redirect_cflags)
redirect_preload_la_LDFLAGS = $(redirect_ldflags) -export-symbols-regex '^dlopen$$'
