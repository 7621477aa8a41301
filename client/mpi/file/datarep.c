/* The predefined representations, and the list of the registered ones. "internal" is "native". */
#include "client/mpi/file/datarep.h"

#include "client/mpi/core/world.h"
#include "client/mpi/datatype/external32.h"

struct registered_datarep {
    struct datarep datarep;
    struct datarep_functions functions;
    size_t sizes[PREDEFINED_TYPE_LIMIT]; /* 0 until the program has been asked */
    struct registered_datarep *next;
    char name[];
};

struct datareps {
    struct registered_datarep *first;
};

static const struct datarep predefined[] = {
    {DATAREP_NATIVE, "native"}, {DATAREP_NATIVE, "internal"}, {DATAREP_EXTERNAL32, "external32"}};

const struct datarep *datarep_native(void)
{
    return &predefined[0];
}

const char *datarep_name(const struct datarep *datarep)
{
    return datarep->registered ? datarep->registered->name : datarep->name;
}

const struct datarep_functions *datarep_functions(const struct datarep *datarep)
{
    return &datarep->registered->functions;
}

static const struct datarep *look_up(const struct world *world, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(predefined); i++)
        if (text_is(predefined[i].name, name))
            return &predefined[i];
    const struct registered_datarep *known = world->datareps ? world->datareps->first : NULL;
    while (known && !text_is(known->name, name))
        known = known->next;
    return known ? &known->datarep : NULL;
}

const struct datarep *datarep_find(const struct world *world, const char *name, struct error *error)
{
    const struct datarep *datarep = look_up(world, name);
    /* Programs written for ROMIO may spell these in capitals. */
    for (size_t i = 0; !datarep && i < COUNT_OF(predefined); i++)
        if (!strcasecmp(predefined[i].name, name))
            datarep = &predefined[i];
    if (!datarep)
        error_format_code(error, ERR_UNSUPPORTED_DATAREP,
                          "there is no data representation \"%s\"; use native, internal or "
                          "external32, or call MPI_Register_datarep first",
                          error_excerpt(name).text);
    return datarep;
}

int datarep_register(struct world *world, const char *name, size_t longest,
                     struct datarep_functions functions, struct error *error)
{
    size_t length = strlen(name);
    if (!length || length > longest)
        return error_raise(error, ERR_ARG,
                           "the name of a data representation has %zu characters, not 1 to %zu",
                           length, longest);
    if (look_up(world, name))
        return error_raise(error, ERR_DUP_DATAREP, "the data representation \"%s\" exists already",
                           error_excerpt(name).text);
    if (!world->datareps && !(world->datareps = allocate(1, sizeof *world->datareps, error)))
        return -1;
    struct registered_datarep *added = allocate(1, sizeof *added + length + 1, error);
    if (!added)
        return -1;
    added->datarep = (struct datarep){.kind = DATAREP_REGISTERED, .registered = added};
    added->functions = functions;
    memcpy(added->name, name, length + 1);
    added->next = world->datareps->first;
    world->datareps->first = added;
    return 0;
}

static int ask_size(void *context, const struct datatype *element, size_t *size,
                    struct error *error)
{
    struct registered_datarep *datarep = context;
    const struct datarep_functions *functions = &datarep->functions;
    bool is_named = datatype_is_named(element);
    if (is_named && (*size = datarep->sizes[element->object.index]))
        return 0;
    ptrdiff_t extent = 0;
    if (functions->call_extent(functions->extent, element, &extent, functions->state, error) < 0)
        return error_prefix(error, "data representation \"%s\"", datarep->name);
    if (extent < 1)
        return error_raise(error, ERR_CONVERSION,
                           "data representation \"%s\" gives %s the extent %td, not a positive one",
                           datarep->name, datatype_standard_name(element), extent);
    *size = (size_t)extent;
    if (is_named)
        datarep->sizes[element->object.index] = *size;
    return 0;
}

int datarep_element_size(const struct datarep *datarep, const struct datatype *element,
                         size_t *size, struct error *error)
{
    return ask_size(datarep->registered, element, size, error);
}

const struct datatype *datarep_layout(const struct datarep *datarep, const struct datatype *type,
                                      struct error *error)
{
    if (datarep->kind == DATAREP_NATIVE)
        return object_hold(type);
    if (datarep->kind == DATAREP_EXTERNAL32)
        return datatype_in_file(type, external32_extent, NULL, error);
    return datatype_in_file(type, ask_size, datarep->registered, error);
}
