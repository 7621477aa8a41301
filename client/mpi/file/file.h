/* MPI-IO, as the table calls it. A collective that fails does so on every rank. Offsets are in
 * etypes, and sizes and displacements in bytes. */
#ifndef PANDO_CLIENT_MPI_FILE_FILE_H
#define PANDO_CLIENT_MPI_FILE_FILE_H

#include "client/mpi/file/operation.h"

enum { FILE_FROM_START, FILE_FROM_POINTER, FILE_FROM_END };

/* open.c */
struct file *file_open(struct comm *comm, const char *name, int mode, const struct info *info,
                       struct error *error);
/* The file is closed even if this fails. */
int file_close(struct file *file, struct error *error);
int file_delete(const char *name, struct error *error);

/* control.c */
int file_size(struct file *file, int64_t *size, struct error *error);
int file_set_size(struct file *file, int64_t size, struct error *error);
int file_preallocate(struct file *file, int64_t size, struct error *error);
int file_sync(struct file *file, struct error *error);
int file_set_atomicity(struct file *file, bool is_atomic, struct error *error);
int file_set_info(struct file *file, const struct info *info, struct error *error);
/* Leaves out the file's name if that has more than `longest` characters. */
struct info *file_info(const struct file *file, size_t longest, struct error *error);
/* With `at_shared_pointer` the displacement is not read. */
int file_set_view(struct file *file, int64_t displacement, bool at_shared_pointer,
                  const struct datatype *etype, const struct datatype *filetype,
                  const char *datarep, const struct info *info, struct error *error);
/* A type of the view, for the program: itself if it is predefined, and otherwise a new one. */
const struct datatype *file_view_type(const struct datatype *type, struct error *error);
int file_type_extent(const struct file *file, const struct datatype *type, ptrdiff_t *extent,
                     struct error *error);

/* pointers.c */
int file_check_not_sequential(const struct file *file, struct error *error);
int file_seek(struct file *file, int64_t offset, int whence, struct error *error);
int file_seek_shared(struct file *file, int64_t offset, int whence, struct error *error);
int file_position(const struct file *file, int64_t *offset, struct error *error);
int file_position_shared(struct file *file, int64_t *offset, struct error *error);

/* forms.c: blocking, nonblocking and split access, with the arguments of file_operation_start. */
int file_check_writable(const struct file *file, struct error *error);
int file_access(struct file *file, int how, int64_t offset, struct data data, struct status *status,
                struct error *error);
struct request *file_start(struct file *file, int how, int64_t offset, struct data data,
                           struct error *error);
int file_begin(struct file *file, int how, int64_t offset, struct data data, struct error *error);
int file_end(struct file *file, int how, struct status *status, struct error *error);

#endif
