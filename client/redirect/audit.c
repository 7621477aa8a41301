/* `--mpi bundled`, as an LD_AUDIT module. The loader shows it each name that it is asked for and
 * each path that it tries, whatever DT_RPATH says. Where that is an MPI, it gets the bundled one of
 * that ABI instead, which lies beside this module. A program that loads no MPI is not changed.
 *
 * Once a program or a dlopen has all its libraries, and before the loader binds them, this module
 * looks for what the bundled MPI lacks. */
#include <limits.h>

#include "client/redirect/family.h"
#include "client/redirect/loaded.h"
#include "client/redirect/needs.h"
#include "client/redirect/report.h"
#include "client/redirect/static_tls.h"
#include "common/wire/pmi_address.h"

/* The loader's interface has nowhere else to keep this, and calls with a lock held. */
static struct {
    struct daemon_socket daemon;
    struct static_tls tls;
    bool is_listing, admits_all; /* as under ldd; PANDO_CHECK_FUNCTIONS=0 */
    bool has_started, has_bundled;
    /* The search that is under way. */
    const struct link_map *asker;
    const char *asked;
    enum bundled answer;
    const struct link_map *unchecked; /* the first of the objects that are being loaded */
    struct {
        struct link_map *object;
        char *searched_path;
    } loaded[BUNDLED_NONE];
    size_t folder_length;
    char paths[BUNDLED_NONE * PATH_MAX]; /* packed, so that few pages are touched */
} state;

static char *path_of(enum bundled bundled)
{
    return state.paths + bundled * (state.folder_length + LONGEST_BUNDLED_FILE + 1);
}

static void make_paths(const char *folder, size_t length)
{
    state.folder_length = length;
    for (enum bundled bundled = 0; bundled < BUNDLED_NONE; bundled++) {
        char *path = path_of(bundled);
        for (size_t i = 0; i < length; i++)
            *path++ = folder[i];
        for (const char *at = bundled_file(bundled); *at; at++)
            *path++ = *at;
    }
}

/* Takes this module's folder from a list of paths. */
static void find_folder(const char *list)
{
    for (const char *start = list, *at = list; *at; at++) {
        size_t length = (size_t)(at - start) + 1;
        if (bare_after(at, "/redirect-audit") && length + LONGEST_BUNDLED_FILE < PATH_MAX) {
            make_paths(start, length);
            return;
        }
        start = *at == ':' ? at + 1 : start;
    }
}

__attribute__((constructor)) static void read_environment(int argc, char **argv, char **entries)
{
    state.tls = (struct static_tls){argv, entries, 0};
    state.daemon.fd = PMI_RANK_FD;
    for (; *entries; entries++) {
        const char *list = bare_after(*entries, "LD_AUDIT=");
        if (list)
            find_folder(list);
        bare_read_number(bare_after(*entries, "PMI_FD="), &state.daemon.fd);
        bare_read_number(bare_after(*entries, "PANDO_DAEMON_PID="), &state.daemon.pid);
        state.admits_all |= bare_same(*entries, "PANDO_CHECK_FUNCTIONS=0");
        state.is_listing |= bare_after(*entries, "LD_TRACE_LOADED_OBJECTS=") != NULL;
    }
    state.answer = BUNDLED_NONE;
}

/* What this module uses is the same in every version. */
unsigned la_version(unsigned version)
{
    return state.folder_length ? version : 0;
}

static enum bundled instead_of_needed(const char *name, const struct link_map *asker)
{
    enum bundled bundled = bundled_instead_of_unused(name, asker->l_name);
    /* A library that is loaded under a name keeps it, so it must be there already. */
    return bundled != BUNDLED_NONE && state.loaded[bundled].object ? bundled
                                                                   : bundled_instead_of(name);
}

static void tell_of_foreign(const char *soname)
{
    struct sentence sentence;
    sentence_clear(&sentence);
    sentence_add(&sentence, "--mpi bundled: the program needs ");
    sentence_add(&sentence, soname);
    sentence_add(&sentence, ", whose ABI the bundled MPI lacks, so it is left to its own MPI");
    report_notice(state.daemon, "own_mpi", sentence.text);
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    if (flag == LA_SER_ORIG) {
        state.asker = (const struct link_map *)*cookie;
        state.asked = name;
        state.answer = instead_of_needed(name, state.asker);
        if (!state.has_started && !state.is_listing && is_foreign_mpi(name))
            tell_of_foreign(name);
    } else {
        state.answer = bundled_instead_of(name);
    }
    /* The default folders come last. A dlopen of a path may only be asking what is installed. */
    bool is_last_try =
        flag == LA_SER_DEFAULT || (flag == LA_SER_ORIG && *name == '/' && !state.has_started);
    if (state.answer == BUNDLED_NONE && is_last_try)
        state.answer = bundled_in_absence_of(name);
    return state.answer == BUNDLED_NONE ? (char *)name : path_of(state.answer);
}

static bool is_loaded(const char *name, const struct link_map *asker)
{
    enum bundled bundled = instead_of_needed(name, asker);
    if (bundled != BUNDLED_NONE)
        return state.loaded[bundled].object;
    for (const struct link_map *object = loaded_first(asker); object; object = object->l_next)
        if (bare_same(name, bare_basename(object->l_name)) ||
            bare_same(name, loaded_soname(object)))
            return true;
    return false;
}

/* Those up to the one that was just asked for have been dealt with. */
static bool has_its_libraries(const struct link_map *object)
{
    const char *names = loaded_table(object, DT_STRTAB);
    const ElfW(Dyn) *rest = object->l_ld;
    for (const ElfW(Dyn) *entry = rest; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && names + entry->d_un.d_val == state.asked)
            rest = entry + 1;
    for (; rest && rest->d_tag != DT_NULL; rest++)
        if (rest->d_tag == DT_NEEDED && !is_loaded(names + rest->d_un.d_val, object))
            return false;
    return true;
}

/* The loader says so only after it has bound them. It goes through the objects in their order. */
static bool are_all_loaded(void)
{
    const struct link_map *object = state.unchecked;
    while (object && object != state.asker)
        object = object->l_next;
    for (object = object ? object : state.unchecked; object; object = object->l_next)
        if (!has_its_libraries(object))
            return false;
    return true;
}

static bool has_two_abis(struct sentence *sentence)
{
    unsigned count = 0;
    sentence_clear(sentence);
    for (enum bundled abi = 0; abi < BUNDLED_ABIS; abi++) {
        if (!state.loaded[abi].object)
            continue;
        sentence_add(sentence,
                     count++ ? " and " : "the program loads MPI libraries of different ABIs, ");
        sentence_add(sentence, bundled_abi_name(abi));
    }
    sentence_add(sentence, ", which cannot share a process; build its parts with one MPI, or set "
                           "PANDO_CHECK_FUNCTIONS=0 if it calls only the one that it loads first");
    return count > 1;
}

/* MPI_Init refuses what would fail only later. A program may get over a dlopen that fails. */
static void check(void)
{
    struct sentence sentence;
    const struct link_map *from = state.unchecked;
    state.unchecked = NULL;
    if (!state.admits_all && has_two_abis(&sentence)) {
        if (!state.has_started)
            report_refusal(state.daemon, sentence.text);
        report_notice(state.daemon, "two_abis", sentence.text);
        return;
    }
    enum needs needs = needs_check(from, &sentence);
    if (needs == NEEDS_NOW && !state.has_started)
        report_refusal(state.daemon, sentence.text);
    if (state.has_started && (needs == NEEDS_NOW || (needs == NEEDS_LATER && !state.admits_all)))
        report_notice(state.daemon, "lacks", sentence.text);
}

unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    *cookie = (uintptr_t)map;
    if (state.answer != BUNDLED_NONE && !state.loaded[state.answer].object) {
        /* The loader has noted the path that it tried, and the library finds its modules by that.
         */
        state.loaded[state.answer].object = map;
        state.loaded[state.answer].searched_path = map->l_name;
        map->l_name = path_of(state.answer);
        state.has_bundled = !state.is_listing;
    } else if (state.has_started && is_foreign_mpi(loaded_soname(map))) {
        tell_of_foreign(loaded_soname(map));
    }
    state.answer = BUNDLED_NONE;
    if (!state.has_started && !state.is_listing)
        static_tls_admit(&state.tls, map);
    state.unchecked = state.unchecked ? state.unchecked : map;
    if (state.has_bundled && are_all_loaded())
        check();
    return LA_FLG_BINDFROM | LA_FLG_BINDTO; /* for shortcut.c, and nothing without it */
}

void la_activity(uintptr_t *cookie, unsigned flag)
{
    if (flag != LA_ACT_CONSISTENT)
        return;
    state.has_started = true;
    state.unchecked = NULL;
}

unsigned la_objclose(uintptr_t *cookie)
{
    for (enum bundled bundled = 0; bundled < BUNDLED_NONE; bundled++) {
        struct link_map *object = state.loaded[bundled].object;
        if (object && (uintptr_t)object == *cookie) {
            object->l_name = state.loaded[bundled].searched_path; /* the loader frees it */
            state.loaded[bundled].object = NULL;
        }
    }
    state.unchecked = NULL;
    return 0;
}
