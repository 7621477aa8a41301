/* The loader binds a function at its first call, so a missing one would end the job hours in. This
 * reads what each loaded object has left to bind, and looks the MPI functions up now. */
#include "client/mpi/core/imports.h"

#include <dlfcn.h>
#include <link.h>

#include "common/basics.h"

enum { MOST_NAMED = 12 };

struct missing {
    struct error names;
    unsigned count;
};

struct lazy_calls {
    const ElfW(Rela) * relocations;
    size_t count;
    const ElfW(Sym) * symbols;
    const char *names;
};

/* The loader has made the address absolute, except where the dynamic section is read-only. */
static const void *located(const struct dl_phdr_info *object, ElfW(Addr) address)
{
    return (const void *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static struct lazy_calls lazy_calls_of(const struct dl_phdr_info *object)
{
    struct lazy_calls calls = {0};
    const ElfW(Dyn) *entry = NULL;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = located(object, object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_JMPREL)
            calls.relocations = located(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_PLTRELSZ)
            calls.count = entry->d_un.d_val / sizeof *calls.relocations;
        else if (entry->d_tag == DT_SYMTAB)
            calls.symbols = located(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRTAB)
            calls.names = located(object, entry->d_un.d_ptr);
    }
    return calls.relocations && calls.symbols && calls.names ? calls : (struct lazy_calls){0};
}

static int check_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct missing *missing = context;
    struct lazy_calls calls = lazy_calls_of(object);
    for (size_t i = 0; i < calls.count; i++) {
        const ElfW(Sym) *symbol = &calls.symbols[ELF64_R_SYM(calls.relocations[i].r_info)];
        const char *name = calls.names + symbol->st_name;
        if (!text_starts(name + (*name == 'P'), "MPI") || symbol->st_shndx != SHN_UNDEF ||
            ELF64_ST_BIND(symbol->st_info) == STB_WEAK || dlsym(RTLD_DEFAULT, name))
            continue;
        if (missing->count++ < MOST_NAMED)
            error_format(&missing->names, "%s%s%s", missing->names.text,
                         missing->count > 1 ? ", " : "", name);
    }
    return 0;
}

int imports_check(struct error *error)
{
    struct missing missing = {{""}, 0};
    dl_iterate_phdr(check_object, &missing);
    if (!missing.count)
        return 0;
    return error_set(error,
                     "the program needs %s%s, which the bundled MPI lacks; run it on its own MPI, "
                     "or set PANDO_CHECK_FUNCTIONS=0 if it never calls them",
                     missing.names.text, missing.count > MOST_NAMED ? " and more" : "");
}
