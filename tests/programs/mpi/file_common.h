/* What the tests of MPI-IO share. */
#ifndef PANDO_TESTS_FILE_COMMON_H
#define PANDO_TESTS_FILE_COMMON_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "../check.h"
#include "guard.h"

#define SCRATCH_MODE (MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE)

static int rank, size;
static char path[64]; /* in the current directory, and no other job's */

/* Errors of files are fatal, unless a test asks for them. */
static inline void begin_test(int thread_level)
{
    int provided, id = (int)getpid();
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided >= thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "file-%d.dat", id);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

static inline int end_test(void)
{
    MPI_Finalize();
    if (!rank)
        printf("ok %d\n", size);
    return 0;
}

static inline MPI_File open_file(const char *name, int mode)
{
    MPI_File file;
    CHECK(MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    return file;
}

static inline void set_hint(MPI_File file, const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    CHECK(MPI_File_set_info(file, info) == MPI_SUCCESS);
    MPI_Info_free(&info);
}

/* Lets every rank see what all have written. */
static inline void settle(MPI_File file)
{
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

/* Shows one of every `stride` items, from the one numbered `first`. */
static inline void view_every(MPI_File file, MPI_Datatype item, int first, int stride)
{
    MPI_Aint lower, extent;
    MPI_Datatype tile;
    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, 0, stride * extent, &tile);
    MPI_Type_commit(&tile);
    CHECK(!MPI_File_set_view(file, first * extent, item, tile, "native", MPI_INFO_NULL));
    MPI_Type_free(&tile);
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline bool text_has(int code, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return strstr(text, part) != NULL;
}

#endif
