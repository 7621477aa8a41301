/* The predefined handles of each kind but datatypes, from which an abi.h makes its conversions. */
#ifndef PANDO_CLIENT_MPI_API_C_PREDEFINED_H
#define PANDO_CLIENT_MPI_API_C_PREDEFINED_H

/* clang-format off */
/* Each is a list of X(handle, index). */
#define ABI_NONE(X)
#define ABI_COMMS(X) X(MPI_COMM_WORLD, COMM_WORLD) X(MPI_COMM_SELF, COMM_SELF)
#define ABI_GROUPS(X) X(MPI_GROUP_EMPTY, GROUP_EMPTY)
#define ABI_INFOS(X) X(MPI_INFO_ENV, INFO_ENV)
#define ABI_MESSAGES(X) X(MPI_MESSAGE_NO_PROC, MESSAGE_NO_PROC)
#define ABI_ERRHANDLERS(X) \
    X(MPI_ERRORS_ARE_FATAL, ERRORS_ARE_FATAL) X(MPI_ERRORS_ABORT, ERRORS_ABORT) \
    X(MPI_ERRORS_RETURN, ERRORS_RETURN)
#define ABI_OPS(X) \
    X(MPI_SUM, OP_SUM) X(MPI_MAX, OP_MAX) X(MPI_MIN, OP_MIN) X(MPI_PROD, OP_PROD) \
    X(MPI_LAND, OP_LAND) X(MPI_BAND, OP_BAND) X(MPI_LOR, OP_LOR) X(MPI_BOR, OP_BOR) \
    X(MPI_LXOR, OP_LXOR) X(MPI_BXOR, OP_BXOR) X(MPI_MINLOC, OP_MINLOC) X(MPI_MAXLOC, OP_MAXLOC) \
    X(MPI_REPLACE, OP_REPLACE) X(MPI_NO_OP, OP_NO_OP)
#define ABI_KEYVALS(X) \
    X(MPI_TAG_UB, KEY_TAG_UB) X(MPI_HOST, KEY_HOST) X(MPI_IO, KEY_IO) \
    X(MPI_WTIME_IS_GLOBAL, KEY_WTIME_IS_GLOBAL) X(MPI_UNIVERSE_SIZE, KEY_UNIVERSE_SIZE) \
    X(MPI_LASTUSEDCODE, KEY_LASTUSEDCODE) X(MPI_APPNUM, KEY_APPNUM) X(MPI_WIN_BASE, KEY_WIN_BASE) \
    X(MPI_WIN_SIZE, KEY_WIN_SIZE) X(MPI_WIN_DISP_UNIT, KEY_WIN_DISP_UNIT) \
    X(MPI_WIN_CREATE_FLAVOR, KEY_WIN_CREATE_FLAVOR) X(MPI_WIN_MODEL, KEY_WIN_MODEL)

/* With one of these as X, a list is the start of a conditional on the local `handle` or `index`. */
#define ABI_AS_INDEX(its_handle, its_index) handle == (its_handle) ? (its_index) :
#define ABI_AS_HANDLE(its_handle, its_index) index == (its_index) ? (its_handle) :
/* clang-format on */

#endif
