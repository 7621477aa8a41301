/* Each launcher's settings are rows of a table. A row names one of Pando's options, or has a
 * function that chooses some. */
#ifndef PANDO_LAUNCHER_SETTINGS_TABLE_H
#define PANDO_LAUNCHER_SETTINGS_TABLE_H

#include "launcher/settings/settings.h"

/* What a setting decides. Only the strongest one of a topic is obeyed. */
enum topic {
    /* These three are settled in this order, since each depends on those before. */
    TOPIC_STARTER,
    TOPIC_SHELL,
    TOPIC_SHELL_WORDS,

    TOPIC_INTERFACE,
    TOPIC_PORTS,
    TOPIC_PATIENCE,
    TOPIC_HOSTS,
    TOPIC_TIMEOUT,
    TOPIC_RANK_FILE,
    TOPIC_RANKS,
    TOPIC_RANKS_PER_HOST,
    TOPIC_MAPPING,
    TOPIC_RANKING,
    TOPIC_BINDING,
    TOPIC_CPUS_PER_RANK,
    TOPIC_CPU_SET,
    TOPIC_MEMORY,
    TOPIC_OVERSUBSCRIPTION,
    TOPIC_LABEL,
    TOPIC_PASSED,
    TOPIC_VARIABLES,
    /* These exclude no other setting, and yield only to their own option. */
    TOPIC_OTHER,
};

/* Where a setting was found, the strongest first. */
enum level { LEVEL_PROGRAM, LEVEL_JOB, LEVEL_TUNE_FILE, LEVEL_ENVIRONMENT, LEVEL_DEFAULTS_FILE };

enum verdict {
    VERDICT_FAILED = -1, /* the command ends, with the reading's error */
    VERDICT_OBEYED,
    VERDICT_OBEYED_ASIDE, /* but it leaves its topic open */
    VERDICT_IDLE,         /* it asks for nothing here, so a weaker setting may speak */
    VERDICT_REFUSED,      /* the same, but the user hears of it */
};

struct found;
struct reading;
typedef enum verdict obey_fn(struct reading *reading, const struct found *found);

struct setting {
    const char *names; /* with commas, the strongest first */
    enum topic topic;
    const char *option; /* which gets the setting's value */
    obey_fn *obey;      /* in place of that */
    const char *text;   /* for the manual, where `option` does not say it all */
    bool is_switch;     /* it is on or off, and `option` has any value itself: "--bind-to core" */
    bool is_strict;     /* a bad value in the environment ends the command */
};

struct settings_table {
    const char *title;
    const struct setting *rows; /* the last is zeroed */
};

extern const struct settings_table hydra_settings, intel_settings, mvapich_settings,
    open_mpi_settings, pals_settings;

struct found {
    const struct setting *row;
    char *entry;              /* NAME=VALUE, as ranks have it */
    const char *name, *value; /* within it; the name lacks a prefix such as OMPI_MCA_ */
    char *source;             /* for the user: "--mca plm_rsh_args" */
    enum level level;
    size_t row_order, order;
    bool is_for_one_job; /* and not for the jobs that its ranks run */
    bool is_of_some;     /* of the programs, and not of all */
};

struct reading {
    struct run_options *job; /* NULL for a command that has none */
    struct tree_options *tree;
    struct origins *origins;
    struct remarks *remarks;
    struct error *error; /* also the reason of any verdict but VERDICT_OBEYED */
    struct found *found;
    size_t count;
    const char *outer; /* the value of OUTER_VARIABLE, or NULL */
    bool is_in_pals_rank;
    const struct found *winners[TOPIC_OTHER];
    const struct found *shell; /* if it names the remote shell with words of its own */
    char *shell_words;
};

/* The settings that a job has read, so that a job within one of its ranks leaves them alone. */
#define OUTER_VARIABLE "PANDO_OUTER_SETTINGS"

/* Fills `found`, the strongest first within each topic. */
int gather(struct reading *reading);
void gather_release(struct reading *reading);
/* The strongest value of that setting, or NULL. */
const char *gather_value(const struct reading *reading, const char *name);
/* Gives ranks the variable, which it takes over, unless it is already set for them. */
void gather_export(struct run_options *job, char *entry);
/* Whether a list such as "a, b" has that name, and at which offset. */
bool names_have(const char *names, const char *name, size_t length, size_t *offset);

/* For rows' functions. A flag has no text. */
enum verdict choose(struct reading *reading, const struct found *found, const char *option,
                    const char *text);
/* The choice that overrides a setting of this topic, or NULL. */
const struct origin *rival_of(const struct reading *reading, enum topic topic);
/* VERDICT_OBEYED for a value such as 1, yes or on, and VERDICT_IDLE for their opposites. */
enum verdict read_switch(struct reading *reading, const char *value);
#define idle(reading, ...) (error_format((reading)->error, __VA_ARGS__), VERDICT_IDLE)
#define refuse(reading, ...) (error_format((reading)->error, __VA_ARGS__), VERDICT_REFUSED)

/* In values.c, for rows of several tables. */
obey_fn obey_nothing, obey_elsewhere, obey_never, obey_in_binding, obey_when_off, obey_time_limit,
    obey_patience, obey_interface, obey_ports;
/* In hosts.c. The default ones yield to any allocation. */
obey_fn obey_hosts, obey_default_hosts, obey_hydra_host_file;
/* In login.c. */
obey_fn obey_bootstrap, obey_bootstrap_exec, obey_bootstrap_words, obey_plm, obey_agent,
    obey_agent_words, obey_srun_words, obey_hydra_words;
/* Adds the words that came with the remote shell's name to its other options. */
enum verdict login_finish(struct reading *reading);

#endif
