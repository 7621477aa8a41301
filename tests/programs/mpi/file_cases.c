/* What tests/system/mpi_file.bats watches from outside. Usage: CASE FILE [HINT VALUE]... */
#include <signal.h>
#include <sys/resource.h>

#include "file_common.h"

enum { N = 1 << 17 };

static MPI_File file;
static MPI_Status status;
static int out[N], in[N];

/* Each rank has one of every `stride` ints. */
static void interleave(bool is_collective, int stride, int count)
{
    view_every(file, MPI_INT, rank, stride);
    CHECK(!(is_collective ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, out, count, MPI_INT,
                                                                       &status));
    CHECK(!(is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, in, count, MPI_INT,
                                                                     &status));
    CHECK(count_of(&status, MPI_INT) == count && !memcmp(in, out, (size_t)count * sizeof(int)));
}

static void report(const char *what, int code, const char *name)
{
    int class = class_of(code);
    CHECK(!code || text_has(code, name));
    printf("%s %s\n", what,
           class == MPI_SUCCESS         ? "succeeded"
           : class == MPI_ERR_NO_SPACE  ? "NO_SPACE"
           : class == MPI_ERR_QUOTA     ? "QUOTA"
           : class == MPI_ERR_ACCESS    ? "ACCESS"
           : class == MPI_ERR_READ_ONLY ? "READ_ONLY"
           : class == MPI_ERR_IO        ? "IO"
                                        : "other");
}

static void try_writes(const char *name)
{
    MPI_Request request;
    view_every(file, MPI_INT, rank, size);
    report("collective", MPI_File_write_all(file, out, N, MPI_INT, &status), name);
    CHECK(!MPI_File_iwrite_all(file, out, N, MPI_INT, &request));
    report("nonblocking", MPI_Wait(&request, &status), name);
    report("independent", MPI_File_write_at(file, 0, out, N, MPI_INT, &status), name);
    view_every(file, MPI_INT, 0, 1);
    report("one rank's", MPI_File_write_at_all(file, N, out, rank ? 0 : N, MPI_INT, &status), name);
}

/* The last rank is killed while the others wait for its share. */
static void die_in_a_write(void)
{
    MPI_Request request;
    MPI_File_write_shared(file, out, 1, MPI_INT, &status);
    view_every(file, MPI_INT, rank, size);
    MPI_File_iwrite_all(file, out, N, MPI_INT, &request);
    if (rank == size - 1)
        raise(SIGKILL);
    MPI_Wait(&request, &status);
}

static long peak_kib(void)
{
    struct rusage usage;
    CHECK(!getrusage(RUSAGE_SELF, &usage));
    return usage.ru_maxrss;
}

/* Writes the same memory so many times over, which no copy of bounded size could hold. */
static void write_repeated(int times, int stride)
{
    MPI_Datatype repeated;
    MPI_Type_vector(times, N, 0, MPI_INT, &repeated);
    MPI_Type_commit(&repeated);
    view_every(file, MPI_INT, rank, stride);
    long before = peak_kib();
    CHECK(!MPI_File_write_all(file, out, 1, repeated, &status) && count_of(&status, repeated) == 1);
    printf("grew %ld\n", peak_kib() - before);
    MPI_Type_free(&repeated);
}

static void run(const char *which, const char *name)
{
    if (!strcmp(which, "dense"))
        interleave(true, size, N);
    else if (!strcmp(which, "holes"))
        interleave(true, size + 1, 1000);
    else if (!strcmp(which, "sparse"))
        interleave(true, 1 << 22, 12);
    else if (!strcmp(which, "independent"))
        interleave(false, size + 1, N);
    else if (!strcmp(which, "writes"))
        try_writes(name);
    else if (!strcmp(which, "preallocate"))
        report(which, MPI_File_preallocate(file, 1 << 24), name);
    else if (!strcmp(which, "death"))
        die_in_a_write();
    else if (!strcmp(which, "bounded"))
        write_repeated(64, size);
    else if (!strcmp(which, "large"))
        write_repeated(4097, 1);
    else
        CHECK(!"a known case");
}

int main(int argc, char **argv)
{
    begin_test(MPI_THREAD_SINGLE);
    CHECK(argc >= 3);
    for (int i = 0; i < N; i++)
        out[i] = i * size + rank;
    if (!getenv("FATAL"))
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    int code = MPI_File_open(MPI_COMM_WORLD, argv[2], MPI_MODE_RDWR | MPI_MODE_CREATE,
                             MPI_INFO_NULL, &file);
    if (code) {
        report("open", code, argv[2]);
        return end_test();
    }
    for (int i = 3; i + 1 < argc; i += 2)
        set_hint(file, argv[i], argv[i + 1]);
    run(argv[1], argv[2]);
    if ((code = MPI_File_close(&file)))
        report("close", code, argv[2]);
    return end_test();
}
