/* The sender's side of the dialogue with receive.sh. It does no I/O. Several hosts may share one
 * stream, as under srun, so each step waits for all. Nothing is sent before it is asked for, as a
 * shell or a tool may read ahead.
 *
 *     the script   ->
 *                  <-  "has" or "wants", from each
 *     "none"       ->  if all have it, and that is the end; or else
 *     "files", and the files  ->
 *                  <-  "ready" from each, and whether its copy is "new" or "old"
 *
 * In place of any answer a host may say "refuses", with the cause and the remedy. It leaves
 * once it has read the files, if those follow. */
#ifndef PANDO_PM_DEPLOY_EXCHANGE_H
#define PANDO_PM_DEPLOY_EXCHANGE_H

#include "pm/deploy/parcel.h"

/* `node` is Slurm's name for the host. */
typedef void exchange_refused_fn(void *context, const char *node, const char *why);

/* Fill in the first five, and zero the rest. */
struct exchange {
    struct parcel *parcel; /* packed */
    uint32_t hosts;        /* that have not refused */
    const char *host;      /* the only one's name, or NULL for those that Slurm gives */
    exchange_refused_fn *refused;
    void *context;
    uint32_t answers, takers;
    bool has_sent;
};

void exchange_begin(const struct exchange *exchange, struct evbuffer *out);
/* Takes the whole lines that have come, and skips a login's noise. True at the end, when what
 * follows in `out` goes to the daemons. */
bool exchange_advance(struct exchange *exchange, struct evbuffer *in, struct evbuffer *out);

#endif
