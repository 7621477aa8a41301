#include "pm/stage/places.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/install_paths.h"
#include "pm/process/libraries.h"
#include "pm/stage/destination.h"
#include "pm/stage/setting.h"

struct places {
    const struct worker_setup *setup;
    const struct job_spec *spec;
    struct app_setting *apps;
    char *prefix;
    const char *job_folder;
    char *stage;
    struct phrase notice;
};

struct places *places_create(const struct assignment *assignment)
{
    struct places *places = mem_new(struct places);
    *places = (struct places){&assignment->setup, &assignment->spec,
                              mem_array(assignment->spec.app_count, sizeof(struct app_setting))};
    return places;
}

void places_destroy(struct places *places)
{
    for (uint32_t i = 0; i < places->spec->app_count; i++)
        setting_release(&places->apps[i]);
    free(places->apps);
    free(places->prefix);
    free(places->stage);
    free(places);
}

static bool runs_here(const struct places *places, uint32_t app)
{
    return app < places->setup->apps.size && places->setup->apps.data[app];
}

static bool is_for(const struct item *item, uint32_t app)
{
    return !item->app || item->app == app + 1;
}

static bool has_library(const struct item *item)
{
    struct digest digest;
    struct error unused;
    struct stat file;
    if (!item->has_digest)
        return is_elf_file(item->source);
    return stat(item->source, &file) == 0 && (uint64_t)file.st_size == item->size &&
           digest_of_file(&digest, item->source, &unused) == 0 && digest_is(digest, item->digest);
}

static struct place in_job_folder(const struct places *places, const char *part, const char *name)
{
    return (struct place){mem_string(places->job_folder), mem_format("%s/%s", part, name)};
}

static void set_program(struct places *places, const struct item *item, struct place place)
{
    char **program = &places->apps[item->app - 1].program;
    if (!*program)
        *program =
            place.name ? mem_format("%s/%s", place.folder, place.name) : mem_string(item->source);
}

/* The loader's lists have no way to quote these. */
static bool fits_a_list(const char *path)
{
    return !strpbrk(path, " :;");
}

/* The copy's folder is searched first. DT_RPATH would still win, so the copy is preloaded where the
 * host has another file at the original's path. */
static int use_copy(struct places *places, const struct item *item, struct place *place,
                    struct error *error)
{
    char *name = mem_string(item->name);
    for (char *at = name; at < basename(name); at++)
        *at = (char)(fits_a_list((char[]){*at, '\0'}) ? *at : '_');
    *place = in_job_folder(places, PROGRAMS_FOLDER, name);
    free(name);
    if (!fits_a_list(place->folder))
        return error_set(error,
                         "%s cannot hold libraries, as its path has a blank, ':' or ';'; name "
                         "another directory with --cache",
                         place->folder);
    char *path = mem_format("%s/%s", place->folder, place->name);
    for (uint32_t i = 0; i < places->spec->app_count; i++) {
        if (is_for(item, i))
            setting_add(&places->apps[i].search, path, (size_t)(strrchr(path, '/') - path));
        if (is_for(item, i) && access(item->source, F_OK) == 0 && fits_a_list(path))
            setting_add(&places->apps[i].preload, path, strlen(path));
    }
    free(path);
    return 0;
}

/* A program that has moved no longer finds this by $ORIGIN. */
static void use_original(struct places *places, const struct item *item)
{
    for (uint32_t i = 0; i < places->spec->app_count; i++)
        if (is_for(item, i))
            setting_add(&places->apps[i].search, item->source,
                        (size_t)(strrchr(item->source, '/') - item->source));
}

static struct place place_own(struct places *places, const struct item *item)
{
    if (!places->setup->is_deployed || (item->kit && !(item->kit & ~places->setup->kits)))
        return (struct place){0};
    if (item->kind == ITEM_OWN)
        return (struct place){mem_string(places->prefix), mem_string(item->name)};
    return has_library(item) ? (struct place){0}
                             : (struct place){mem_string(places->prefix),
                                              mem_format(CARRIED_LIBRARIES "/%s", item->name)};
}

static int choose(struct places *places, const struct item *item, struct place *place,
                  struct error *error)
{
    if (item->app && !runs_here(places, item->app - 1))
        return 0;
    if (*places->spec->staging.destination && item->kind == ITEM_PATH)
        return destination_place(places->spec->staging.destination, item,
                                 places->setup->is_launch_host, place, error);
    if (item->kind == ITEM_OWN || item->kind == ITEM_OWN_LIBRARY) {
        *place = place_own(places, item);
        if (item->app && place->name)
            set_program(places, item, *place);
    } else if (!places->job_folder) {
        return error_set(error, "a plan has a file that the job did not ask for");
    } else if (item->kind == ITEM_PATH) {
        *place = in_job_folder(places, STAGE_FOLDER, item->name);
    } else if (item->kind == ITEM_PROGRAM && item->app) {
        if (!places->setup->is_launch_host)
            *place = in_job_folder(places, PROGRAMS_FOLDER, item->name);
        set_program(places, item, *place);
    } else if (!places->setup->is_launch_host &&
               (!fits_a_list(item->source) || !has_library(item))) {
        return use_copy(places, item, place, error);
    }
    return 0;
}

static bool has_paths(const struct plan *plan, const char *directory)
{
    bool has_all = true;
    for (const struct item *item = plan->items; item < plan->items + plan->item_count; item++) {
        char *path = mem_format("%s/%s", directory, item->name);
        has_all &= item->kind != ITEM_PATH || access(path, F_OK) == 0 ||
                   (text_starts(item->source, directory) && access(item->source, F_OK) == 0);
        free(path);
    }
    return has_all;
}

/* A directory that the user named must be there. */
static void choose_directory(struct places *places, const struct plan *plan, uint32_t app)
{
    const struct staging *staging = &places->spec->staging;
    const char *directory = places->spec->apps[app].directory;
    if (!runs_here(places, app) || !text_is(directory, staging->origin))
        return;
    bool exists = access(directory, X_OK) == 0;
    if (exists && (!staging->expects_paths || has_paths(plan, directory)))
        return;
    places->apps[app].starts_in_stage = true;
    places->notice = phrase_format("lacks %s%s, so ranks start in $" STAGE_VARIABLE
                                   " on such hosts, and what they write there goes with the job",
                                   exists ? "the preloaded files in " : "", directory);
}

static int make_stage(struct places *places, struct cache *cache, struct error *error)
{
    struct statvfs system;
    if (!(places->job_folder = cache_job_folder(cache, places->spec->id, error)))
        return -1;
    places->stage = mem_format("%s/" STAGE_FOLDER, places->job_folder);
    if (mkdir(places->stage, S_IRWXU) < 0 || statvfs(places->stage, &system) < 0)
        return error_errno(error, "cannot make %s", places->stage);
    if (places->spec->staging.sends_programs && !places->setup->is_launch_host &&
        system.f_flag & ST_NOEXEC)
        return error_set(error, "%s allows no execution; name another directory with --cache",
                         cache_path(cache));
    return 0;
}

/* For a rank that is the daemon's own program, as that of `pando cache` is. */
static void use_carried(struct places *places, uint32_t app)
{
    char *path = mem_format("%s/" CARRIED_LIBRARIES, places->prefix);
    setting_add(&places->apps[app].search, path, strlen(path));
    free(path);
}

int places_choose(struct places *places, const struct plan *plan, struct cache *cache,
                  struct place *chosen, struct error *error)
{
    bool is_for_ranks = !plan->kits && !*places->spec->staging.destination;
    if ((!places->prefix && !(places->prefix = install_prefix(error))) ||
        (is_for_ranks && make_stage(places, cache, error) < 0))
        return -1;
    for (const struct own_folder *own = plan->folders; own < plan->folders + plan->folder_count;
         own++) {
        char *path = mem_format("%s/%s", places->prefix, own->name);
        if (runs_here(places, own->app) && (is_for_ranks || places->setup->is_deployed))
            setting_add(&places->apps[own->app].search, path, strlen(path));
        free(path);
    }
    for (uint32_t i = 0; places->setup->is_deployed && i < places->spec->app_count; i++)
        if (text_is(places->spec->apps[i].argv[0], "/proc/self/exe"))
            use_carried(places, i);
    for (uint32_t i = 0; i < plan->item_count; i++)
        if (choose(places, &plan->items[i], &chosen[i], error) < 0)
            return -1;
    for (uint32_t i = 0; !places->setup->is_launch_host && i < plan->item_count; i++)
        if (plan->items[i].kind == ITEM_LIBRARY && !chosen[i].name &&
            !library_is_on_default_path(plan->items[i].source))
            use_original(places, &plan->items[i]);
    for (uint32_t i = 0; is_for_ranks && i < places->spec->app_count; i++)
        choose_directory(places, plan, i);
    return 0;
}

void places_describe_apps(const struct places *places, struct msg *apps)
{
    for (uint32_t i = 0; i < places->spec->app_count; i++)
        setting_apply(&places->apps[i], places->spec, &places->spec->apps[i], places->stage, apps);
}

const char *places_notice(const struct places *places)
{
    return places->notice.text;
}
