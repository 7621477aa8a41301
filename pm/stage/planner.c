#include "pm/stage/planner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/install_paths.h"
#include "pm/process/libraries.h"
#include "pm/stage/sources.h"

/* In the search for Pando's libraries: how many programs and scripts, and how much of a script. */
enum { MOST_INSPECTED = 4, SCRIPT_START = 16 << 10 };

struct planner {
    struct plan *plan;
    const struct job_spec *spec;
    char *prefix, *libexec, *libraries; /* Pando's own folders */
};

static bool lies_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return text_starts(path, folder) && (!path[length] || path[length] == '/');
}

static bool is_own(const struct planner *planner, const char *path)
{
    return (lies_in(path, planner->libexec) || lies_in(path, planner->libraries)) &&
           lies_in(path, planner->prefix);
}

static const char *within_prefix(const struct planner *planner, const char *path)
{
    return path + strlen(planner->prefix) + 1;
}

static struct item *find_item(const struct plan *plan, enum item_kind kind, const char *name)
{
    for (uint32_t i = 0; i < plan->item_count; i++)
        if (plan->items[i].kind == kind && text_is(plan->items[i].name, name))
            return &plan->items[i];
    return NULL;
}

static void add_item(struct plan *plan, struct item item)
{
    item.source = mem_string(item.source);
    item.name = mem_string(item.name);
    plan->items = mem_grow(plan->items, plan->item_count, sizeof item);
    plan->items[plan->item_count++] = item;
}

static void add_own_folder(struct planner *planner, uint32_t app, const char *path, size_t length)
{
    struct plan *plan = planner->plan;
    const char *name = within_prefix(planner, path);
    plan->folders = mem_grow(plan->folders, plan->folder_count, sizeof *plan->folders);
    plan->folders[plan->folder_count++] =
        (struct own_folder){app, mem_copy(name, length - (size_t)(name - path))};
}

/* A library that two programs or kits share goes to every host. */
static int add_library(struct plan *plan, struct item item, struct error *error)
{
    item.name = item.kind == ITEM_LIBRARY ? item.source + 1 : basename(item.source);
    struct item *twin = find_item(plan, item.kind, item.name);
    if (twin) {
        twin->app = twin->app == item.app ? item.app : 0;
        twin->kit |= item.kit;
        return 0;
    }
    item.has_digest = !library_is_of_system(item.source);
    if (item.has_digest && digest_of_file(&item.digest, item.source, error) < 0)
        return -1;
    add_item(plan, item);
    return 0;
}

/* Notes the folders of those that are Pando's. Unless `model` is NULL, the rest become items. */
static int add_libraries(struct planner *planner, const char *program, uint32_t app,
                         const struct item *model, struct error *error)
{
    const struct job_spec *spec = planner->spec;
    bool is_of_kit = model && model->kit, is_redirected = spec->on_bundled_mpi && !is_of_kit;
    char *audit = mem_format("%s/" MPI_FROM_DAEMON "/redirect-audit.so", planner->libexec);
    const char *search = is_of_kit ? getenv("LD_LIBRARY_PATH")
                                   : job_app_variable(spec, &spec->apps[app], "LD_LIBRARY_PATH");
    char *file = realpath(program, NULL);
    char **paths = libraries_of(file ? file : program, search, is_redirected ? audit : NULL, error);
    int result = paths ? 0 : -1;
    for (char **each = paths; result == 0 && *each; each++) {
        char *path = sources_settle(*each);
        if (path && is_own(planner, path)) {
            if (!is_redirected || text_starts(basename(path), "libpmi"))
                add_own_folder(planner, app, path, (size_t)(strrchr(path, '/') - path));
        } else if (path && model) {
            struct item item = *model;
            item.source = path;
            result = add_library(planner->plan, item, error);
        }
        free(path);
    }
    mem_free_strings(paths);
    free(file);
    free(audit);
    return result;
}

static bool brings(const struct item *item, const char *name)
{
    struct stat unused;
    char *path = mem_format("%s/%s", item->source, name);
    bool has_it = *item->name ? text_is(item->name, name) : lstat(path, &unused) == 0;
    free(path);
    return has_it;
}

static int check_name(const struct item *item, const char *name, const struct item *earlier,
                      struct error *error)
{
    if (text_is(name, ".") || text_is(name, "..") || !brings(earlier, name))
        return 0;
    return error_set(error, "%s and %s would have the same name, %s; stage their folders",
                     earlier->source, item->source, name);
}

/* What cannot be listed is left for the walk to report. */
static int check_names(const struct item *item, const struct item *earlier, struct error *error)
{
    if (*item->name)
        return check_name(item, item->name, earlier, error);
    int result = 0;
    DIR *folder = opendir(item->source);
    for (struct dirent *entry; result == 0 && folder && (entry = readdir(folder));)
        result = check_name(item, entry->d_name, earlier, error);
    if (folder)
        closedir(folder);
    return result;
}

static int add_paths(struct planner *planner, struct error *error)
{
    struct plan *plan = planner->plan;
    int result = 0;
    for (const char **path = planner->spec->staging.paths; result == 0 && *path; path++) {
        char *source = sources_absolute(planner->spec, *path), *name = sources_name(*path);
        struct item item = {ITEM_PATH, source, name};
        bool is_repeated = false;
        for (uint32_t i = 0; result == 0 && !is_repeated && i < plan->item_count; i++)
            if (!(is_repeated = text_is(plan->items[i].source, source)))
                result = check_names(&item, &plan->items[i], error);
        if (!is_repeated)
            add_item(plan, item);
        free(name);
        free(source);
    }
    return result;
}

/* In the folder of the file itself, for $ORIGIN, and under the name by which it was called. */
static int add_program(struct planner *planner, uint32_t index, struct error *error)
{
    const struct job_app *app = &planner->spec->apps[index];
    bool is_staged;
    char *found = sources_find_program(planner->spec, app, app->argv[0], &is_staged);
    char *file = found ? realpath(found, NULL) : NULL;
    char *called = file ? sources_settle(found) : NULL;
    int result = 0;
    if (called && !is_staged) {
        char *name =
            mem_format("%.*s%s", (int)(basename(file) - file - 1), file + 1, basename(found));
        add_item(planner->plan, (struct item){ITEM_PROGRAM, called, name, index + 1});
        free(name);
    }
    if (file)
        result = add_libraries(planner, file, index, &(struct item){ITEM_LIBRARY, .app = index + 1},
                               error);
    else if (!planner->spec->name.spawn) /* whose parent may have made the program on its host */
        result = error_raise(error, ENOENT, "there is no program %s to send", app->argv[0]);
    free(called);
    free(file);
    free(found);
    return result;
}

static int plan_files(struct planner *planner, struct error *error)
{
    const struct job_spec *spec = planner->spec;
    if (add_paths(planner, error) < 0)
        return -1;
    for (uint32_t i = 0; spec->staging.sends_programs && i < spec->app_count; i++)
        if (add_program(planner, i, error) < 0)
            return -1;
    return 0;
}

/* Pando's own jobs name their programs under --remote-prefix, which a deployed host lacks. */
static char *find_word(const struct planner *planner, const struct job_app *app, const char *word)
{
    static const char own[] = "/" LIBEXEC_FROM_PREFIX "/";
    const char *rest = strstr(word, own);
    char *path = rest ? mem_format("%s/%s", planner->libexec, rest + strlen(own)) : NULL;
    char *file = path ? realpath(path, NULL) : NULL;
    bool is_staged;
    free(path);
    return file ? file : sources_find_program(planner->spec, app, word, &is_staged);
}

struct inspection {
    struct planner *planner;
    uint32_t app;
    int programs, scripts;
};

static int inspect_text(struct inspection *inspection, const char *text, struct error *error);

static int inspect_file(struct inspection *inspection, const char *file, struct error *error)
{
    if (text_starts(file, "/usr/bin/") || text_starts(file, "/bin/"))
        return 0;
    if (is_elf_file(file)) {
        inspection->programs++;
        return add_libraries(inspection->planner, file, inspection->app, NULL, error);
    }
    char text[SCRIPT_START + 1] = "";
    int fd = ++inspection->scripts > MOST_INSPECTED ? -1 : open(file, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, text, SCRIPT_START) > 0;
    fd_close(&fd);
    return is_read ? inspect_text(inspection, text, error) : 0;
}

static int inspect_text(struct inspection *inspection, const char *text, struct error *error)
{
    const struct job_app *app = &inspection->planner->spec->apps[inspection->app];
    char *words = mem_string(text), *rest = words;
    int result = 0;
    for (char *word; result == 0 && inspection->programs < MOST_INSPECTED &&
                     (word = strsep(&rest, " \t\n;&|()='\""));) {
        char *file = *word ? find_word(inspection->planner, app, word) : NULL;
        result = file ? inspect_file(inspection, file, error) : 0;
        free(file);
    }
    free(words);
    return result;
}

/* Any word of the command may be the program, behind a wrapper such as env or `sh -c`, and so may
 * a word of a script. */
static int inspect_command(struct planner *planner, uint32_t index, struct error *error)
{
    const struct job_app *app = &planner->spec->apps[index];
    struct inspection inspection = {planner, index};
    char *file = find_word(planner, app, app->argv[0]);
    if (file && is_own(planner, file))
        add_item(planner->plan,
                 (struct item){ITEM_OWN, file, within_prefix(planner, file), index + 1});
    int result = file ? inspect_file(&inspection, file, error) : 0;
    free(file);
    for (const char **argument = app->argv + 1; result == 0 && *argument; argument++)
        result = inspect_text(&inspection, *argument, error);
    return result;
}

/* As Pando's module file sets it. */
static void inspect_search(struct planner *planner, uint32_t index)
{
    const char *at =
        job_app_variable(planner->spec, &planner->spec->apps[index], "LD_LIBRARY_PATH");
    for (; at && *at; at += strcspn(at, ":"), at += *at == ':') {
        char *given = mem_copy(at, strcspn(at, ":")), *folder = realpath(given, NULL);
        if (folder && is_own(planner, folder))
            add_own_folder(planner, index, folder, strlen(folder));
        free(folder);
        free(given);
    }
}

static int add_own_files(struct planner *planner, uint32_t kit, const char *pattern,
                         struct error *error)
{
    glob_t found;
    if (chdir(planner->libexec) < 0)
        return error_errno(error, "cannot enter %s", planner->libexec);
    int result = 0, fault = glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; !fault && result == 0 && i < found.gl_pathc; i++) {
        char *path = sources_settle(found.gl_pathv[i]);
        if (path && is_own(planner, path))
            add_item(planner->plan,
                     (struct item){ITEM_OWN, path, within_prefix(planner, path), .kit = kit});
        else
            result = error_set(error, "%s is not under Pando's prefix", found.gl_pathv[i]);
        /* A host with an adapter has that adapter's libraries, and no other needs them. */
        if (result == 0 && kit != KIT_MPI)
            result = add_libraries(planner, path, 0, &(struct item){ITEM_OWN_LIBRARY, .kit = kit},
                                   error);
        free(path);
    }
    globfree(&found);
    return result;
}

static int plan_kits(struct planner *planner, uint32_t kits, struct error *error)
{
    static const struct {
        enum kit kit;
        const char *pattern; /* from the daemon's folder */
    } files[] = {{KIT_BINDING, "{binding.so,pando-topology}"},
                 {KIT_TIMING, "timing.so"},
                 {KIT_PMIX, "pando-pmix"},
                 {KIT_MPI, MPI_FROM_DAEMON "/{..,.,lib,openmpi}/*.so*"}};
    for (uint32_t i = 0; kits & KIT_MPI && i < planner->spec->app_count; i++) {
        inspect_search(planner, i);
        if (inspect_command(planner, i, error) < 0)
            return -1;
    }
    if (!planner->spec->on_bundled_mpi && !planner->plan->folder_count &&
        !planner->plan->item_count)
        kits &= ~(uint32_t)KIT_MPI;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (kits & files[i].kit &&
            add_own_files(planner, files[i].kit, files[i].pattern, error) < 0)
            return -1;
    return 0;
}

int planner_make(struct plan *plan, const struct job_spec *spec, uint32_t kits, struct error *error)
{
    *plan = (struct plan){kits};
    struct planner planner = {plan, spec};
    /* For a relative LD_LIBRARY_PATH. Without that directory, no rank would find anything by it. */
    bool has_directory = chdir(spec->apps[0].directory) == 0 || chdir("/") == 0;
    int result = -1;
    if (!has_directory)
        error_format_errno(error, "cannot enter /");
    else if ((planner.prefix = install_prefix(error)) &&
             (planner.libexec = install_path(".", error)) &&
             (planner.libraries = install_path(MPI_FROM_DAEMON "/..", error)))
        result = kits ? plan_kits(&planner, kits, error) : plan_files(&planner, error);
    free(planner.prefix);
    free(planner.libexec);
    free(planner.libraries);
    return result;
}

void planner_release(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->item_count; i++) {
        free((char *)plan->items[i].source);
        free((char *)plan->items[i].name);
    }
    for (uint32_t i = 0; i < plan->folder_count; i++)
        free((char *)plan->folders[i].name);
    free(plan->items);
    free(plan->folders);
    *plan = (struct plan){0};
}
