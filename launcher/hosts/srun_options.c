#include "launcher/hosts/srun_options.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

static bool variable_is(const char *name, const char *value)
{
    const char *found = getenv(name);
    return found && text_is(found, value);
}

char *srun_options_strip(const char *words, const char *program)
{
    bool is_inherited = variable_is("HYDRA_LAUNCHER_EXTRA_ARGS", words);
    if (is_inherited && variable_is("HYDRA_LAUNCHER", "slurm"))
        return mem_string("");
    /* These have no long options, so one that the user did not type here is for srun. */
    bool drops_long =
        is_inherited && (text_is(basename(program), "ssh") || text_is(basename(program), "rsh"));
    char *copy = mem_string(words), *rest = copy, *kept = mem_array(strlen(words) + 1, 1);
    char *end = kept;
    bool is_dropped = false;
    for (const char *word; (word = strtok_r(rest, " ", &rest));) {
        /* A value goes with its option. */
        if (*word == '-')
            is_dropped =
                text_is(word, "--external-launcher") || (drops_long && word[1] == '-' && word[2]);
        if (!is_dropped)
            end = stpcpy(stpcpy(end, end == kept ? "" : " "), word);
        is_dropped &= !text_is(word, "--external-launcher");
    }
    free(copy);
    return kept;
}
