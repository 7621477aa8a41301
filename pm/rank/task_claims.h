/* Numbers the ranks that one allocation has on a host, across the jobs that run at once, so that
 * each gets the GPUs of another task. A claim is a socket's abstract name, as that of a core is. */
#ifndef PANDO_PM_RANK_TASK_CLAIMS_H
#define PANDO_PM_RANK_TASK_CLAIMS_H

#include <stdint.h>

struct task_claims;

/* `allocation` may be NULL. Both must outlive the claims. */
struct task_claims *task_claims_create(const char *allocation, const char *host);
void task_claims_destroy(struct task_claims *claims);
/* The lowest free number, or `otherwise` if none can be claimed. */
uint32_t task_claims_take(struct task_claims *claims, uint32_t otherwise);

#endif
