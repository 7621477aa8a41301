/* Times the calls that applications spend most of their MPI time in, for bench/kernels.
 *
 *   kernels MILLISECONDS NAME BYTES [NAME BYTES]...
 *
 * For each pair, rank 0 prints "NAME BYTES CALLS MICROSECONDS": the median of nine batches, each as
 * its slowest rank saw it. A batch is cut to about so many milliseconds. A wrong result aborts. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define FILE_NAME "kernels.dat"

enum { BATCHES = 9, STRIDE = 4, STREAM_LENGTH = 64, FILE_BLOCK = 64 };

/* Every kernel reads `in`, and by its end has left in `out` what is to be checked. */
struct run {
    const struct kernel *kernel;
    int rank, size, next, previous, root;
    int bytes, count; /* the same, in doubles */
    double *in, *out, *exposed;
    size_t room;
    MPI_Datatype type;
    MPI_Win window;
    MPI_File file;
    int block; /* the ranks take turns in the file, with so many doubles each */
};

struct setting {
    void (*begin)(struct run *run), (*end)(struct run *run);
};

struct kernel {
    const char *name;
    void (*call)(struct run *run);
    bool (*is_right)(const struct run *run, size_t i); /* about the double number i */
    const struct setting *setting;
};

static _Noreturn void fail(const char *thing, const char *fault)
{
    fprintf(stderr, "kernels: %s %s\n", thing, fault);
    MPI_Abort(WORLD, 1);
    abort();
}

/* What a rank has in `in`. */
static double value(const struct run *r, int owner, size_t i)
{
    return 1 + owner + (double)i * r->size;
}

static void pingpong(struct run *r)
{
    if (r->rank == 0)
        MPI_Send(r->in, r->bytes, MPI_BYTE, 1, 0, WORLD);
    if (r->rank <= 1)
        MPI_Recv(r->out, r->bytes, MPI_BYTE, !r->rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (r->rank == 1)
        MPI_Send(r->in, r->bytes, MPI_BYTE, 0, 0, WORLD);
}

static bool has_partners(const struct run *r, size_t i)
{
    return r->rank > 1 || r->out[i] == value(r, !r->rank, i);
}

static void exchange(struct run *r)
{
    MPI_Sendrecv(r->in, r->bytes, MPI_BYTE, r->next, 0, r->out, r->bytes, MPI_BYTE, r->previous, 0,
                 WORLD, MPI_STATUS_IGNORE);
}

static bool has_previous(const struct run *r, size_t i)
{
    return r->out[i] == value(r, r->previous, i);
}

/* Many messages at once from rank 0 to rank 1, and one answer. */
static void stream(struct run *r)
{
    MPI_Request requests[STREAM_LENGTH];
    MPI_Status statuses[STREAM_LENGTH];
    if (r->rank > 1)
        return;
    for (int i = 0; i < STREAM_LENGTH; i++)
        if (r->rank == 0)
            MPI_Isend(r->in, r->bytes, MPI_BYTE, 1, 0, WORLD, &requests[i]);
        else
            MPI_Irecv(r->out + (size_t)i * r->count, r->bytes, MPI_BYTE, 0, 0, WORLD, &requests[i]);
    MPI_Waitall(STREAM_LENGTH, requests, statuses);
    if (r->rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
}

static bool has_stream(const struct run *r, size_t i)
{
    for (size_t message = 0; r->rank == 1 && message < STREAM_LENGTH; message++)
        if (r->out[message * r->count + i] != value(r, 0, i))
            return false;
    return true;
}

/* A column of doubles, as in a halo exchange. */
static void make_column(struct run *r)
{
    MPI_Type_vector(r->count, 1, STRIDE, MPI_DOUBLE, &r->type);
    MPI_Type_commit(&r->type);
}

static void free_type(struct run *r)
{
    MPI_Type_free(&r->type);
}

static void strided(struct run *r)
{
    MPI_Sendrecv(r->in, 1, r->type, r->next, 0, r->out, 1, r->type, r->previous, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

static bool has_column(const struct run *r, size_t i)
{
    return has_previous(r, STRIDE * i) && r->out[STRIDE * i + 1] == 0;
}

static void allreduce(struct run *r)
{
    MPI_Allreduce(r->in, r->out, r->count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static bool has_sum_of_all(const struct run *r, size_t i)
{
    return r->out[i] == r->size * (value(r, 0, i) + value(r, r->size - 1, i)) / 2;
}

static void bcast(struct run *r)
{
    r->root = (r->root + 1) % r->size;
    MPI_Bcast(r->in, r->bytes, MPI_BYTE, r->root, WORLD);
}

static bool has_roots(const struct run *r, size_t i)
{
    return r->in[i] == value(r, r->root, i);
}

static void alltoall(struct run *r)
{
    MPI_Alltoall(r->in, r->bytes, MPI_BYTE, r->out, r->bytes, MPI_BYTE, WORLD);
}

static bool has_share_of_each(const struct run *r, size_t i)
{
    for (int from = 0; from < r->size; from++)
        if (r->out[(size_t)from * r->count + i] != value(r, from, (size_t)r->rank * r->count + i))
            return false;
    return true;
}

/* Each rank exposes a copy of `in`, and works on the next rank's. */
static void open_window(struct run *r)
{
    MPI_Win_allocate(r->bytes, 1, MPI_INFO_NULL, WORLD, &r->exposed, &r->window);
    memcpy(r->exposed, r->in, (size_t)r->bytes);
    MPI_Win_fence(0, r->window);
}

/* What was exposed goes behind what was fetched. */
static void close_window(struct run *r)
{
    MPI_Win_fence(MPI_MODE_NOSUCCEED, r->window);
    memcpy(r->out + r->count, r->exposed, (size_t)r->bytes);
    MPI_Win_free(&r->window);
}

static void open_and_lock(struct run *r)
{
    open_window(r);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, r->window);
    MPI_Win_lock(MPI_LOCK_SHARED, r->next, 0, r->window);
}

static void unlock_and_close(struct run *r)
{
    MPI_Win_unlock(r->next, r->window);
    MPI_Barrier(WORLD);
    close_window(r);
}

static const struct setting fenced = {open_window, close_window};
static const struct setting locked = {open_and_lock, unlock_and_close};

static void complete(struct run *r)
{
    if (r->kernel->setting == &fenced)
        MPI_Win_fence(0, r->window);
    else
        MPI_Win_flush(r->next, r->window);
}

static void put(struct run *r)
{
    MPI_Put(r->in, r->count, MPI_DOUBLE, r->next, 0, r->count, MPI_DOUBLE, r->window);
    complete(r);
}

static bool exposes_previous(const struct run *r, size_t i)
{
    return r->out[r->count + i] == value(r, r->previous, i);
}

static void get(struct run *r)
{
    MPI_Get(r->out, r->count, MPI_DOUBLE, r->next, 0, r->count, MPI_DOUBLE, r->window);
    complete(r);
}

static bool has_next(const struct run *r, size_t i)
{
    return r->out[i] == value(r, r->next, i);
}

static void accumulate(struct run *r)
{
    MPI_Accumulate(r->in, r->count, MPI_DOUBLE, r->next, 0, r->count, MPI_DOUBLE, MPI_SUM,
                   r->window);
    complete(r);
}

static bool exposes_sum(const struct run *r, size_t i)
{
    return r->out[r->count + i] == value(r, r->rank, i) + value(r, r->previous, i);
}

static void fetch_and_op(struct run *r)
{
    for (int i = 0; i < r->count; i++)
        MPI_Fetch_and_op(&r->in[i], &r->out[i], MPI_DOUBLE, r->next, i * (MPI_Aint)sizeof(double),
                         MPI_SUM, r->window);
    complete(r);
}

static bool has_next_and_exposes_sum(const struct run *r, size_t i)
{
    return has_next(r, i) && exposes_sum(r, i);
}

static void write_all(struct run *r)
{
    MPI_File_write_at_all(r->file, 0, r->in, r->count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void open_file(struct run *r)
{
    MPI_Aint block_size = r->block * (MPI_Aint)sizeof(double);
    MPI_Datatype block;
    MPI_Type_contiguous(r->block, MPI_DOUBLE, &block);
    MPI_Type_create_resized(block, 0, block_size * (r->block < r->count ? r->size : 1), &r->type);
    MPI_Type_free(&block);
    MPI_Type_commit(&r->type);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, FILE_NAME, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &r->file);
    MPI_File_set_view(r->file, r->rank * block_size, MPI_DOUBLE, r->type, "native", MPI_INFO_NULL);
}

static void open_contiguous(struct run *r)
{
    r->block = r->count;
    open_file(r);
}

static void open_interleaved(struct run *r)
{
    r->block = r->count % FILE_BLOCK ? 1 : FILE_BLOCK;
    open_file(r);
}

/* It is read back without MPI. */
static void close_file(struct run *r)
{
    MPI_File_close(&r->file);
    free_type(r);
    MPI_Barrier(WORLD);
    FILE *file = fopen(FILE_NAME, "rb");
    if (!file || fread(r->out, (size_t)r->bytes, (size_t)r->size, file) != (size_t)r->size ||
        fclose(file) != 0)
        fail(FILE_NAME, "cannot be read in full");
    MPI_Barrier(WORLD);
    if (r->rank == 0 && remove(FILE_NAME) != 0)
        fail(FILE_NAME, "cannot be removed");
    MPI_Barrier(WORLD);
}

static bool file_has_previous(const struct run *r, size_t i)
{
    size_t block = (size_t)r->block;
    return r->out[(i / block * r->size + r->previous) * block + i % block] ==
           value(r, r->previous, i);
}

static const struct setting column = {make_column, free_type};
static const struct setting contiguous = {open_contiguous, close_file};
static const struct setting interleaved = {open_interleaved, close_file};

static const struct kernel kernels[] = {
    {"pingpong", pingpong, has_partners},
    {"exchange", exchange, has_previous},
    {"stream", stream, has_stream},
    {"strided", strided, has_column, &column},
    {"allreduce", allreduce, has_sum_of_all},
    {"bcast", bcast, has_roots},
    {"alltoall", alltoall, has_share_of_each},
    {"put-fence", put, exposes_previous, &fenced},
    {"put-flush", put, exposes_previous, &locked},
    {"get-fence", get, has_next, &fenced},
    {"get-flush", get, has_next, &locked},
    {"accumulate-fence", accumulate, exposes_sum, &fenced},
    {"accumulate-flush", accumulate, exposes_sum, &locked},
    {"fetch-and-op-fence", fetch_and_op, has_next_and_exposes_sum, &fenced},
    {"fetch-and-op-flush", fetch_and_op, has_next_and_exposes_sum, &locked},
    {"write-contiguous", write_all, file_has_previous, &contiguous},
    {"write-interleaved", write_all, file_has_previous, &interleaved},
    {0},
};

static void begin(struct run *r)
{
    for (size_t i = 0; i < r->room; i++) {
        r->in[i] = value(r, r->rank, i);
        r->out[i] = 0;
    }
    if (r->kernel->setting)
        r->kernel->setting->begin(r);
}

static void end(struct run *r)
{
    if (r->kernel->setting)
        r->kernel->setting->end(r);
}

static void check(struct run *r)
{
    begin(r);
    r->kernel->call(r);
    end(r);
    for (size_t i = 0; i < (size_t)r->count; i++)
        if (!r->kernel->is_right(r, i))
            fail(r->kernel->name, "gave a wrong result");
}

/* The seconds that the slowest rank took. */
static double time_batch(struct run *r, int calls)
{
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < calls; i++)
        r->kernel->call(r);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return seconds;
}

static int ascending(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* The first call may have to connect, so it does not count towards the limit. */
static void measure(struct run *r, double limit)
{
    double times[BATCHES];
    int most = 1 + (16 << 20) / (r->bytes + 8192), calls = 1;
    begin(r);
    time_batch(r, 1);
    while (calls < most && time_batch(r, calls) < limit * 2 / 3)
        calls = 2 * calls < most ? 2 * calls : most;
    for (int batch = 0; batch < BATCHES; batch++)
        times[batch] = time_batch(r, calls) / calls * 1e6;
    end(r);
    check(r);
    qsort(times, BATCHES, sizeof *times, ascending);
    if (r->rank == 0)
        printf("%s %d %d %.4f\n", r->kernel->name, r->bytes, BATCHES * calls, times[BATCHES / 2]);
}

static void run_kernel(const char *name, const char *size, double limit)
{
    struct run r = {kernels};
    long bytes = strtol(size, NULL, 10);
    while (r.kernel->name && strcmp(r.kernel->name, name) != 0)
        r.kernel++;
    if (!r.kernel->name)
        fail(name, "is not a kernel");
    if (bytes <= 0 || bytes % 8 || bytes > 1 << 30)
        fail(size, "is not a multiple of 8 bytes, up to 1 GiB");
    MPI_Comm_rank(WORLD, &r.rank);
    MPI_Comm_size(WORLD, &r.size);
    r.next = (r.rank + 1) % r.size;
    r.previous = (r.rank + r.size - 1) % r.size;
    r.bytes = (int)bytes;
    r.count = r.bytes / 8;
    r.room = (size_t)r.count * (r.kernel->call == stream ? STREAM_LENGTH
                                : r.size > STRIDE        ? r.size
                                                         : STRIDE);
    if (!(r.in = calloc(r.room, sizeof *r.in)) || !(r.out = calloc(r.room, sizeof *r.out)))
        fail(name, "has run out of memory");
    measure(&r, limit);
    free(r.in);
    free(r.out);
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    if (argc < 4 || argc % 2)
        fail("usage:", "kernels MILLISECONDS NAME BYTES [NAME BYTES]...");
    for (int i = 2; i < argc; i += 2)
        run_kernel(argv[i], argv[i + 1], strtod(argv[1], NULL) / 1e3);
    return fflush(stdout) != 0 || MPI_Finalize();
}
