/* Broadcast, all-to-all and allgather through boards. */
#include "client/mpi/collective/direct.h"

/* These copy `size` bytes, from that position in the data on. */
static inline void pack_part(struct data data, size_t position, void *bytes, size_t size)
{
    struct cursor cursor;
    if (!data_is_packed(data)) {
        cursor_start(&cursor, data, position);
        cursor_pack(&cursor, bytes, size);
    } else if (size) {
        memcpy(bytes, data_bytes(data) + position, size);
    }
}

static inline void unpack_part(struct data data, size_t position, const void *bytes, size_t size)
{
    struct cursor cursor;
    if (!data_is_packed(data)) {
        cursor_start(&cursor, data, position);
        cursor_unpack(&cursor, bytes, size);
    } else if (size) {
        memcpy(data_bytes(data) + position, bytes, size);
    }
}

int team_spread(struct team *team, struct data data, uint64_t total, struct error *error)
{
    struct board *board = &team->board;
    size_t done = 0, whole = total == DECLINED ? 0 : total;
    if (board->count == 1)
        return 0;
    do {
        size_t size = MIN(whole - done, board->piece_size);
        char *place = board_make_room(board, ++board->round, size, error);
        if (!place)
            return -1;
        pack_part(data, done, place, size);
        board_post(board, total, ONE_POSTS);
        board_finish(board);
        done += size;
    } while (done < whole);
    return 0;
}

/* It goes through as many rounds as the writer does, whatever room it has. */
int team_take(struct team *team, int from, struct data data, uint64_t *total, struct error *error)
{
    struct board *board = &team->board;
    size_t done = 0, whole;
    do {
        board->round++;
        if (board_await(board, from, total, error) < 0)
            return -1;
        whole = *total == DECLINED ? 0 : *total;
        size_t size = MIN(whole - done, board->piece_size);
        if (*total == data_size(data))
            unpack_part(data, done, board_place(board, board->round, from, size), size);
        board_finish(board);
        done += size;
    } while (done < whole);
    return 0;
}

/* The root alone chooses the way, so ranks that disagree with it still follow. */
static int bcast_on_one_host(struct comm *comm, struct team *team, struct data data, int root,
                             struct error *error)
{
    uint64_t size = data_size(data);
    uint64_t total = comm->size == 2 && size > LARGEST_POSTED_BLOCK ? DECLINED : size;
    if ((comm->rank == root ? team_spread(team, data, total, error)
                            : team_take(team, root, data, &total, error)) < 0)
        return -1;
    if (total == DECLINED)
        return NEEDS_SCHEDULE;
    return total == size ? IS_DONE : sizes_differ(comm, root, total, size, error);
}

static int follow_bcast(struct comm *comm, struct team *team, struct data data, int from,
                        struct error *error)
{
    uint64_t total;
    if (team_take(team, from, data, &total, error) < 0)
        return -1;
    if (total == DECLINED)
        return others_disagree(comm, team->ranks[from], error);
    return total == data_size(data)
               ? 0
               : sizes_differ(comm, team->ranks[from], total, data_size(data), error);
}

/* A root that is another member of this team has served all of it. */
static int lead_bcast(struct comm *comm, struct team *team, struct data data, int root, int member,
                      struct error *error)
{
    struct workspace workspace;
    uint64_t total = data_size(data);
    if (member > 0 && team_take(team, member, data, &total, error) < 0)
        return -1;
    struct schedule *schedule = schedule_open_for_leaders(&workspace, team->leaders, comm);
    if (total == data_size(data)) {
        add_bcast_of_any_size(schedule, data, team->team_of[root]);
    } else {
        schedule->objection = (struct disagreement){root, total, data_size(data)};
        add_bcast(schedule, data, team->team_of[root]);
    }
    int result = schedule_submit(schedule, error);
    if (member > 0 || (result < 0 && error->code == ERR_NONE))
        return result;
    return team_spread(team, data, result < 0 ? DECLINED : total, error) < 0 ? -1 : result;
}

static int bcast_across_hosts(struct comm *comm, struct team *team, struct data data, int root,
                              struct error *error)
{
    int member = team_member(team, root);
    int result = team->leaders        ? lead_bcast(comm, team, data, root, member, error)
                 : comm->rank == root ? team_spread(team, data, data_size(data), error)
                                      : follow_bcast(comm, team, data, MAX(member, 0), error);
    return result < 0 ? -1 : IS_DONE;
}

int direct_bcast(struct comm *comm, struct data data, int root, struct error *error)
{
    struct team *team = teams_of(comm)->of_host;
    return team->is_whole ? bcast_on_one_host(comm, team, data, root, error)
                          : bcast_across_hosts(comm, team, data, root, error);
}

static inline struct data block_at(const struct blocks *blocks, int index)
{
    struct data first = blocks->first;
    return blocks->are_one ? first : data_slice(first, index * (ptrdiff_t)first.count, first.count);
}

/* A rank posts its blocks for the others in a row, beginning with that of the next rank. One whose
 * blocks are too large need not wait: the others either have such blocks too, or see its post. */
static int swap_blocks(struct board *board, const struct blocks *out, const struct blocks *in,
                       struct error *error)
{
    int count = board->count, own = board->own, blocks = out->are_one ? 1 : count - 1, dissenter;
    size_t block = data_size(in->first), size = (size_t)blocks * block;
    bool fits = block <= LARGEST_POSTED_BLOCK && size <= board->piece_size &&
                data_size(out->first) == block;
    char *place = board_make_room(board, ++board->round, fits ? size : 0, error);
    if (!place)
        return -1;
    for (int i = 0; fits && i < blocks; i++)
        pack_part(block_at(out, wrap(own + 1 + i, count)), 0, place + (size_t)i * block, block);
    board_post(board, fits ? block : DECLINED, ALL_POST);
    if (fits) {
        data_copy(block_at(in, own), block_at(out, own));
        if (board_await_all(board, block, &dissenter, error) < 0)
            return -1;
        fits = dissenter < 0;
    }
    for (int i = 0; fits && i < count - 1; i++) {
        int from = wrap(own - 1 - i, count);
        const char *row = board_place(board, board->round, from, size);
        unpack_part(block_at(in, from), 0, row + (out->are_one ? 0 : (size_t)i * block), block);
    }
    board_finish(board);
    return fits ? IS_DONE : NEEDS_SCHEDULE;
}

int direct_alltoall(struct comm *comm, const struct blocks *out, const struct blocks *in,
                    struct error *error)
{
    struct team *team = teams_of(comm)->of_host;
    return team->is_whole ? swap_blocks(&team->board, out, in, error) : NEEDS_SCHEDULE;
}
