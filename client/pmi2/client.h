/* A rank's conversation with any PMI-2 launcher. Under Pando it also maps the daemon's table. With
 * no launcher the rank is a job of its own, and has only a table. */
#ifndef PANDO_CLIENT_PMI2_CLIENT_H
#define PANDO_CLIENT_PMI2_CLIENT_H

#include "client/pmi/client.h"
#include "common/wire/pmi2_message.h"

struct pmi2_client {
    struct pmi_client *job;
    struct pmi2_message response; /* lasts until the next call */
    struct pmi2_writer request;
};

struct pmi2_client *pmi2_client_create(struct error *error);
void pmi2_client_destroy(struct pmi2_client *client);

/* Begins a request with a command, and then names and values up to a NULL. */
void pmi2_client_begin(struct pmi2_client *client, const char *const *words);
int pmi2_client_send(struct pmi2_client *client, struct error *error);
/* Sends the request, and fails unless the launcher says that it worked. */
int pmi2_client_call(struct pmi2_client *client, struct error *error);

#define PMI2_BEGIN(client, ...) pmi2_client_begin(client, (const char *const[]){__VA_ARGS__, NULL})
#define PMI2_CALL(client, error, ...) \
    (PMI2_BEGIN(client, __VA_ARGS__), pmi2_client_call(client, error))

#endif
