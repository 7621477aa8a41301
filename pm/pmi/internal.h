/* What the parts of the PMI engine share. */
#ifndef PANDO_PM_PMI_INTERNAL_H
#define PANDO_PM_PMI_INTERNAL_H

#include "common/wire/pmi2_message.h"
#include "common/wire/pmi_line.h"
#include "pm/pmi/engine.h"

struct pmi_engine {
    const struct pmi_job *job;
    const struct pmi_ops *ops;
    void *context;
    uint32_t rank, appnum;
    int version; /* 0 until the rank has joined */
    bool initialized, is_finalizing, owes_init, has_used_extensions;
    enum pmi_wait wait;

    /* The latest run of requests of one kind. */
    const char *run_name;
    uint64_t run_length;

    struct pmi_program program;
    bool is_away, leaves_after_barrier;
    uint32_t guests;
    struct msg held_news;

    struct {
        struct msg items;
        bool in_block; /* of PMI-1, which has one a command */
        int64_t blocks, block;
    } spawn;

    /* The PMI-2 request that is being answered. */
    const char *response;
    char thread[32];
};

/* engine.c */
void pmi_end_run(struct pmi_engine *engine);

/* Counts a request, whose name is from a table. Returns whether to trace it. */
static inline bool pmi_is_traced(struct pmi_engine *engine, const char *name)
{
    if (name != engine->run_name)
        pmi_end_run(engine);
    engine->run_name = name;
    return ++engine->run_length <= engine->job->traced_run;
}

void pmi_trace(struct pmi_engine *engine, const char *what, const char *key);
void pmi_set_initialized(struct pmi_engine *engine, bool initialized);
int pmi_check_size(const char *name, const char *text, size_t limit, struct error *error);
void pmi_request_value(struct pmi_engine *engine, struct bytes key);
int pmi_request_name(struct pmi_engine *engine, enum mail_kind action, const char *service,
                     const char *port, struct error *error);
/* `code` is NULL if the rank gave none, and so may be `message`. */
int pmi_abort(struct pmi_engine *engine, const char *code, const char *message,
              struct error *error);

/* generations.c */
/* For `init` and `pando_attach`. */
int pmi_greet(struct pmi_engine *engine, const struct pmi_line *line, struct error *error);
void pmi_detach_guest(struct pmi_engine *engine);
void pmi_begin_program(struct pmi_engine *engine);
void pmi_need_all(struct pmi_engine *engine);
void pmi_send_news(struct pmi_engine *engine, struct bytes line);

/* pmi1.c. A line has no newline. */
struct pmi1_command {
    const char *name;
    int (*handle)(struct pmi_engine *engine, const struct pmi_line *line, struct error *error);
};
int pmi1_handle(struct pmi_engine *engine, char *text, struct error *error);
void pmi1_refuse(struct pmi_engine *engine, enum pmi_wait request, const char *refusal);
void pmi1_answer(struct pmi_engine *engine, enum pmi_wait request, const struct bytes *value);
int pmi1_reply(struct pmi_engine *engine, const char *format, ...) PRINTF_LIKE(2, 3);
int pmi1_read_sized(const struct pmi_line *line, const char *name, size_t limit,
                    struct bytes *field, struct error *error);
int pmi1_read_pair(const struct pmi_line *line, struct bytes *key, struct bytes *value,
                   struct error *error);

/* extensions.c. The table ends with a zeroed row. */
extern const struct pmi1_command pmi1_extensions[];

/* pmi2.c */
int pmi2_handle(struct pmi_engine *engine, const struct pmi2_message *request, struct error *error);
void pmi2_refuse(struct pmi_engine *engine, enum pmi_wait request, const char *refusal);
void pmi2_answer(struct pmi_engine *engine, enum pmi_wait request, const struct bytes *value);

/* spawn.c */
int pmi1_continue_spawn(struct pmi_engine *engine, const char *line, struct error *error);
int pmi2_spawn(struct pmi_engine *engine, const struct pmi2_message *request, struct error *error);

#endif
