/* The list of the predefined datatypes. Fortran's have the sizes that gfortran gives them. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_PREDEFINED_H
#define PANDO_CLIENT_MPI_DATATYPE_PREDEFINED_H

/* How a basic element is stored, and so which operations it has. */
enum format {
    FORMAT_OPAQUE,
    FORMAT_BYTE,
    FORMAT_SIGNED,
    FORMAT_UNSIGNED,
    FORMAT_LOGICAL,
    FORMAT_IEEE, /* of 2, 4, 8 or 16 bytes */
    FORMAT_BFLOAT,
    FORMAT_LONG_DOUBLE,
    FORMAT_IEEE_COMPLEX,
    FORMAT_LONG_DOUBLE_COMPLEX,
    FORMAT_PAIR,
    FORMAT_DERIVED,
};

/* X(name, format, size, size in external32). A name is the standard's without MPI_ or MPIX_. */
#define ELEMENT_TYPES(X)                                                         \
    X(CHAR, SIGNED, 1, 1)                                                        \
    X(SIGNED_CHAR, SIGNED, 1, 1)                                                 \
    X(UNSIGNED_CHAR, UNSIGNED, 1, 1)                                             \
    X(BYTE, BYTE, 1, 1)                                                          \
    X(PACKED, OPAQUE, 1, 1)                                                      \
    X(WCHAR, OPAQUE, sizeof(wchar_t), 2)                                         \
    X(SHORT, SIGNED, sizeof(short), 2)                                           \
    X(UNSIGNED_SHORT, UNSIGNED, sizeof(short), 2)                                \
    X(INT, SIGNED, sizeof(int), 4)                                               \
    X(UNSIGNED, UNSIGNED, sizeof(int), 4)                                        \
    X(LONG, SIGNED, sizeof(long), 4)                                             \
    X(UNSIGNED_LONG, UNSIGNED, sizeof(long), 4)                                  \
    X(LONG_LONG_INT, SIGNED, sizeof(long long), 8)                               \
    X(UNSIGNED_LONG_LONG, UNSIGNED, sizeof(long long), 8)                        \
    X(FLOAT, IEEE, 4, 4)                                                         \
    X(DOUBLE, IEEE, 8, 8)                                                        \
    X(LONG_DOUBLE, LONG_DOUBLE, sizeof(long double), 16)                         \
    X(INT8_T, SIGNED, 1, 1)                                                      \
    X(INT16_T, SIGNED, 2, 2)                                                     \
    X(INT32_T, SIGNED, 4, 4)                                                     \
    X(INT64_T, SIGNED, 8, 8)                                                     \
    X(UINT8_T, UNSIGNED, 1, 1)                                                   \
    X(UINT16_T, UNSIGNED, 2, 2)                                                  \
    X(UINT32_T, UNSIGNED, 4, 4)                                                  \
    X(UINT64_T, UNSIGNED, 8, 8)                                                  \
    X(C_BOOL, LOGICAL, 1, 1)                                                     \
    X(C_FLOAT_COMPLEX, IEEE_COMPLEX, 8, 8)                                       \
    X(C_DOUBLE_COMPLEX, IEEE_COMPLEX, 16, 16)                                    \
    X(C_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX, 2 * sizeof(long double), 32)   \
    X(C_FLOAT16, IEEE, 2, 2)                                                     \
    X(BFLOAT16, BFLOAT, 2, 2)                                                    \
    X(AINT, SIGNED, sizeof(ptrdiff_t), 8)                                        \
    X(OFFSET, SIGNED, 8, 8)                                                      \
    X(COUNT, SIGNED, 8, 8)                                                       \
    X(CXX_BOOL, LOGICAL, 1, 1)                                                   \
    X(CXX_FLOAT_COMPLEX, IEEE_COMPLEX, 8, 8)                                     \
    X(CXX_DOUBLE_COMPLEX, IEEE_COMPLEX, 16, 16)                                  \
    X(CXX_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX, 2 * sizeof(long double), 32) \
    X(CHARACTER, SIGNED, 1, 1)                                                   \
    X(INTEGER, SIGNED, 4, 4)                                                     \
    X(REAL, IEEE, 4, 4)                                                          \
    X(DOUBLE_PRECISION, IEEE, 8, 8)                                              \
    X(COMPLEX, IEEE_COMPLEX, 8, 8)                                               \
    X(DOUBLE_COMPLEX, IEEE_COMPLEX, 16, 16)                                      \
    X(LOGICAL, LOGICAL, 4, 4)                                                    \
    X(INTEGER1, SIGNED, 1, 1)                                                    \
    X(INTEGER2, SIGNED, 2, 2)                                                    \
    X(INTEGER4, SIGNED, 4, 4)                                                    \
    X(INTEGER8, SIGNED, 8, 8)                                                    \
    X(INTEGER16, SIGNED, 16, 16)                                                 \
    X(REAL2, IEEE, 2, 2)                                                         \
    X(REAL4, IEEE, 4, 4)                                                         \
    X(REAL8, IEEE, 8, 8)                                                         \
    X(REAL16, IEEE, 16, 16)                                                      \
    X(COMPLEX4, IEEE_COMPLEX, 4, 4)                                              \
    X(COMPLEX8, IEEE_COMPLEX, 8, 8)                                              \
    X(COMPLEX16, IEEE_COMPLEX, 16, 16)                                           \
    X(COMPLEX32, IEEE_COMPLEX, 32, 32)                                           \
    X(LOGICAL1, LOGICAL, 1, 1)                                                   \
    X(LOGICAL2, LOGICAL, 2, 2)                                                   \
    X(LOGICAL4, LOGICAL, 4, 4)                                                   \
    X(LOGICAL8, LOGICAL, 8, 8)                                                   \
    X(LOGICAL16, LOGICAL, 16, 16)                                                \
    X(LB, OPAQUE, 0, 0)                                                          \
    X(UB, OPAQUE, 0, 0)

/* X(name, type of the value, type of the index) */
#define PAIR_TYPES(X)                    \
    X(FLOAT_INT, FLOAT, INT)             \
    X(DOUBLE_INT, DOUBLE, INT)           \
    X(LONG_INT, LONG, INT)               \
    X(SHORT_INT, SHORT, INT)             \
    X(2INT, INT, INT)                    \
    X(LONG_DOUBLE_INT, LONG_DOUBLE, INT) \
    X(2INTEGER, INTEGER, INTEGER)        \
    X(2REAL, REAL, REAL)                 \
    X(2DOUBLE_PRECISION, DOUBLE_PRECISION, DOUBLE_PRECISION)

/* X(name, ...) */
#define PREDEFINED_TYPES(X) ELEMENT_TYPES(X) PAIR_TYPES(X)

#define AS_ENUMERATOR(name, ...) TYPE_##name,
enum { TYPE_NONE, PREDEFINED_TYPES(AS_ENUMERATOR) PREDEFINED_TYPE_LIMIT };
#undef AS_ENUMERATOR

#endif
