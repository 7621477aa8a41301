/* Readers of the values of binding options. Each adds to the options' request. It may change its
 * text, which lasts as long as the options. */
#ifndef PANDO_LAUNCHER_OPTIONS_BIND_VALUES_H
#define PANDO_LAUNCHER_OPTIONS_BIND_VALUES_H

#include "launcher/options/bind_options.h"

typedef int bind_reader_fn(struct bind_options *options, char *text, struct error *error);

/* bind_values.c */
/* In any letter case, and with NULL for no word. `choices` is such as "v|verbose". */
bool bind_word_is(const char *word, const char *choices);
/* What follows the prefix, in any letter case, or NULL. */
char *bind_word_after(char *word, const char *prefix);
int bind_refuse(const char *expected, const char *word, struct error *error);
int bind_parse_count(const char *text, uint32_t *count, struct error *error);
/* The options take the text. */
char *bind_keep(struct bind_options *options, char *text);

enum map_items {
    MAP_OF_NUMBERS, /* 0,0x4*2 */
    MAP_OF_MASKS,   /* 0x3,c*2 */
    MAP_OF_LISTS,   /* 0-3:4,6 */
    MAP_OF_RANGES,  /* 0-3,8,-1: each is a rank's */
    MAP_OF_CPUS,    /* 0-3,8: each CPU is a rank's */
};

/* Makes a map as a bind_request has it. */
int bind_parse_map(struct bind_options *options, enum map_items items, char *text, const char **map,
                   struct error *error);
/* Ranks take CPUs in the order of the kernel's numbers. */
void bind_by_number(struct bind_request *request);

/* bind_objects.c: Open MPI's and Hydra's. */
bind_reader_fn bind_read_bind_to, bind_read_map_by, bind_read_rank_by, bind_read_membind;

/* bind_srun.c: srun's and PALS's. */
bind_reader_fn bind_read_cpu_bind, bind_read_mem_bind, bind_read_hint, bind_read_gpu_bind;

/* bind_intel.c and bind_mvapich.c */
bind_reader_fn bind_read_binding;
int bind_read_intel_variables(struct bind_options *options, const struct bind_variables *variables,
                              struct error *error);
int bind_read_mvapich_variables(struct bind_options *options,
                                const struct bind_variables *variables, struct error *error);
/* A variable's value, which is noted as the origin of the binding; or NULL. */
char *bind_obey(struct bind_options *options, const struct bind_variables *variables,
                const char *name);
/* Whether options have said where ranks go, which a policy in a variable must not undo. */
bool bind_is_mapped(const struct bind_request *request);

#endif
