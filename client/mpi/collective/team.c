/* Forming teams. The ranks learn each other's hosts through rank 0, along the tree that other
 * collectives have connected already. Then each maps its boards, and all vote on the outcome. */
#include "client/mpi/collective/team.h"

#include <stdlib.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/core/world.h"

/* A rank gives this as its host if it has too many boards. */
enum { NO_HOST = 0 };

/* A rank, and a name that only the members of its team have. */
struct entry {
    uint64_t team;
    int rank;
};

static void destroy(struct object *object)
{
    struct teams *teams = (struct teams *)object;
    for (struct team *team = teams->both; team < teams->both + COUNT_OF(teams->both); team++) {
        board_close(&team->board);
        object_drop(team->leaders);
        free(team->ranks);
        free(team->team_of);
    }
}

static int compare_ranks(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

int team_member(const struct team *team, int rank)
{
    const int *found =
        bsearch(&rank, team->ranks, (size_t)team->board.count, sizeof rank, compare_ranks);
    return found ? (int)(found - team->ranks) : -1;
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *one = first, *other = second;
    return one->team == other->team ? one->rank - other->rank : one->team < other->team ? -1 : 1;
}

/* For each rank, the lowest that has the same name. */
static int *find_leaders(const uint64_t *names, int size, struct error *error)
{
    struct entry *entries = allocate((size_t)size, sizeof *entries, error);
    int *leaders = entries ? allocate((size_t)size, sizeof *leaders, error) : NULL;
    if (leaders) {
        for (int rank = 0; rank < size; rank++)
            entries[rank] = (struct entry){names[rank], rank};
        qsort(entries, (size_t)size, sizeof *entries, compare_entries);
        for (int i = 0, first = 0; i < size; i++) {
            first = entries[i].team == entries[first].team ? first : i;
            leaders[entries[i].rank] = entries[first].rank;
        }
    }
    free(entries);
    return leaders;
}

/* Turns `team_of` from ranks of the communicator into ranks of the leaders'. */
static int join_leaders(struct team *team, struct comm *comm, uint64_t seed, struct error *error)
{
    struct group_builder builder = {0};
    for (int rank = 0, count = 0; rank < comm->size; rank++) {
        bool leads = team->team_of[rank] == rank;
        if (leads)
            group_add(&builder, group_at(comm->group, rank));
        team->team_of[rank] = leads ? count++ : team->team_of[team->team_of[rank]];
    }
    struct group *group = group_finish(&builder, error);
    team->leaders = group ? comm_create(comm->world, group, NULL, seed, error) : NULL;
    object_drop(group);
    return team->leaders ? 0 : -1;
}

/* Returns how many teams the names make. */
static int lay_out(struct team *team, struct comm *comm, const uint64_t *names, uint64_t seed,
                   struct error *error)
{
    int count = 0, teams = 0;
    if (!(team->team_of = find_leaders(names, comm->size, error)))
        return -1;
    for (int rank = 0; rank < comm->size; rank++) {
        count += names[rank] == names[comm->rank];
        teams += team->team_of[rank] == rank;
    }
    if (!(team->ranks = allocate((size_t)count, sizeof *team->ranks, error)))
        return -1;
    for (int rank = 0, member = 0; member < count; rank++)
        if (names[rank] == names[comm->rank])
            team->ranks[member++] = rank;
    team->board = (struct board){comm->world, comm->group, team->ranks, count};
    team->board.own = team_member(team, comm->rank);
    team->is_whole = teams == 1;
    if (!team->board.own && !team->is_whole && teams < comm->size)
        return join_leaders(team, comm, seed, error) < 0 ? -1 : teams;
    free(team->team_of);
    team->team_of = NULL;
    return teams;
}

/* The largest power of two that divides the length of every run of ranks on one host. */
static int common_run(const uint64_t *hosts, int size)
{
    int ends = size;
    for (int rank = 1; rank < size; rank++)
        ends |= hosts[rank] == hosts[rank - 1] ? 0 : rank;
    return ends & -ends;
}

/* Each of the two kinds of team has its own, and none is that of a child. */
static uint64_t seed_of(const struct comm *comm, int kind)
{
    return seed_mix(seed_mix(~comm->context, comm->blocking_calls), (uint64_t)kind);
}

/* It uses up the list. */
static int lay_out_both(struct teams *teams, struct comm *comm, uint64_t *hosts,
                        struct error *error)
{
    int count = lay_out(&teams->both[0], comm, hosts, seed_of(comm, 0), error);
    if (count < 0 || count == comm->size)
        return MIN(count, 0);
    teams->of_host = &teams->both[0];
    int run = common_run(hosts, comm->size);
    if (count == 1 || count == comm->size / run)
        teams->in_order = teams->of_host;
    if (teams->in_order || run == 1)
        return 0;
    for (int rank = 0; rank < comm->size; rank++)
        hosts[rank] = (uint64_t)(rank / run);
    teams->in_order = &teams->both[1];
    return MIN(lay_out(teams->in_order, comm, hosts, seed_of(comm, 1), error), 0);
}

/* Returns 1 if all ranks have their boards. */
static int open_boards(struct teams *teams, struct comm *comm, struct error *error)
{
    unsigned char has_all = true;
    for (int kind = 0; kind < (int)COUNT_OF(teams->both); kind++) {
        struct board *board = &teams->both[kind].board;
        board->comm = comm;
        if (board->count > 1)
            has_all &= board_open(board, seed_mix(seed_of(comm, kind), (uint64_t)board->ranks[0]));
    }
    struct operands vote = {&has_all, &has_all, 1, &predefined_types[TYPE_BYTE],
                            op_predefined(OP_BAND)};
    return collective_allreduce(comm, vote, BLOCKING, error) < 0 ? -1 : has_all;
}

/* Returns 1 if all ranks can take on more boards. */
static int list_hosts(struct comm *comm, uint64_t *hosts, struct error *error)
{
    const struct world *world = comm->world;
    uint64_t own = seed_mix(world->process.job, channel_node(world->channel)) | 1;
    if (world->board_count + 2 > MOST_BOARDS)
        own = NO_HOST;
    if (collective_gather(comm, data_of_bytes(&own, sizeof own), blocks_of_bytes(hosts, sizeof own),
                          false, 0, BLOCKING, error) < 0 ||
        collective_bcast(comm, data_of_bytes(hosts, (size_t)comm->size * sizeof own), 0, BLOCKING,
                         error) < 0)
        return -1;
    for (int rank = 0; rank < comm->size; rank++)
        if (hosts[rank] == NO_HOST)
            return 0;
    return 1;
}

/* Returns 1 if all ranks have done so. */
static int fill_in(struct teams *teams, struct comm *comm, struct error *error)
{
    if (comm->size == 1)
        return 1;
    uint64_t *hosts = allocate((size_t)comm->size, sizeof *hosts, error);
    int result = hosts ? list_hosts(comm, hosts, error) : -1;
    if (result > 0 && lay_out_both(teams, comm, hosts, error) < 0)
        result = -1;
    free(hosts);
    return result > 0 && teams->of_host ? open_boards(teams, comm, error) : result;
}

int teams_form(struct comm *comm, struct error *error)
{
    struct teams *teams = object_create(OBJECT_COMM, sizeof *teams, destroy, error);
    struct collective_call outer = comm->current;
    int result = teams ? fill_in(teams, comm, error) : -1;
    comm->current = outer;
    if (result > 0)
        comm->teams = &teams->object;
    else
        object_drop(teams);
    if (result < 0)
        error->code = ERR_NONE; /* the others are waiting, so the job cannot go on */
    return MIN(result, 0);
}
