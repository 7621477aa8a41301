/* Joining and leaving the job. */
#include "client/pmi/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/number.h"
#include "common/wire/pmi_address.h"
#include "kvs/table_writer.h"

#define INIT "init pmi_version=1 pmi_subversion=1"

enum { OWN_TABLE_SIZE = 64 << 20 };

static int number_from_environment(const char *name, int min, int max, int *number,
                                   struct error *error)
{
    const char *text = getenv(name);
    int64_t value;
    if (number_parse(text ? text : "", min, max, &value, error) < 0)
        return error_prefix(error, "%s", name);
    *number = (int)value;
    return 0;
}

static int open_inherited(struct pmi_client *client, struct error *error)
{
    client->wire.fd = PMI_RANK_FD;
    if ((getenv("PMI_FD") &&
         number_from_environment("PMI_FD", 0, INT32_MAX, &client->wire.fd, error) < 0) ||
        number_from_environment("PMI_SIZE", 1, INT32_MAX, &client->size, error) < 0 ||
        number_from_environment("PMI_RANK", 0, client->size - 1, &client->rank, error) < 0)
        return -1;
    return pmi_client_reconnect_if_shut(client, error);
}

static int open_port(struct pmi_client *client, const char *address, struct error *error)
{
    struct pmi_wire *wire = &client->wire;
    int id;
    if (number_from_environment("PMI_ID", 0, INT32_MAX, &id, error) < 0 ||
        pmi_wire_dial(wire, address, error) < 0 ||
        pmi_wire_send(wire, error, "cmd=initack pmiid=%d", id) < 0 ||
        pmi_wire_expect(wire, "initack", error) < 0 || pmi_wire_expect(wire, "set", error) < 0 ||
        pmi_line_number(&wire->reply, "size", 1, INT32_MAX, &client->size, error) < 0 ||
        pmi_wire_expect(wire, "set", error) < 0 ||
        pmi_line_number(&wire->reply, "rank", 0, client->size - 1, &client->rank, error) < 0)
        return -1;
    return pmi_wire_expect(wire, "set", error);
}

static int exchange(struct pmi_client *client, const char *request, const char *reply,
                    struct error *error)
{
    if (pmi_wire_send(&client->wire, error, "cmd=%s", request) < 0)
        return -1;
    return pmi_wire_expect(&client->wire, reply, error);
}

static int read_maxes(struct pmi_client *client, struct error *error)
{
    const struct pmi_line *reply = &client->wire.reply;
    if (pmi_line_number(reply, "kvsname_max", 1, INT32_MAX, &client->kvsname_max, error) < 0 ||
        pmi_line_number(reply, "keylen_max", 1, INT32_MAX, &client->key_max, error) < 0 ||
        pmi_line_number(reply, "vallen_max", 1, INT32_MAX, &client->value_max, error) < 0)
        return -1;
    client->value_max = MIN(client->value_max, PMI_MAX_VALUE);
    return 0;
}

static int read_kvsname(struct pmi_client *client, struct error *error)
{
    const char *name;
    if (pmi_line_text(&client->wire.reply, "kvsname", &name, error) < 0)
        return -1;
    if (snprintf(client->kvsname, sizeof client->kvsname, "%s", name) >= PMI_CLIENT_MAX_KVSNAME)
        return error_set(error, "the job's name has over %d bytes", PMI_CLIENT_MAX_KVSNAME - 1);
    return 0;
}

/* The table only saves time, so without it, as under a low `ulimit -v`, gets use the wire. */
void pmi_client_map_table(struct pmi_client *client)
{
    struct stat file;
    struct kvs_table *table = MAP_FAILED;
    if (client->wire.passed_fd >= 0 && fstat(client->wire.passed_fd, &file) == 0)
        table = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, client->wire.passed_fd, 0);
    fd_close(&client->wire.passed_fd);
    if (table == MAP_FAILED)
        return;
    /* A core dump would allocate and write every untouched page. */
    if (table->layout != KVS_TABLE_LAYOUT ||
        madvise(table, (size_t)file.st_size, MADV_DONTDUMP) < 0) {
        (void)munmap(table, (size_t)file.st_size);
        return;
    }
    client->table = table;
    client->table_size = (size_t)file.st_size;
    if (client->timing)
        client->timing->counts_gets = true;
}

static int question_launcher(struct pmi_client *client, struct error *error)
{
    const struct pmi_line *reply = &client->wire.reply;
    if (exchange(client, "get_maxes", "maxes", error) < 0 || read_maxes(client, error) < 0 ||
        exchange(client, "get_my_kvsname", "my_kvsname", error) < 0 ||
        read_kvsname(client, error) < 0 ||
        exchange(client, "get_universe_size", "universe_size", error) < 0 ||
        pmi_line_number(reply, "size", -1, INT32_MAX, &client->universe_size, error) < 0 ||
        exchange(client, "get_appnum", "appnum", error) < 0)
        return -1;
    return pmi_line_number(reply, "appnum", -1, INT32_MAX, &client->appnum, error);
}

static int attach_to_pando(struct pmi_client *client, struct error *error)
{
    const struct pmi_line *reply = &client->wire.reply;
    const char *host;
    int generation = 0;
    client->launcher = PMI_LAUNCHER_PANDO;
    if (pmi_wire_send(&client->wire, error,
                      client->segment_share ? "cmd=pando_attach%s size=%zu" : "cmd=pando_attach%s",
                      client->needs_all ? " all=1" : "", client->segment_share) < 0 ||
        pmi_wire_expect(&client->wire, "pando_attached", error) < 0 ||
        read_maxes(client, error) < 0 ||
        pmi_line_number(reply, "universe_size", -1, INT32_MAX, &client->universe_size, error) < 0 ||
        pmi_line_number(reply, "appnum", -1, INT32_MAX, &client->appnum, error) < 0 ||
        pmi_line_text(reply, "value", &host, error) < 0)
        return -1;
    /* An older daemon does not count. */
    if (pmi_line_find(reply, "generation") &&
        pmi_line_number(reply, "generation", 0, INT32_MAX, &generation, error) < 0)
        return -1;
    client->generation = (uint32_t)generation;
    snprintf(client->host, sizeof client->host, "%s", host);
    const char *placement = pmi_line_find(reply, "placement");
    snprintf(client->placement, sizeof client->placement, "%s", placement ? placement : "");
    if (!client->segment_share)
        pmi_client_map_table(client);
    return read_kvsname(client, error);
}

/* The variable alone could have been handed down through another launcher. */
static bool is_known_to_be_pando(const struct pmi_client *client)
{
    const char *pid = getenv(PMI_DAEMON_VARIABLE);
    struct ucred maker;
    socklen_t size = sizeof maker;
    return pid && getsockopt(client->wire.fd, SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0 &&
           maker.pid == strtol(pid, NULL, 10);
}

int pmi_client_greet(struct pmi_client *client, struct error *error)
{
    if (client->launcher == PMI_LAUNCHER_NONE)
        return 0;
    const char *spawned = getenv("PMI_SPAWNED");
    client->spawned = spawned && text_is(spawned, "1");
    if (is_known_to_be_pando(client))
        return attach_to_pando(client, error);
    if (exchange(client, INIT, "response_to_init", error) < 0)
        return -1;
    return pmi_line_find(&client->wire.reply, PMI_EXTENSIONS_FIELD)
               ? attach_to_pando(client, error)
               : question_launcher(client, error);
}

static int stand_alone(struct pmi_client *client, struct error *error)
{
    void *memory = mmap(NULL, OWN_TABLE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(error, "cannot map memory for the key-value store");
    client->table = kvs_table_format(memory, OWN_TABLE_SIZE);
    client->table_size = OWN_TABLE_SIZE;
    client->size = client->universe_size = 1;
    client->kvsname_max = PMI_MAX_KVSNAME;
    client->key_max = PMI_MAX_KEY;
    client->value_max = PMI_MAX_VALUE;
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return error_errno(error, "cannot make a name for the job");
    snprintf(client->kvsname, sizeof client->kvsname, "pando-alone-%d-%" PRIx64, getpid(), random);
    return pmi_client_put(client, NULL, PMI_MAPPING_KEY, "(vector,(0,1,1))", error);
}

static int find_launcher(struct pmi_client *client, struct error *error)
{
    const char *port = getenv("PMI_PORT");
    bool has_descriptor = getenv("PMI_FD");
    if (!has_descriptor && !port)
        return stand_alone(client, error);
    client->launcher = PMI_LAUNCHER_OTHER;
    /* Pando's own port could not pass the descriptors of shared memory. */
    const char *pandos = getenv(PMI_PORT_VARIABLE);
    if (has_descriptor || (pandos && text_is(port, pandos)))
        return open_inherited(client, error);
    return open_port(client, port, error);
}

struct pmi_client *pmi_client_connect(struct error *error)
{
    struct pmi_client *client = malloc(sizeof *client);
    if (!client) {
        error_format_errno(error, "cannot join the job");
        return NULL;
    }
    /* All but the wire's buffer, whose pages most ranks never touch. */
    memset(client, 0, offsetof(struct pmi_client, wire.input));
    pmi_wire_adopt(&client->wire, -1);
    client->timing = timing_slot_find();
    if (find_launcher(client, error) == 0)
        return client;
    pmi_client_destroy(client);
    return NULL;
}

struct pmi_client *pmi_client_create(struct error *error)
{
    struct pmi_client *client = pmi_client_connect(error);
    if (!client || pmi_client_greet(client, error) == 0)
        return client;
    pmi_client_destroy(client);
    return NULL;
}

int pmi_client_finalize(struct pmi_client *client, struct error *error)
{
    if (client->launcher == PMI_LAUNCHER_NONE || client->has_left)
        return 0;
    if (client->launcher == PMI_LAUNCHER_PANDO && !client->hears_news)
        return pmi_wire_send(&client->wire, error, "cmd=pando_detach%s",
                             client->has_segment ? "" : " guest=1");
    client->has_left = client->launcher != PMI_LAUNCHER_PANDO;
    return exchange(client, "finalize", "finalize_ack", error);
}

/* atexit passes no argument. */
static struct {
    struct pmi_client *client;
    pid_t process; /* a child that it forks must not speak for it */
} at_exit;

static void finalize_at_exit(void)
{
    struct error unused;
    if (getpid() == at_exit.process)
        (void)pmi_client_finalize(at_exit.client, &unused); /* the launcher reports a failure */
}

int pmi_client_finalize_at_exit(struct pmi_client *client, struct error *error)
{
    if (!at_exit.client && atexit(finalize_at_exit) != 0)
        return error_set(error, "out of memory");
    at_exit.client = client;
    at_exit.process = getpid();
    return 0;
}

int pmi_client_rejoin(struct pmi_client *client, struct error *error)
{
    client->hears_news = client->launcher == PMI_LAUNCHER_PANDO;
    if (pmi_wire_send(&client->wire, error,
                      client->hears_news ? "cmd=" INIT " pando_resumes=%u" : "cmd=" INIT,
                      client->generation) < 0)
        return -1;
    return pmi_wire_expect(&client->wire, "response_to_init", error);
}

void pmi_client_destroy(struct pmi_client *client)
{
    if (!client)
        return;
    if (client->table)
        (void)munmap(client->table, client->table_size); /* a whole mapping always unmaps */
    pmi_wire_close(&client->wire);
    free(client);
}

void pmi_client_abort(struct pmi_client *client, int code, const char *message)
{
    enum pmi_launcher launcher = client ? client->launcher : PMI_LAUNCHER_NONE;
    struct error unused;
    struct phrase line = error_one_line(message);
    /* Other launchers drop the message. And nobody is left to hear that a step here failed. */
    if (launcher != PMI_LAUNCHER_PANDO && *message)
        fprintf(stderr, "%s\n", message);
    (void)fflush(NULL);
    if (launcher == PMI_LAUNCHER_PANDO)
        (void)pmi_wire_send(&client->wire, &unused, "cmd=abort exitcode=%d message=%s", code,
                            line.text);
    else if (launcher == PMI_LAUNCHER_OTHER)
        (void)pmi_wire_send(&client->wire, &unused, "cmd=abort exitcode=%d", code);
    _exit(code && !(code & UINT8_MAX) ? EXIT_FAILURE : code);
}
