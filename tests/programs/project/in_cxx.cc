#include <iostream>
#include <mpi.h>
#include <string>

int main()
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int ranks = 1, length;
    MPI_Init(nullptr, nullptr);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(library, &length);
    std::cout << "cxx " << ranks << ' ' << std::string(library, 5) << std::endl;
    return MPI_Finalize();
}
