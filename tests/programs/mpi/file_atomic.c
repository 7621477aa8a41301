/* In atomic mode, no read sees parts of two writes, though each takes many system calls.
 * Ranks: 1 3 */
#include "file_common.h"

enum { PIECES = 40, TURNS = 30 };

int main(int argc, char **argv)
{
    begin_test(MPI_THREAD_SINGLE);
    MPI_File file = open_file(argc > 1 ? argv[1] : path, SCRATCH_MODE);
    view_every(file, MPI_INT, 0, 3000);
    MPI_File_set_atomicity(file, 1);
    for (int turn = 0; turn < TURNS; turn++) {
        int data[PIECES];
        for (int i = 0; i < PIECES; i++)
            data[i] = turn * size + rank;
        (turn % 10 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, data, PIECES, MPI_INT,
                                                                MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < PIECES; i++)
            CHECK(data[i] == data[0]);
    }
    MPI_File_close(&file);
    return end_test();
}
