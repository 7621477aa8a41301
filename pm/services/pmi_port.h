/* Under --pmi-port, a port on loopback through which a rank's program joins with no descriptor. */
#ifndef PANDO_PM_SERVICES_PMI_PORT_H
#define PANDO_PM_SERVICES_PMI_PORT_H

#include "pm/job/service.h"

extern const struct job_service pmi_port_service;

/* 0 if there is none. */
uint16_t pmi_port_number(const struct job *job);

#endif
