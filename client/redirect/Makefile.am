# What makes a program load the bundled MPI. These go into any program, so they are never sanitized.
mpilib_LTLIBRARIES += redirect-audit.la redirect-audit-old.la cxx-stand-in.la
# MPI_Init uses these too.
needs_sources = client/redirect/bare.h client/redirect/loaded.c client/redirect/loaded.h \
	client/redirect/needs.c client/redirect/needs.h
libmpicore_la_SOURCES += $(needs_sources)

redirect_audit_la_SOURCES = $(needs_sources) client/redirect/audit.c \
	client/redirect/elf_file.c client/redirect/elf_file.h \
	client/redirect/static_tls.c client/redirect/static_tls.h \
	client/redirect/family.c client/redirect/family.h \
	client/redirect/report.c client/redirect/report.h
redirect_audit_la_CFLAGS = -std=c11 $(WARNINGS) -ffreestanding -fno-stack-protector
# Only some processors need libc here, and an old gcc would link it anyway.
redirect_audit_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -Xcompiler -nostdlib \
	-Wl,--as-needed,-lc,-lgcc -export-symbols-regex '^la_'

redirect_audit_old_la_SOURCES = $(redirect_audit_la_SOURCES) client/redirect/shortcut.c
redirect_audit_old_la_CFLAGS = $(redirect_audit_la_CFLAGS)
redirect_audit_old_la_LDFLAGS = $(redirect_audit_la_LDFLAGS)

# An old glibc's libdl would bring a second libc.
audit_modules = redirect-audit.la redirect-audit-old.la
$(audit_modules): private LIBS =

cxx_stand_in_la_SOURCES = client/redirect/cxx_stand_in.c
cxx_stand_in_la_CFLAGS = -std=c11 $(WARNINGS)
cxx_stand_in_la_LDFLAGS = -module -avoid-version
