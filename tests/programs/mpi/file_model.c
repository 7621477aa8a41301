/* Random views, nested datatypes, hints and forms of access, against a plain model: a list of the
 * offset of each element. Arguments: the seed, the number of cases, and a prefix for the file name.
 * Ranks: 1 4 */
#include <fcntl.h>

#include "file_common.h"

enum { MOST_ELEMENTS = 4096, FILE_ROOM = 1 << 20, MEMORY_ROOM = 1 << 16, UNTOUCHED = -7 };

/* Each element is a long, which external32 shortens. Places count elements. */
struct shape {
    MPI_Datatype type;
    int count, extent, places[MOST_ELEMENTS];
};

static uint64_t state;

/* All ranks draw the same numbers. */
static int draw(int limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)((state >> 33) % (uint64_t)limit);
}

static void add_copies(struct shape *shape, const struct shape *inner, int place, int copies)
{
    for (int copy = 0; copy < copies; copy++)
        for (int i = 0; i < inner->count; i++)
            shape->places[shape->count++] = place + copy * inner->extent + inner->places[i];
}

/* `width` is an element's size where the type is to be used. A filetype must be in order. */
static void make_shape(struct shape *shape, int depth, int width, bool is_in_order)
{
    shape->count = shape->extent = 1;
    shape->places[0] = 0;
    if (!depth) {
        MPI_Type_dup(MPI_LONG, &shape->type);
        return;
    }
    struct shape *inner = malloc(sizeof *inner);
    make_shape(inner, depth - 1, width, is_in_order);
    int blocks = 1 + draw(3), length = 1 + draw(3), stride = length + draw(3), kind = draw(5);
    int lengths[3], starts[3], end = 0;
    MPI_Aint bytes[3];
    for (int i = 0; i < blocks; i++) {
        lengths[i] = kind < 2 ? length : draw(4);
        starts[i] = kind < 2 ? i * stride + (kind ? stride - length : 0) : end + draw(3);
        end = starts[i] + lengths[i];
    }
    shape->count = 0;
    for (int i = 0; i < blocks; i++) {
        if (kind >= 2 && !is_in_order)
            starts[i] = end - starts[i] - lengths[i];
        bytes[i] = (MPI_Aint)starts[i] * inner->extent * width;
        add_copies(shape, inner, starts[i] * inner->extent, lengths[i]);
    }
    MPI_Datatype old = inner->type, bare;
    if (kind == 0)
        MPI_Type_vector(blocks, length, stride, old, &bare);
    else if (kind == 1)
        MPI_Type_create_subarray(2, (int[]){blocks, stride}, (int[]){blocks, length},
                                 (int[]){0, stride - length}, MPI_ORDER_C, old, &bare);
    else if (kind == 2)
        MPI_Type_indexed(blocks, lengths, starts, old, &bare);
    else if (kind == 3)
        MPI_Type_create_hindexed(blocks, lengths, bytes, old, &bare);
    else
        MPI_Type_create_struct(blocks, lengths, bytes, (MPI_Datatype[]){old, old, old}, &bare);
    shape->extent = end * inner->extent + draw(2) + !end;
    MPI_Type_create_resized(bare, 0, (MPI_Aint)shape->extent * width, &shape->type);
    MPI_Type_free(&bare);
    MPI_Type_free(&inner->type);
    free(inner);
}

static long place_of(const struct shape *shape, long element)
{
    return element / shape->count * shape->extent + shape->places[element % shape->count];
}

/* One rank's part in a case. */
struct part {
    struct shape tile, memory;
    int displacement, offset, items, elements;
};

static struct part part, own;
static MPI_File file;
static bool is_external;
static int width, raw;
static unsigned char model[FILE_ROOM], found[FILE_ROOM];
static long model_size, memory[MEMORY_ROOM], expected[MEMORY_ROOM];

static long file_place(const struct part *of, int element)
{
    return of->displacement + place_of(&of->tile, of->offset + element) * width;
}

static void encode(unsigned char *bytes, long value)
{
    if (!is_external)
        memcpy(bytes, &value, sizeof value);
    for (int i = 0; is_external && i < 4; i++)
        bytes[i] = (unsigned char)(value >> (24 - 8 * i));
}

static long decode(const unsigned char *bytes)
{
    long value = 0;
    if (!is_external)
        memcpy(&value, bytes, sizeof value);
    for (int i = 0; is_external && i < 4; i++)
        value = value << 8 | bytes[i];
    return is_external ? (int32_t)value : value;
}

/* It depends on the place alone, so that ranks whose writes overlap agree. */
static long value_at(long place, int salt)
{
    return (int32_t)(place * 40503 + salt - 500000);
}

static void draw_part(int base)
{
    make_shape(&part.tile, draw(4), width, true);
    while (!ON_PANDO && !part.tile.count) { /* MPICH does not seek in a view that shows nothing. */
        MPI_Type_free(&part.tile.type);
        make_shape(&part.tile, draw(4), width, true);
    }
    make_shape(&part.memory, draw(4), sizeof(long), false);
    part.displacement = base + draw(40) * width;
    part.offset = draw(30);
    part.items = draw(8) ? draw(draw(6) ? 6 : 3000) : 0;
    for (;; part.items /= 2) {
        part.elements = part.tile.count ? part.items * part.memory.count : 0;
        if (part.items * part.memory.extent <= MEMORY_ROOM &&
            (!part.elements || file_place(&part, part.elements) < FILE_ROOM))
            break;
    }
    if (!part.tile.count)
        part.items = 0;
}

/* Draws every rank's part, and keeps this rank's. With a salt, they all write to the model. */
static void draw_parts(int base, int salt)
{
    for (int each = 0; each < size; each++) {
        draw_part(base);
        for (int i = 0; salt && i < part.elements; i++) {
            long place = file_place(&part, i);
            encode(model + place, value_at(place, salt));
            model_size = place + width > model_size ? place + width : model_size;
        }
        if (each == rank) {
            own = part;
            continue;
        }
        MPI_Type_free(&part.tile.type);
        MPI_Type_free(&part.memory.type);
    }
    MPI_Type_commit(&own.tile.type);
    MPI_Type_commit(&own.memory.type);
    MPI_File_set_view(file, own.displacement, MPI_LONG, own.tile.type,
                      is_external ? "external32" : "native", MPI_INFO_NULL);
    MPI_Type_free(&own.tile.type);
    for (int i = 0; i < MEMORY_ROOM; i++)
        memory[i] = expected[i] = UNTOUCHED;
}

/* Returns how many elements were moved. */
static int move(bool is_write)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype type = own.memory.type;
    int form = draw(4);
    if (!ON_PANDO && form == 1) /* MPICH crashes in the wait for some of these. */
        form = 2;
    MPI_File_seek(file, own.offset, MPI_SEEK_SET);
    if (form == 0 && is_write)
        MPI_File_write(file, memory, own.items, type, &status);
    else if (form == 0)
        MPI_File_read(file, memory, own.items, type, &status);
    else if (form == 1 && is_write)
        MPI_File_iwrite_all(file, memory, own.items, type, &request);
    else if (form == 1)
        MPI_File_iread_all(file, memory, own.items, type, &request);
    else if (is_write)
        MPI_File_write_at_all(file, own.offset, memory, own.items, type, &status);
    else
        MPI_File_read_at_all(file, own.offset, memory, own.items, type, &status);
    MPI_Type_free(&own.memory.type);
    if (form == 1)
        MPI_Wait(&request, &status);
    MPI_Offset position;
    MPI_File_get_position(file, &position);
    CHECK(position == own.offset + (form < 2 ? own.elements : 0));
    MPI_Barrier(MPI_COMM_WORLD);
    return count_of(&status, MPI_LONG);
}

static void check_write(int base, int salt)
{
    draw_parts(base, salt);
    if (!ON_PANDO) { /* MPICH leaves stray bytes in holes past the old end, as it may. */
        CHECK(rank || !ftruncate(raw, model_size));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < own.elements; i++)
        memory[place_of(&own.memory, i)] = value_at(file_place(&own, i), salt);
    CHECK(move(true) == own.elements);
    if (!rank) {
        CHECK(pread(raw, found, FILE_ROOM, 0) == model_size);
        CHECK(!memcmp(found, model, (size_t)model_size));
    }
}

static void check_read(int base)
{
    draw_parts(base, 0);
    int present = 0;
    for (; present < own.elements && file_place(&own, present) < model_size; present++)
        expected[place_of(&own.memory, present)] = decode(model + file_place(&own, present));
    int moved = move(false);
    /* MPICH counts what is past the end of the file too. */
    if (ON_PANDO || present == own.elements)
        CHECK(moved == present);
    if (!ON_PANDO) /* And it overwrites their places. */
        for (int i = present; i < own.elements; i++)
            memory[place_of(&own.memory, i)] = UNTOUCHED;
    CHECK(!memcmp(memory, expected, sizeof memory));

    if (!own.tile.count)
        return;
    MPI_Offset end, place;
    MPI_File_get_byte_offset(file, own.offset + own.elements, &place);
    CHECK(place == file_place(&own, own.elements));
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &end);
    own.offset = 0;
    CHECK(file_place(&own, (int)end) >= model_size);
    CHECK(!end || file_place(&own, (int)end - 1) < model_size);
}

static void draw_hints(void)
{
    const char *blocks[] = {"1001", "4096", "30000", "4194304"}, *counts[] = {"1", "2", "3", "99"};
    const char *choices[] = {"automatic", "automatic", "enable", "disable"};
    set_hint(file, "cb_buffer_size", blocks[draw(4)]);
    set_hint(file, "cb_nodes", counts[draw(4)]);
    set_hint(file, "romio_ds_write", choices[draw(4)]);
    set_hint(file, "romio_ds_read", choices[draw(4)]);
    MPI_File_set_atomicity(file, !draw(8));
}

int main(int argc, char **argv)
{
    begin_test(MPI_THREAD_SINGLE);
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    long cases = argc > 2 ? strtol(argv[2], NULL, 10) : 80;
    char name[80];
    snprintf(name, sizeof name, "%s%s", argc > 3 ? argv[3] : "", path);
    file = open_file(name, SCRATCH_MODE);
    CHECK((raw = open(path, O_RDWR)) >= 0);
    for (int i = 0; i < cases; i++) {
        draw_hints();
        is_external = !draw(3) && ON_PANDO; /* MPICH does not shorten a long in a view. */
        width = is_external ? 4 : sizeof(long);
        int base = draw(50);
        /* The holes have something to lose. */
        memset(model, 0, sizeof model);
        model_size = base + draw(2000) * width;
        for (long at = 0; at < model_size; at++)
            model[at] = (unsigned char)(at % 251 + 1);
        MPI_File_set_size(file, 0);
        CHECK(rank || pwrite(raw, model, (size_t)model_size, 0) == model_size);
        check_write(base, i + 1);
        check_read(base);
    }
    close(raw);
    MPI_File_close(&file);
    return end_test();
}
