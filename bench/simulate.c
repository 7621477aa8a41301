/* Simulates `wireup ring` with values fetched on demand: simulate HOSTS RANKS_A_HOST [FAN_OUT].
 *
 * The tree's shape, the orders, the stores, their tables and all their messages are Pando's own
 * code. Logins, processes and the network are the model of bench/model.h. The launch host has no
 * ranks. Every value that a rank reads is checked. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bench/model.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/placement.h"
#include "common/wire/orders.h"
#include "kvs/store.h"
#include "kvs/table_writer.h"
#include "pm/tree/shape.h"

enum { TABLE_SIZE = 1 << 29, ADDRESS_DIGITS = 64 };

static const struct model model = {.latency = 50e-6,
                                   .bytes_a_second = 10e9 / 8,
                                   .per_message = 3e-6,
                                   .per_byte = 2e-9,
                                   .login = 0.2,
                                   .per_login = 5e-3,
                                   .per_rank = 0.5e-3,
                                   .per_request = 10e-6};

enum step { STEP_PUT, STEP_GET_RIGHT, STEP_GET_LEFT, STEP_LAST_FENCE, STEP_DONE, STEP_COUNT };

struct rank {
    struct host *host;
    uint32_t number;
    enum step step;
};

struct host {
    struct simulation *simulation;
    struct station station;
    struct daemon_run below;
    struct host *parent;
    int edge; /* at its parent */
    struct kvs *kvs;
    struct rank *ranks;
    uint64_t messages;
};

struct simulation {
    struct agenda agenda;
    uint32_t host_count, ranks_each, size, fanout, finished;
    struct host *hosts;
    struct rank *ranks;
    struct orders_host *names;
    double tree_up, all_reached[STEP_COUNT];
    uint64_t messages, bytes, order_bytes;
};

static void must(bool truth, const struct error *error)
{
    if (truth)
        return;
    fprintf(stderr, "simulate: %s\n", error->text);
    exit(EXIT_FAILURE);
}

struct pair {
    char key[32], value[ADDRESS_DIGITS + 1];
};

static struct pair address_of(uint32_t rank)
{
    struct pair pair;
    snprintf(pair.key, sizeof pair.key, "address-%u", rank);
    snprintf(pair.value, sizeof pair.value, "%0*u", ADDRESS_DIGITS, rank);
    return pair;
}

static struct pair wanted_by(const struct rank *rank, enum step step)
{
    uint32_t size = rank->host->simulation->size;
    return address_of((rank->number + (step == STEP_GET_RIGHT ? 1 : size - 1)) % size);
}

static void on_request(const struct happening *happening)
{
    struct rank *rank = happening->subject;
    struct simulation *simulation = rank->host->simulation;
    struct kvs *kvs = rank->host->kvs;
    struct error error;
    struct pair own = address_of(rank->number);
    enum step step = rank->step++;
    simulation->all_reached[step] = happening->at;
    if (step == STEP_PUT)
        must(kvs_put(kvs, bytes_of(own.key), bytes_of(own.value), &error) == 0, &error);
    if (step == STEP_PUT || step == STEP_LAST_FENCE)
        must(kvs_enter_fence(kvs, &error) == 0, &error);
    else if (step == STEP_DONE)
        simulation->finished++;
    else
        kvs_get(kvs, (uint32_t)(rank - rank->host->ranks), bytes_of(wanted_by(rank, step).key));
}

static void go_on(struct rank *rank, double cost)
{
    struct agenda *agenda = &rank->host->simulation->agenda;
    agenda_post(agenda, (struct happening){station_work(&rank->host->station, agenda, cost),
                                           .happen = on_request, rank});
}

static void on_released(void *context)
{
    struct host *host = context;
    for (uint32_t i = 0; host->parent && i < host->simulation->ranks_each; i++)
        go_on(&host->ranks[i], model.per_request);
}

static void on_got(void *context, uint32_t client, const struct bytes *value)
{
    struct rank *rank = &((struct host *)context)->ranks[client];
    must(value && value->size == ADDRESS_DIGITS &&
             memcmp(value->data, wanted_by(rank, rank->step - 1).value, ADDRESS_DIGITS) == 0,
         &(struct error){"a rank has read a wrong value"});
    go_on(rank, model.per_request);
}

static void on_handled(const struct happening *happening)
{
    struct host *host = happening->subject;
    struct msg_reader msg;
    struct error error;
    host->messages++;
    must(msg_open(&msg, happening->message, &error) == 0 &&
             kvs_receive(host->kvs, happening->edge, &msg, &error) == 0,
         &error);
}

static void on_arrived(const struct happening *happening)
{
    struct host *host = happening->subject;
    struct agenda *agenda = &host->simulation->agenda;
    struct bytes message = happening->message;
    double at = station_work(&host->station, agenda,
                             model.per_message + (double)message.size * model.per_byte);
    agenda_post(agenda, (struct happening){at,
                                           .happen = on_handled,
                                           host,
                                           happening->edge,
                                           {mem_copy(message.data, message.size), message.size}});
}

static struct host *child_of(const struct host *host, int edge)
{
    return &host->simulation
                ->hosts[shape_subtree(host->below, host->simulation->fanout, (uint64_t)edge).first];
}

static void on_send(void *context, int edge, struct bytes message)
{
    struct host *host = context;
    struct simulation *simulation = host->simulation;
    simulation->messages++;
    simulation->bytes += message.size;
    host->messages++;
    agenda_post(&simulation->agenda,
                (struct happening){station_send(&host->station, &simulation->agenda, message.size),
                                   .happen = on_arrived,
                                   edge == KVS_UP ? host->parent : child_of(host, edge),
                                   edge == KVS_UP ? host->edge : KVS_UP,
                                   {mem_copy(message.data, message.size), message.size}});
}

static void open_store(struct host *host)
{
    static const struct kvs_ops ops = {.send = on_send, .released = on_released, .got = on_got};
    const struct simulation *simulation = host->simulation;
    void *memory = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* A huge page for each table would take more memory than all else. */
    must(memory != MAP_FAILED && madvise(memory, TABLE_SIZE, MADV_NOHUGEPAGE) == 0,
         &(struct error){"cannot map a table"});
    host->kvs = kvs_create(
        &(struct kvs_config){.job = UINT64_MAX,
                             .size = simulation->size,
                             .clients = host->parent ? simulation->ranks_each : 0,
                             .branches = shape_child_count(host->below, simulation->fanout),
                             .is_root = !host->parent,
                             .table = kvs_table_format(memory, TABLE_SIZE)},
        &ops, host);
}

static size_t size_of_orders(const struct simulation *simulation, struct daemon_run subtree)
{
    struct msg orders =
        orders_encode(&(struct orders){{{0},
                                        STARTER_SSH,
                                        "ssh",
                                        "/usr/libexec/pando/pandod",
                                        "",
                                        "/tmp",
                                        "",
                                        "",
                                        "",
                                        "",
                                        simulation->fanout},
                                       subtree.first,
                                       &(struct contact){0, 1, (const char *[]){"192.0.2.1", NULL}},
                                       1,
                                       simulation->names + subtree.first,
                                       subtree.count});
    size_t size = orders.size;
    msg_release(&orders);
    return size;
}

static void on_daemon_up(const struct happening *happening)
{
    struct host *host = happening->subject;
    struct simulation *simulation = host->simulation;
    struct agenda *agenda = &simulation->agenda;
    simulation->tree_up = happening->at;
    open_store(host);
    for (uint32_t i = 0; i < shape_child_count(host->below, simulation->fanout); i++) {
        struct daemon_run subtree = shape_subtree(host->below, simulation->fanout, i);
        struct host *child = &simulation->hosts[subtree.first];
        size_t size = size_of_orders(simulation, subtree);
        *child = (struct host){
            simulation, .below = {subtree.first + 1, subtree.count - 1}, host, (int)i,
            .ranks = &simulation->ranks[(size_t)(subtree.first - 1) * simulation->ranks_each]};
        simulation->order_bytes += size;
        station_work(&host->station, agenda, model.per_login);
        agenda_post(agenda,
                    (struct happening){station_send(&host->station, agenda, size) + model.login,
                                       .happen = on_daemon_up, child});
    }
    for (uint32_t i = 0; host->parent && i < simulation->ranks_each; i++) {
        host->ranks[i] = (struct rank){host, (uint32_t)(host->ranks - simulation->ranks) + i};
        go_on(&host->ranks[i], model.per_rank + model.per_request);
    }
}

static void report(const struct simulation *simulation)
{
    const double *reached = simulation->all_reached;
    printf("SIMULATED: %u ranks on %u hosts, with a fan-out of %u\n", simulation->size,
           simulation->host_count, simulation->fanout);
    printf("model: %g us and %g Gbit/s a link; a daemon takes %g us a message, %g ns a byte, %g ms "
           "a rank,\n"
           "       %g us a request and %g ms a login, which then lasts %g ms\n",
           model.latency * 1e6, model.bytes_a_second * 8e-9, model.per_message * 1e6,
           model.per_byte * 1e9, model.per_rank * 1e3, model.per_request * 1e6,
           model.per_login * 1e3, model.login * 1e3);
    printf("tree up at          %8.3f s\nall have put at     %8.3f s\nfence 1 over at     %8.3f "
           "s\ngets over at        %8.3f s\nfence 2 over at     %8.3f s\n",
           simulation->tree_up, reached[STEP_PUT], reached[STEP_GET_RIGHT],
           reached[STEP_LAST_FENCE], reached[STEP_DONE]);
    printf("store messages: %" PRIu64 "\nstore bytes: %" PRIu64
           "\nstore messages at the root: %" PRIu64 "\nbytes of orders: %" PRIu64 "\n",
           simulation->messages, simulation->bytes, simulation->hosts[0].messages,
           simulation->order_bytes);
}

int main(int argc, char **argv)
{
    struct error error = {"usage: simulate HOSTS RANKS_A_HOST [FAN_OUT]"};
    int64_t hosts, each, fanout = 32;
    must((argc == 3 || argc == 4) &&
             number_parse(argv[1], 1, PLACEMENT_MAX_NODES, &hosts, &error) == 0 &&
             number_parse(argv[2], 1, PLACEMENT_MAX_RANKS / hosts, &each, &error) == 0 &&
             (argc == 3 || number_parse(argv[3], 1, ORDERS_MAX_FANOUT, &fanout, &error) == 0),
         &error);
    /* It lasts until the exit, with all that it holds. */
    static struct simulation simulation;
    simulation =
        (struct simulation){{model},
                            (uint32_t)hosts,
                            (uint32_t)each,
                            (uint32_t)(hosts * each),
                            (uint32_t)fanout,
                            .hosts = mem_array((size_t)hosts + 1, sizeof(struct host)),
                            .ranks = mem_array((size_t)(hosts * each), sizeof(struct rank)),
                            .names = mem_array((size_t)hosts + 1, sizeof(struct orders_host))};
    for (uint32_t id = 0; id <= hosts; id++)
        simulation.names[id] = (struct orders_host){mem_format("n%u", id), "",
                                                    .slots = (uint32_t)each, .position = id};
    simulation.hosts[0] = (struct host){&simulation, .below = {1, (uint32_t)hosts}};
    agenda_post(&simulation.agenda, (struct happening){.happen = on_daemon_up, simulation.hosts});
    agenda_run(&simulation.agenda);
    must(simulation.finished == simulation.size, &(struct error){"some ranks never finished"});
    report(&simulation);
    return EXIT_SUCCESS;
}
