/* Uses the obsolete C++ bindings, with each kind of callback that goes through their library. With
 * -DNO_CLASSES it only includes their header, as most C++ programs do. */
#include <cstdio>
#include <cstdlib>
#include <mpi.h>

#define CHECK(condition) ((condition) || (fprintf(stderr, "line %d\n", __LINE__), exit(1), 0))

#ifdef NO_CLASSES
int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}
#else
static int handled, deleted;

static void add_and_one(const void *in, void *inout, int count, const MPI::Datatype &type)
{
    CHECK(type == MPI::INT && type.Get_size() == sizeof(int));
    for (int i = 0; i < count; i++)
        ((int *)inout)[i] += ((const int *)in)[i] + 1;
}

static void on_comm_error(MPI::Comm &comm, int *code, ...)
{
    CHECK(comm.Get_size() == MPI::COMM_WORLD.Get_size());
    handled = MPI::Get_error_class(*code);
}

static void on_win_error(MPI::Win &, int *code, ...)
{
    handled = -*code;
}

static int copy_next(const MPI::Comm &comm, int, void *state, void *in, void *out, bool &is_wanted)
{
    CHECK(state == &deleted && comm == MPI::COMM_WORLD);
    *(char **)out = (char *)in + 1;
    is_wanted = true;
    return MPI::SUCCESS;
}

static int count_deletion(MPI::Comm &comm, int, void *, void *state)
{
    CHECK(comm.Get_size() == MPI::COMM_WORLD.Get_size());
    ++*(int *)state;
    return MPI::SUCCESS;
}

static void check_operation(int size)
{
    int in[2] = {1, 2}, out[2];
    MPI::Op op;
    op.Init(add_and_one, true);
    MPI::COMM_WORLD.Allreduce(in, out, 2, MPI::INT, op);
    CHECK(out[0] == 2 * size - 1 && out[1] == 3 * size - 1);
    op.Free();
}

static void check_attributes()
{
    static char text[] = "ab";
    char *found;
    int key = MPI::Comm::Create_keyval(copy_next, count_deletion, &deleted);
    MPI::COMM_WORLD.Set_attr(key, text);
    MPI::Intracomm copy = MPI::COMM_WORLD.Dup();
    CHECK(copy.Get_attr(key, &found) && *found == 'b');
    copy.Free();
    MPI::COMM_WORLD.Delete_attr(key);
    MPI::Comm::Free_keyval(key);
    CHECK(deleted == 2);
}

static void check_handlers(int size)
{
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    MPI::Errhandler handler = MPI::Comm::Create_errhandler(on_comm_error);
    comm.Set_errhandler(handler);
    handler.Free();
    MPI_Send(&size, 1, MPI_INT, size, 0, comm);
    CHECK(handled == MPI::ERR_RANK);

    comm.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    handled = 0;
    try {
        comm.Send(&size, 1, MPI::INT, 0, -7);
    } catch (MPI::Exception &exception) {
        handled = exception.Get_error_class();
    }
#if defined(OPEN_MPI) && !OMPI_HAVE_CXX_EXCEPTION_SUPPORT
    handled = MPI::Get_error_class(MPI::mpi_errno); /* that build only notes the code */
#endif
    CHECK(handled == MPI::ERR_TAG);
    comm.Free();

    MPI::Win win = MPI::Win::Create(&size, sizeof size, 1, MPI::INFO_NULL, MPI::COMM_WORLD);
    handler = MPI::Win::Create_errhandler(on_win_error);
    win.Set_errhandler(handler);
    handler.Free();
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    CHECK(handled == -MPI_ERR_OTHER);
    win.Free();
}

int main(int argc, char **argv)
{
    MPI::Init_thread(argc, argv, MPI::THREAD_MULTIPLE);
    int size = MPI::COMM_WORLD.Get_size();
#ifdef OPEN_MPI
    if (argc > 1)
        MPI::Register_datarep("mine", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, NULL, NULL);
#endif
    check_operation(size);
    check_attributes();
    check_handlers(size);
    if (MPI::COMM_WORLD.Get_rank() == 0)
        printf("ok %d\n", size);
    MPI::Finalize();
}
#endif
