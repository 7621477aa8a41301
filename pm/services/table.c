#include "pm/services/table.h"

/* A service comes after those that its `start` needs. The ranks come last, so that they start when
 * all is ready for them, and are the first to stop. */
/* clang-format off */
#define SERVICES(row)       \
    row(verbose_service)    \
    row(log_service)        \
    row(output_service)     \
    row(notices_service)    \
    row(timing_service)     \
    row(slots_service)      \
    row(stage_workers_service) \
    row(staging_service)    \
    row(pmi_service)        \
    row(segment_service)    \
    row(wireup_service)     \
    row(memory_service)     \
    row(sockets_service)    \
    row(reconnect_service)  \
    row(pmi_port_service)   \
    row(names_service)      \
    row(spawn_service)      \
    row(tells_service)      \
    row(attributes_service) \
    row(cores_service)      \
    row(topology_service)   \
    row(job_fences_service)   \
    row(pmix_link_service)  \
    row(departure_service)  \
    row(lone_service)       \
    row(wrapped_service)    \
    row(own_mpi_service)    \
    row(input_service)      \
    row(shared_input_service) \
    row(exit_codes_service) \
    row(pids_service)       \
    row(stall_service)      \
    row(strays_service)     \
    row(survey_service)     \
    row(ranks_service)
/* clang-format on */

#define DECLARE(service) extern const struct job_service service;
#define LIST(service) &(service),

SERVICES(DECLARE)
const struct job_service *const job_services[] = {SERVICES(LIST) NULL};
