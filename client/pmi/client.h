/* A rank's view of its job. Under Pando, gets read the daemon's table. Under any other PMI-1
 * launcher everything goes over the wire, and with none the rank is a job of its own. */
#ifndef PANDO_CLIENT_PMI_CLIENT_H
#define PANDO_CLIENT_PMI_CLIENT_H

#include "client/pmi/wire.h"
#include "common/placement.h"
#include "kvs/table.h"

enum pmi_launcher { PMI_LAUNCHER_NONE, PMI_LAUNCHER_OTHER, PMI_LAUNCHER_PANDO };

enum { PMI_CLIENT_MAX_KVSNAME = 512 };

struct pmi_client {
    enum pmi_launcher launcher;
    int rank, size;
    bool spawned;
    int kvsname_max, key_max, value_max;
    char kvsname[PMI_CLIENT_MAX_KVSNAME];
    struct kvs_table *table; /* read-only under Pando; NULL if there is none to read */
    size_t table_size;
    struct pmi_wire wire;
};

/* Finds the launcher through the environment. */
struct pmi_client *pmi_client_create(struct error *error);
int pmi_client_finalize(struct pmi_client *client, struct error *error);
void pmi_client_destroy(struct pmi_client *client);

/* Tells the launcher, as far as that can be done, and exits. */
_Noreturn void pmi_client_abort(struct pmi_client *client, int code, const char *message);

int pmi_client_universe_size(struct pmi_client *client, int *size, struct error *error);
int pmi_client_appnum(struct pmi_client *client, int *appnum, struct error *error);

/* requests.c. A NULL `kvsname` means the job's own. A value or port lasts until the next call. */
int pmi_client_put(struct pmi_client *client, const char *kvsname, const char *key,
                   const char *value, struct error *error);
int pmi_client_barrier(struct pmi_client *client, struct error *error);
/* value->data is NULL if there is no such key. */
int pmi_client_get(struct pmi_client *client, const char *kvsname, const char *key,
                   struct bytes *value, struct error *error);
/* The caller releases it, whether or not this succeeds. */
int pmi_client_placement(struct pmi_client *client, struct placement *placement,
                         struct error *error);

int pmi_client_publish(struct pmi_client *client, const char *service, const char *port,
                       struct error *error);
int pmi_client_unpublish(struct pmi_client *client, const char *service, struct error *error);
int pmi_client_lookup(struct pmi_client *client, const char *service, struct bytes *port,
                      struct error *error);

#endif
