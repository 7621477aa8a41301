/* Choice buffers that come with gfortran's array descriptor, and so may be any section. */
#ifndef PANDO_CLIENT_MPI_API_FORTRAN_SECTION_H
#define PANDO_CLIENT_MPI_API_FORTRAN_SECTION_H

#include "client/mpi/api/fortran/frame.h"

/* As of gfortran 8. */
struct descriptor {
    char *base;
    size_t offset, element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the unit of strides, in bytes */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

/* Each returns the buffer for C. This one refuses an array that is not contiguous. */
void *section_whole(struct frame *frame, const struct descriptor *array);
/* This may replace the datatype by its own, and the count is then 1. */
void *section_typed(struct frame *frame, const struct descriptor *array, int partitions,
                    MPI_Count *count, MPI_Datatype *datatype);
/* For a call in which no datatype can stand for the section, such as a reduction. */
void *section_copied(struct frame *frame, const struct descriptor *array, bool is_written);
/* Hands the frame's loans, which must all be such copies, over to a request. */
void section_follow(struct frame *frame, int request);

#endif
