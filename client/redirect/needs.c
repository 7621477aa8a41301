/* This runs in every rank, so it reads a library's imports and not its relocations, which are many
 * more, unless something is missing. */
#include "client/redirect/needs.h"

#include "client/redirect/loaded.h"

enum { MOST_NAMED = 12, MOST_TEXT_FOR_NAMES = 400 };

#define CXX_PREFIXES "_ZN3MPI _ZNK3MPI _ZTVN3MPI _ZTIN3MPI"

struct search {
    const struct link_map *first, *object;
    const struct link_map *definer; /* of the last name, and so likely of the next */
    const ElfW(Sym) * symbols;
    const char *names;
    struct sentence *sentence;
    const struct link_map *named; /* the last object in the sentence */
    unsigned count;
    bool is_cut, is_now, has_cxx;
};

struct relocations {
    const ElfW(Rela) * at, *end;
};

/* Those that the loader does at once and that have a symbol. */
static struct relocations data_relocations(const struct link_map *object)
{
    const ElfW(Rela) *all = loaded_table(object, DT_RELA);
    if (!all)
        return (struct relocations){NULL, NULL};
    return (struct relocations){all + loaded_value(object, DT_RELACOUNT),
                                all + loaded_value(object, DT_RELASZ) / sizeof *all};
}

static bool is_of_mpi(const char *name)
{
    switch (*name) {
    case 'M':
    case 'P':
    case 'O':
        return bare_starts_with_any(name, "MPI PMPI OMPI_");
    case 'm':
    case 'p':
    case 'o':
        return bare_starts_with_any(
            name, "mpi_ mpix_ mpir_ mpif mca_ pmpi_ pmpix_ pmpir_ ompi_ opal_ orte_");
    case '_':
        return name[1] == 'Z' ? bare_starts_with_any(name, CXX_PREFIXES)
                              : bare_starts_with_any(name, "__mpi_ __pmpi_ __ompi_");
    default:
        return false;
    }
}

static bool is_defined_elsewhere(struct search *search, const char *name)
{
    if (search->definer && search->definer != search->object &&
        loaded_defines(search->definer, name))
        return true;
    for (search->definer = search->first; search->definer;
         search->definer = search->definer->l_next)
        if (search->definer != search->object && loaded_defines(search->definer, name))
            return true;
    return false;
}

static bool is_bound_at_once(const struct link_map *object, size_t index)
{
    if (loaded_value(object, DT_FLAGS) & DF_BIND_NOW || loaded_value(object, DT_FLAGS_1) & DF_1_NOW)
        return true;
    for (struct relocations each = data_relocations(object); each.at < each.end; each.at++)
        if (ELF64_R_SYM(each.at->r_info) == index)
            return true;
    return false;
}

/* As _ZN3MPI4Comm4FreeEv is MPI::Comm::Free. What is no plain name is left out. */
static void add_demangled(struct sentence *sentence, const char *name)
{
    const char *at = name;
    while (*at != '3')
        at++;
    for (const char *separator = ""; *at >= '1' && *at <= '9'; separator = "::") {
        size_t length = 0;
        for (; *at >= '0' && *at <= '9'; at++)
            length = length * 10 + (size_t)(*at - '0');
        sentence_add(sentence, separator);
        for (; length && *at; length--)
            sentence_add(sentence, (char[]){*at++, '\0'});
    }
}

static void add_name(struct search *search, const char *name, bool is_cxx)
{
    struct sentence *sentence = search->sentence;
    if (search->count++ >= MOST_NAMED || sentence->length > MOST_TEXT_FOR_NAMES) {
        search->is_cut = true;
        return;
    }
    if (search->named != search->object) {
        sentence_add(sentence, search->named ? ", and " : "");
        sentence_add(sentence, *search->object->l_name ? bare_basename(search->object->l_name)
                                                       : "the program");
    }
    sentence_add(sentence, search->named == search->object ? ", " : " needs ");
    search->named = search->object;
    (is_cxx ? add_demangled : sentence_add)(sentence, name);
}

static void check_symbol(struct search *search, size_t index)
{
    const ElfW(Sym) *symbol = &search->symbols[index];
    const char *name = search->names + symbol->st_name;
    if (ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL || !is_of_mpi(name) ||
        is_defined_elsewhere(search, name))
        return;
    bool is_cxx = bare_starts_with_any(name, CXX_PREFIXES);
    search->has_cxx |= is_cxx;
    search->is_now = search->is_now || is_bound_at_once(search->object, index);
    add_name(search, name, is_cxx);
}

/* A program seems to define the objects that it copies from libraries, and the functions whose
 * addresses it has fixed. */
static void check_copies(struct search *search, size_t import_limit)
{
    for (struct relocations each = data_relocations(search->object); each.at < each.end;
         each.at++) {
        size_t index = ELF64_R_SYM(each.at->r_info);
        const ElfW(Sym) *symbol = &search->symbols[index];
        if (index && symbol->st_shndx != SHN_UNDEF && symbol->st_value == each.at->r_offset)
            check_symbol(search, index);
    }
    const ElfW(Rela) *calls = loaded_table(search->object, DT_JMPREL);
    for (size_t i = loaded_value(search->object, DT_PLTRELSZ) / sizeof *calls; i--;) {
        size_t index = ELF64_R_SYM(calls[i].r_info);
        if (index >= import_limit && search->symbols[index].st_shndx == SHN_UNDEF)
            check_symbol(search, index);
    }
}

static void check_object(struct search *search, const struct link_map *object)
{
    search->object = object;
    search->symbols = loaded_table(object, DT_SYMTAB);
    search->names = loaded_table(object, DT_STRTAB);
    if (!search->symbols || !search->names)
        return;
    size_t limit = loaded_import_limit(object);
    for (size_t i = 1; i < limit; i++)
        if (search->symbols[i].st_shndx == SHN_UNDEF)
            check_symbol(search, i);
    if (object == search->first)
        check_copies(search, limit);
}

enum needs needs_check(const struct link_map *from, struct sentence *sentence)
{
    struct search search = {.first = loaded_first(from), .sentence = sentence};
    sentence_clear(sentence);
    for (const struct link_map *object = from; object; object = object->l_next)
        check_object(&search, object);
    if (!search.count)
        return NEEDS_MET;
    sentence_add(sentence, search.is_cut ? " and more" : "");
    sentence_add(sentence, ", which the bundled MPI lacks; ");
    if (search.has_cxx)
        sentence_add(sentence, "install the C++ library of the program's own MPI, or ");
    sentence_add(sentence, "run it on its own MPI, without --mpi bundled");
    if (!search.is_now)
        sentence_add(sentence, ", or set PANDO_CHECK_FUNCTIONS=0 if it never calls them");
    return search.is_now ? NEEDS_NOW : NEEDS_LATER;
}
