/* A rank's view of its job. Under Pando, gets read the daemon's table. Under any other PMI-1
 * launcher everything goes over the wire, and with none the rank is a job of its own. */
#ifndef PANDO_CLIENT_PMI_CLIENT_H
#define PANDO_CLIENT_PMI_CLIENT_H

#include "client/pmi/wire.h"
#include "common/placement.h"
#include "common/timing_slot.h"
#include "kvs/table.h"

enum pmi_launcher { PMI_LAUNCHER_NONE, PMI_LAUNCHER_OTHER, PMI_LAUNCHER_PANDO };

enum { PMI_CLIENT_MAX_KVSNAME = 512 };

struct pmi_client {
    enum pmi_launcher launcher;
    int rank, size;
    int universe_size, appnum; /* -1 if unknown */
    bool spawned;
    uint32_t generation; /* how many programs of the bundled MPI the rank has run before */
    bool needs_all;      /* set it before the greeting, or call pmi_client_need_all after */
    bool hears_news; /* Pando may send lines unasked, which must not be left for the next program */
    bool has_segment;     /* so it is the bundled MPI */
    bool is_own_launcher; /* this process has started it, so it is Pando's */
    bool has_left;        /* another launcher, for good */
    int kvsname_max, key_max, value_max;
    char kvsname[PMI_CLIENT_MAX_KVSNAME];
    char host[256]; /* by the name that the user gave; empty unless under Pando */
    char placement[PMI_SHORT_PLACEMENT]; /* or empty */
    /* Set before the greeting by a caller that needs no table, to get its segment at once instead.
     */
    size_t segment_share;
    struct kvs_table *table; /* read-only under Pando; NULL if there is none to read */
    size_t table_size;
    struct timing_slot *timing; /* NULL unless the job is timed */

    /* The caller's to set before pmi_client_ask. `value` is NULL if the owner exited without it. */
    void (*answered)(void *context, uint32_t owner, const char *value);
    /* And for words from other ranks. `word` is NULL if one that was told something has exited. */
    void (*told)(void *context, uint32_t rank, const char *word);
    void *context;
    void (*noticed)(const char *text); /* optional: takes the notices, in place of the user */
    unsigned asks_in_flight;

    struct pmi_wire wire; /* last */
};

/* Finds the launcher through the environment. */
struct pmi_client *pmi_client_create(struct error *error);
/* The same in two steps. PMI-2 has a greeting of its own, and then maps the table whose descriptor
 * has just come. */
struct pmi_client *pmi_client_connect(struct error *error);
int pmi_client_greet(struct pmi_client *client, struct error *error);
void pmi_client_map_table(struct pmi_client *client);
int pmi_client_finalize(struct pmi_client *client, struct error *error);
/* Unless it has been done by then. The client must last. */
int pmi_client_finalize_at_exit(struct pmi_client *client, struct error *error);
/* Takes pmi_client_finalize back. Only Pando allows it. */
int pmi_client_rejoin(struct pmi_client *client, struct error *error);
void pmi_client_destroy(struct pmi_client *client);

/* Tells the launcher, as far as that can be done, and exits. */
_Noreturn void pmi_client_abort(struct pmi_client *client, int code, const char *message);

/* reconnect.c. For an inherited socket, which a wrapper or an earlier program may have shut. */
int pmi_client_reconnect_if_shut(struct pmi_client *client, struct error *error);

/* requests.c. A NULL `kvsname` means the job's own. A value or port lasts until the next call. */
int pmi_client_put(struct pmi_client *client, const char *kvsname, const char *key,
                   const char *value, struct error *error);
int pmi_client_barrier(struct pmi_client *client, struct error *error);
/* Whether the table knows, of which there must be one. */
bool pmi_client_read_table(struct pmi_client *client, const char *key, struct bytes *value);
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

/* extensions.c */
/* Has the job end if a rank exits without having run a program of this generation. */
int pmi_client_need_all(struct pmi_client *client, struct error *error);
/* These six work only under Pando. */
int pmi_client_tell(struct pmi_client *client, uint32_t rank, const char *word,
                    struct error *error);
int pmi_client_post(struct pmi_client *client, const char *key, const char *value,
                    struct error *error);
/* If not, the next ask must wait for an answer to come. */
bool pmi_client_may_ask(const struct pmi_client *client);
int pmi_client_ask(struct pmi_client *client, uint32_t owner, const char *key, struct error *error);
/* Returns a descriptor of zeroed memory, with so many bytes for each of the ranks that share it:
 * those of the job on this host. */
int pmi_client_segment(struct pmi_client *client, size_t size, struct error *error);

/* Returns a descriptor of zeroed memory, which is the same for the `ranks` ranks of this host that
 * ask with this key. */
int pmi_client_memory(struct pmi_client *client, uint64_t key, size_t size, uint32_t ranks,
                      struct error *error);

/* Returns a Unix datagram socket in the daemon's network namespace, whichever the rank is in. */
int pmi_client_socket(struct pmi_client *client, struct error *error);

enum pmi_barrier {
    PMI_BARRIER_PLAIN,
    PMI_BARRIER_LAST,   /* that of MPI_Finalize */
    PMI_BARRIER_LEAVING /* the same, and only pmi_client_finalize is to follow */
};

/* A barrier that lets the rank go on working. No request may follow until it is released. */
int pmi_client_enter_barrier(struct pmi_client *client, enum pmi_barrier kind, struct error *error);
/* Takes answers, words and the release, as far as they have come. */
int pmi_client_dispatch(struct pmi_client *client, bool *released, struct error *error);

/* Words for the user, which Pando prints once for each topic in the whole job. */
int pmi_client_notice(struct pmi_client *client, const char *topic, const char *text,
                      struct error *error);
/* Ends the job with this reason. The client may be NULL. */
_Noreturn void pmi_client_fail(struct pmi_client *client, const char *reason);

#endif
