#include "common/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

enum { OWN_RUNNABLE = 2 };

/* Empty if it cannot be read. */
static struct excerpt read_start(const char *proc, const char *name)
{
    struct excerpt start = {""};
    FILE *file = fopen(phrase_format("%s/%s", proc, name).text, "re");
    if (file && !fgets(start.text, sizeof start.text, file))
        *start.text = '\0';
    if (file)
        (void)fclose(file); /* it was only read */
    return start;
}

/* The three averages before that count lag by a minute. */
bool machine_is_busy(const char *proc)
{
    struct excerpt load = read_start(proc, "loadavg");
    char *field = load.text;
    for (int i = 0; i < 3; i++)
        strsep(&field, " ");
    return field && strtol(field, NULL, 10) > OWN_RUNNABLE;
}

uint32_t machine_id(const char *proc)
{
    return (uint32_t)strtoul(read_start(proc, "sys/kernel/random/boot_id").text, NULL, 16);
}
