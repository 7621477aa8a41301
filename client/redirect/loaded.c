#include "client/redirect/loaded.h"

#include "client/redirect/bare.h"

struct gnu_hash {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    ElfW(Addr) filter[];
};

size_t loaded_value(const struct link_map *object, long tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has made the address absolute, except where the dynamic section is read-only. */
const void *loaded_table(const struct link_map *object, long tag)
{
    size_t address = loaded_value(object, tag);
    return (const void *)(address && address < object->l_addr ? object->l_addr + address : address);
}

const char *loaded_soname(const struct link_map *object)
{
    size_t offset = loaded_value(object, DT_SONAME);
    return offset ? (const char *)loaded_table(object, DT_STRTAB) + offset : "";
}

const struct link_map *loaded_first(const struct link_map *any)
{
    while (any->l_prev)
        any = any->l_prev;
    return any;
}

size_t loaded_import_limit(const struct link_map *object)
{
    const struct gnu_hash *table = loaded_table(object, DT_GNU_HASH);
    const Elf_Symndx *old_table = loaded_table(object, DT_HASH);
    return table ? table->first_hashed : old_table ? old_table[1] : 0;
}

static bool is_definition(const struct link_map *object, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)loaded_table(object, DT_SYMTAB) + index;
    return symbol->st_shndx != SHN_UNDEF &&
           bare_same((const char *)loaded_table(object, DT_STRTAB) + symbol->st_name, name);
}

static bool is_in_gnu_hash(const struct link_map *object, const struct gnu_hash *table,
                           const char *name)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *hashes = buckets + table->bucket_count;
    for (uint32_t i = table->bucket_count ? buckets[hash % table->bucket_count] : 0; i; i++) {
        uint32_t its = hashes[i - table->first_hashed]; /* the lowest bit ends the chain */
        if ((its | 1) == (hash | 1) && is_definition(object, i, name))
            return true;
        if (its & 1)
            break;
    }
    return false;
}

static bool is_in_old_hash(const struct link_map *object, const Elf_Symndx *table, const char *name)
{
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0xfffffff;
    }
    const Elf_Symndx *buckets = table + 2, *chains = buckets + table[0];
    for (Elf_Symndx i = table[0] ? buckets[hash % table[0]] : 0; i; i = chains[i])
        if (is_definition(object, i, name))
            return true;
    return false;
}

bool loaded_defines(const struct link_map *object, const char *name)
{
    const void *table = loaded_table(object, DT_GNU_HASH);
    if (table)
        return is_in_gnu_hash(object, table, name);
    table = loaded_table(object, DT_HASH);
    return table && is_in_old_hash(object, table, name);
}
