/* Gives each local rank a PMI engine. Other services say in their `start` which requests they
 * answer. */
#ifndef PANDO_PM_SERVICES_PMI_H
#define PANDO_PM_SERVICES_PMI_H

#include "pm/job/service.h"
#include "pm/pmi/engine.h"
#include "pm/rank/rank.h"

extern const struct job_service pmi_service;

/* For a service to fill in its own. Their context is the member. */
struct pmi_ops *pmi_service_ops(struct job *job);
void pmi_service_offer_table(struct job *job, int fd);

/* A PMI-1 command of Pando's own. A failure ends the job. */
struct pmi_command {
    const char *name; /* begins with pando_ */
    int (*handle)(struct member *member, const struct pmi_line *line, struct error *error);
};
void pmi_service_add_command(struct job *job, struct pmi_command command);
/* `line` has its newline. `passed_fd` is -1 for none, and stays the caller's. */
void pmi_service_reply(const struct member *member, const char *line, int passed_fd);

struct pmi_engine *pmi_service_engine(const struct member *member);
struct pmi_program pmi_service_program(const struct member *member);
/* Replies go to this process from now on, or nowhere if it is NULL. */
void pmi_service_connect(const struct member *member, struct rank *process);
/* Takes over the call, and serves it as the rank's. If it cannot be that, the user is told. */
bool pmi_service_take_call(const struct member *member, struct rank_call call);
/* 0 unless the rank runs. */
pid_t pmi_service_rank_pid(const struct member *member);
/* The process that has greeted, or else the rank's own. 0 unless the rank runs. */
pid_t pmi_service_client_pid(const struct member *member);
/* The rank that the mail is for, or NULL unless that runs here. */
struct member *pmi_service_addressee(const struct job *job, const struct mail *mail);

/* Ends the job because the rank asks for it, by whatever protocol. */
void pmi_service_abort(const struct member *member, int code, const char *message);

#endif
