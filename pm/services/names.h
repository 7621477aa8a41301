/* A job's requests to the name service. What it has published is withdrawn when it ends. */
#ifndef PANDO_PM_SERVICES_NAMES_H
#define PANDO_PM_SERVICES_NAMES_H

#include "pm/job/service.h"

extern const struct job_service names_service;

/* As job_send_mail, for mail to the name service. */
void names_send(struct job *job, uint64_t box, struct mail mail);

#endif
