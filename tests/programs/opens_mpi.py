"""Opens MPI by the given name as it runs, as mpi4py may, and prints whose library that is.

With a second argument, it prints the path by which the loader knows the library."""
import ctypes
import sys

mpi = ctypes.CDLL(sys.argv[1])
version, length = ctypes.create_string_buffer(8192), ctypes.c_int()
assert mpi.MPI_Get_library_version(version, ctypes.byref(length)) == 0
assert mpi.MPI_Init(None, None) == 0 and mpi.MPI_Finalize() == 0
place = (ctypes.c_char_p * 4)()
assert ctypes.CDLL(None).dladdr(mpi.MPI_Get_version, place)
print((place[0] if sys.argv[2:] else version.value.split()[0]).decode())
