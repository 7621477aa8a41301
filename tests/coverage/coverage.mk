# The makefile of `scripts/build coverage`. Only pm, kvs and launcher differ from the release build.
include Makefile

# Without builtins, gcc does not clear the counters at a fork or an exec.
pm/%.o kvs/%.o launcher/%.o: CFLAGS += -O0 --coverage -fprofile-update=atomic -fdata-sections -fno-builtin

# The ranks' libraries have the table too, so the programs get a copy that counts.
counting_objects = counters.o kvs/counted-table.o kvs/counted-table_writer.o libgcov.a
counted_programs = pando pandod pando-pmix $(check_PROGRAMS) $(EXTRA_PROGRAMS)

$(counted_programs): $(counting_objects) | stage/counters
$(counted_programs): private LIBS += $(counting_objects) -Wl,--wrap=__gcov_exit \
	-Wl,-T,$(srcdir)/tests/coverage/counters.ld

kvs/counted-%.o: $(srcdir)/kvs/%.c kvs/%.lo
	$(COMPILE) -c -o $@ $<
counters.o: $(srcdir)/tests/coverage/counters.c
	$(COMPILE) -DCOUNTERS_DIRECTORY='"$(prefix)/counters"' -c -o $@ $<
# tests/sim has an fcntl of its own, which locks no file.
libgcov.a:
	objcopy --redefine-sym fcntl=__fcntl "$$($(CC) -print-file-name=$@)" $@

# In the stage, which every host of the rigs can see.
stage/counters:
	mkdir -p $@
