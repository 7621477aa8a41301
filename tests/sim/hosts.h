/* Simulated hosts, on which ssh starts real daemons. */
#ifndef PANDO_TESTS_SIM_HOSTS_H
#define PANDO_TESTS_SIM_HOSTS_H

#include "tests/sim/network.h"
#include "tests/sim/scenario.h"

void hosts_begin(const struct scenario *scenario);
/* Checks that the daemons have left nothing. */
void hosts_end(void);

/* These return a launcher's descriptor, or -1 if nobody listens. */
int hosts_start_root(void);
int hosts_open_console(uint32_t host);
/* Of the daemon that listens there. */
uint32_t hosts_console_id(uint32_t host);

/* Those whose daemons run. */
host_set hosts_alive(void);
/* Those of them whose daemons a user has been told are up. */
host_set hosts_members(void);
host_set hosts_with_console(void);
/* Those on which no login would work now. */
host_set hosts_down(void);
/* Those whose daemons have ever been connected with this one's. */
host_set hosts_neighbours(uint32_t host);
/* The host's end of a connection to a parent, new or old, or NULL. */
struct end *hosts_uplink(uint32_t host);
uint32_t hosts_owner(const struct end *end);
int hosts_count_links_over_logins(void);
/* The current daemon has copied a descriptor. */
void hosts_note_copy(int fd);
/* The parts of jobs on all daemons. */
unsigned hosts_job_count(void);

void hosts_stall(uint32_t host, uint64_t until);
/* The host stays down. Unless that is silent, its peers see their connections close. */
void hosts_kill(uint32_t host, bool is_silent);
/* Logins work again. A daemon that is stalled stays so. */
void hosts_repair(uint32_t host);
/* Whether that is a daemon which has not been killed. */
bool hosts_process_lives(struct process *process);

#endif
