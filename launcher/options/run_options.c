#include "launcher/options/run_options.h"

#include "common/basics.h"
#include "common/placement.h"
#include "common/wire/protocol.h"

#define AT(field) offsetof(struct run_options, field)

static const struct option rank_table[] = {
    {"-n, -np", "N", OPTION_NUMBER, AT(ranks), "ranks in all [one a slot]", NULL, 1,
     PLACEMENT_MAX_RANKS},
    {"-ppn", "N", OPTION_NUMBER, AT(ranks_per_host), "ranks a host, instead of its slots", NULL, 1,
     PLACEMENT_MAX_RANKS},
    {"-wdir", "DIR", OPTION_TEXT, AT(directory), "working directory [this one]"},
    {"-l", NULL, OPTION_FLAG, AT(label), "label each line of output with its rank"},
    {"--grace", "SECONDS", OPTION_SECONDS, AT(grace_ms),
     "time to end after a signal, until SIGKILL", "3", 0, 86400000},
    {"--kvs-threshold", "BYTES", OPTION_SIZE, AT(kvs_threshold),
     "above this, values are fetched on demand", "4M", 0, PROTOCOL_MAX_KVS_THRESHOLD},
    {0},
};

static const struct option mpi_table[] = {
    {"--mpi", "own|bundled", OPTION_CHOICE, AT(mpi), "bundled runs an MPICH program on Pando's MPI",
     "own"},
    {"--transport", "auto|verbs|tcp", OPTION_CHOICE, AT(transport), "between hosts [auto]"},
    {"--on-demand-threshold", "N", OPTION_NUMBER, AT(on_demand_threshold),
     "larger jobs connect at first use [64]", NULL, 0, INT32_MAX},
    {0},
};

static const struct option other_table[] = {
    {"--dry-run", NULL, OPTION_FLAG, AT(dry_run), "print hosts, slots and placement, and stop"},
    {"-h, --help", NULL, OPTION_FLAG, AT(help), "print this help"},
    {"--version", NULL, OPTION_FLAG, AT(version), "print the version"},
    {0},
};

struct groups {
    struct option_group list[5];
};

static struct groups groups_of(struct run_options *options)
{
    return (struct groups){{{"Ranks", rank_table, options},
                            tree_options_group(&options->tree),
                            {"The bundled MPI", mpi_table, options},
                            {"Other", other_table, options}}};
}

int run_options_parse(struct run_options *options, char **words, struct error *error)
{
    *options = (struct run_options){.transport = -1, .on_demand_threshold = -1};
    if (options_parse(groups_of(options).list, &words, error) < 0)
        return -1;
    options->command = words;
    for (char **word = words; *word; word++) {
        if (text_is(*word, ":"))
            return error_set(error, "a job has one program; to pass a lone ':' to it, write '\\:'");
        *word += text_is(*word, "\\:");
    }
    if (!*words && !options->dry_run && !options->help && !options->version)
        return error_set(error, "no program is given; try 'pando run -n 4 hostname'");
    return 0;
}

void run_options_release(struct run_options *options)
{
    options_release(groups_of(options).list);
}

void run_options_print_help(FILE *out)
{
    fputs("Usage: pando run [OPTION...] PROGRAM [ARGUMENT...]\n"
          "\n"
          "  pando run -n 4 ./app                    4 ranks on this machine\n"
          "  pando run -host a,b -ppn 8 ./app        8 ranks on each of two hosts\n"
          "  pando run -f hosts -l ./app             one rank a slot, with labelled output\n"
          "\n"
          "Options take one dash or two. Defaults are in brackets.\n",
          out);
    options_print_help(groups_of(&(struct run_options){0}).list, out);
}
