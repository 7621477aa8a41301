/* What libraries on top of MPI-IO do: files on teams, hints that are handed on, and selections that
 * are empty on some ranks.
 *
 * Ranks: 1 4 */
#include "file_common.h"

/* Teams open their files at the same time, and must not get each other's shared pointer. */
static void test_teams(void)
{
    MPI_Comm team;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &team);
    char name[sizeof path + 8], bytes[2] = {0};
    int members, count = 1 + rank % 2;
    snprintf(name, sizeof name, "%s.%d", path, rank % 2);
    MPI_Comm_size(team, &members);
    for (int round = 0; round < 4; round++) {
        MPI_File file;
        MPI_Offset position;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_open(team, name, SCRATCH_MODE, MPI_INFO_NULL, &file);
        MPI_File_write_shared(file, bytes, count, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_get_position_shared(file, &position);
        CHECK(position == (MPI_Aint)members * count);
        MPI_File_close(&file);
    }
    MPI_Comm_free(&team);
}

/* Hints and the causes of errors fit in their room, however long the file's name is. */
static void test_long_name(void)
{
    char name[MPI_MAX_INFO_VAL + 2 + sizeof path], *end = name;
    while (end - name <= MPI_MAX_INFO_VAL)
        end = stpcpy(end, "./");
    memcpy(end, path, strlen(path) + 1);
    MPI_File file = open_file(name, SCRATCH_MODE);
    MPI_Info info;
    int keys;
    MPI_File_get_info(file, &info);
    MPI_Info_get_nkeys(info, &keys);
    CHECK(keys > 0);
    for (int i = 0; i < keys; i++) {
        char key[MPI_MAX_INFO_KEY + 1];
        int length, is_there;
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get_valuelen(info, key, &length, &is_there);
        CHECK(is_there && length <= MPI_MAX_INFO_VAL);
    }
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
    MPI_File reader = open_file(name, MPI_MODE_RDONLY);
    MPI_File_set_errhandler(reader, MPI_ERRORS_RETURN);
    int code = MPI_File_write(reader, "", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    if (ON_PANDO) /* MPICH has its own words. */
        CHECK(text_has(code, "it is open with MPI_MODE_RDONLY"));
    MPI_File_close(&reader);
    MPI_File_close(&file);
}

static void check_count(const MPI_Status *status, int count)
{
    if (ON_PANDO || count) /* MPICH gives no count of 0 for an empty selection. */
        CHECK(count_of(status, MPI_INT) == count);
}

/* Odd ranks select nothing. The others select pairs of ints beyond 4 GiB, with empty blocks between
 * them, and the memory is given by its address. */
static void test_selections(void)
{
    enum { BLOCKS = 200 };
    MPI_File file = open_file(path, SCRATCH_MODE);
    int lengths[BLOCKS], values[BLOCKS], count = rank % 2 ? 0 : BLOCKS;
    MPI_Aint places[BLOCKS], address;
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = i % 2 ? 0 : 2;
        places[i] = (i * size + rank) * (MPI_Aint)sizeof(int[2]);
        values[i] = rank * BLOCKS + i;
    }
    MPI_Datatype selection, memory;
    MPI_Get_address(values, &address);
    MPI_Type_create_hindexed(count, lengths, places, MPI_INT, &selection);
    MPI_Type_create_hindexed(1, &count, &address, MPI_INT, &memory);
    MPI_Type_commit(&selection);
    MPI_Type_commit(&memory);
    MPI_File_set_view(file, (MPI_Offset)5 << 30, MPI_BYTE, selection, "native", MPI_INFO_NULL);
    MPI_Type_free(&selection);
    MPI_Status status;
    MPI_File_write_at_all(file, 0, MPI_BOTTOM, 1, memory, &status);
    check_count(&status, count);
    settle(file);
    memset(values, 0, sizeof values);
    MPI_File_read_at_all(file, 0, MPI_BOTTOM, 1, memory, &status);
    check_count(&status, count);
    for (int i = 0; i < count; i++)
        CHECK(values[i] == rank * BLOCKS + i);
    MPI_Type_free(&memory);
    MPI_File_close(&file);
}

int main(void)
{
    begin_test(MPI_THREAD_SINGLE);
    test_teams();
    test_selections();
    test_long_name();
    return end_test();
}
