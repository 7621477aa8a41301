#include "tests/unit/unit.h"

static struct CMUnitTest tests[64];
static size_t count;

void unit_register(const char *name, CMUnitTestFunction test)
{
    if (count == COUNT_OF(tests))
        abort();
    tests[count++] = (struct CMUnitTest){.name = name, .test_func = test};
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(basename(argv[0]), tests, count, NULL, NULL) != 0;
}
