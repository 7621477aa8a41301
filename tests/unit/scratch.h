/* For tests on real files: a fresh working directory, and a shell to make and judge what is in it.
 */
#ifndef PANDO_TESTS_UNIT_SCRATCH_H
#define PANDO_TESTS_UNIT_SCRATCH_H

#include <fcntl.h>

#include "pm/cache/files.h"
#include "tests/unit/unit.h"

static inline char *scratch_enter(void)
{
    char *path = mem_string("/tmp/pando-unit.XXXXXX");
    assert_non_null(mkdtemp(path));
    assert_int_equal(chdir(path), 0);
    return path;
}

static inline void scratch_leave(char *path)
{
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(file_remove(AT_FDCWD, path), 0);
    free(path);
}

static inline void assert_shell(const char *command)
{
    if (system(command) != 0) // NOLINT(cert-env33-c): the commands are the tests' own
        fail_msg("this failed: %s", command);
}

#endif
