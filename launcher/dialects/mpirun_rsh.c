/* MVAPICH2's mpirun_rsh. Under that name, only this table counts. */
#include "common/memory.h"
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"
#include "launcher/text_file.h"

static int take_parameter(void *out, char *line, struct error *error)
{
    line += strspn(line, " \t");
    if (!*line || *line == '#')
        return 0;
    size_t length = strcspn(line, " \t=");
    const char *value = line + length + strspn(line + length, " \t");
    if (!length || *value != '=')
        return error_set(error, "expected NAME=VALUE, not '%s'", error_excerpt(line).text);
    value += 1 + strspn(value + 1, " \t");
    size_t size = strlen(value);
    while (size && strchr(" \t", value[size - 1]))
        size--;
    translation_add(out, "-genv", mem_format("%.*s=%.*s", (int)length, line, (int)size, value));
    return 0;
}

static int read_parameters(struct translation *out, const char *path, struct error *error)
{
    return text_file_read(path, "parameter file", take_parameter, out, error);
}

static const struct dialect_option options[] = {
    {"-config", "FILE", MEANS, "-configfile %1"},
    {"-paramfile", "FILE", DOES, "sets a variable for each line NAME=VALUE",
     .translate = read_parameters},
    {"-rsh", "", MEANS, "--launcher-exec rsh"},
    {"-show", "", MEANS, "--dry-run"},
    {"-ssh, -export, -export-all", "", IGNORED, IS_DEFAULT},
    {"-legacy, -fastssh", "", IGNORED, NO_SUCH_DAEMONS},
    {"-sg", "GROUP", REFUSED,
     "Pando does not change groups; put a script that calls sg before the program"},
    {"-debug, -gdb", "", REFUSED, NO_GDB},
    {"-xterm", "", REFUSED, NO_XTERM},
    {"-tv, -totalview", "", REFUSED, NO_TOTALVIEW},
    {{0}},
};

const struct dialect dialect_mpirun_rsh = {"MVAPICH2's mpirun_rsh",
                                           "-np, -n, -ppn, -hostfile, -launcher, -v, -h", options};
