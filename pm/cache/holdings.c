/* What a cache holds, in the order in which it is dropped. A holding's modification time is that of
 * its last use. */
#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "common/number.h"
#include "pm/cache/files.h"
#include "pm/cache/internal.h"

static uint64_t used_ns(const struct stat *file)
{
    return (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec;
}

static uint64_t size_of_folder(const struct cache *cache, const char *name)
{
    uint64_t size = 0;
    char *paths[] = {mem_format("%s/%s", cache->path, name), NULL};
    FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        size += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    if (walk)
        fts_close(walk);
    free(*paths);
    return size;
}

static void add_all(struct holdings *holdings, const struct cache *cache, const char *kind)
{
    struct dirent **entries = NULL;
    int count = scandirat(cache->top, kind, &entries, NULL, NULL);
    for (int i = 0; i < count; free(entries[i++])) {
        struct holding each;
        struct stat file;
        if (text_is(entries[i]->d_name, ".") || text_is(entries[i]->d_name, "..") ||
            snprintf(each.name, sizeof each.name, "%s/%s", kind, entries[i]->d_name) >=
                (int)sizeof each.name ||
            fstatat(cache->top, each.name, &file, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        each.used_ns = used_ns(&file);
        each.size =
            S_ISDIR(file.st_mode) ? size_of_folder(cache, each.name) : (uint64_t)file.st_size;
        holdings->list = mem_grow(holdings->list, holdings->count, sizeof each);
        holdings->list[holdings->count++] = each;
        holdings->size += each.size;
    }
    free(entries);
}

static int compare_uses(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return (a->used_ns > b->used_ns) - (a->used_ns < b->used_ns);
}

struct holdings holdings_list(const struct cache *cache)
{
    struct holdings holdings = {0};
    add_all(&holdings, cache, "blocks");
    add_all(&holdings, cache, CACHE_DEPLOYMENTS);
    if (holdings.count)
        qsort(holdings.list, holdings.count, sizeof *holdings.list, compare_uses);
    return holdings;
}

static bool drop(const struct cache *cache, const struct holding *holding)
{
    struct stat file;
    if (fstatat(cache->top, holding->name, &file, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    if (used_ns(&file) != holding->used_ns)
        return false;
    return S_ISDIR(file.st_mode) ? cache_remove_unused(cache->top, holding->name)
                                 : file_remove(cache->top, holding->name) == 0;
}

bool holdings_shrink(const struct cache *cache, struct holdings *holdings, uint64_t size,
                     uint64_t spared_ns)
{
    for (; holdings->size > size && holdings->dropped < holdings->count &&
           holdings->list[holdings->dropped].used_ns < spared_ns;
         holdings->dropped++)
        if (drop(cache, &holdings->list[holdings->dropped]))
            holdings->size -= holdings->list[holdings->dropped].size;
    return holdings->size <= size;
}

/* All that has one label. */
struct line {
    char label[LABEL_SIZE];
    uint64_t size, used_ns;
};

static struct line describe(const struct cache *cache, const struct holding *holding)
{
    struct line line = {"Pando itself", holding->size, holding->used_ns};
    int fd = text_starts(holding->name, "blocks/")
                 ? openat(cache->top, holding->name, O_RDONLY | O_CLOEXEC)
                 : -1;
    if (fd >= 0 && file_read(fd, line.label, LABEL_SIZE - 1) < LABEL_SIZE - 1)
        memcpy(line.label, "?", sizeof "?");
    fd_close(&fd);
    if (faccessat(cache->top, phrase_format("%s/" CLEARED_MARK, holding->name).text, F_OK, 0) == 0)
        snprintf(line.label, sizeof line.label, "Pando itself, which goes with its last daemon");
    return line;
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->label, ((const struct line *)right)->label);
}

static void print_line(const struct line *line, FILE *out)
{
    char when[sizeof "-2147483648-12-31 23:59"] = "";
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(line->used_ns / 1000000000)}, &parts))
        strftime(when, sizeof when, "%F %R", &parts);
    fprintf(out, "%10s  %s  %s\n", number_format_size(line->size).text, when,
            error_one_line(line->label).text);
}

void cache_print(struct cache *cache, FILE *out)
{
    struct holdings holdings = holdings_list(cache);
    struct line *lines = mem_array(holdings.count + 1, sizeof *lines);
    for (size_t i = 0; i < holdings.count; i++)
        lines[i] = describe(cache, &holdings.list[i]);
    qsort(lines, holdings.count, sizeof *lines, compare_labels);
    fprintf(out, "%s of %s in %s\n", number_format_size(holdings.size).text,
            number_format_size(cache->limit).text, error_one_line(cache->path).text);
    for (struct line *line = lines; line < lines + holdings.count; line++) {
        if (line + 1 == lines + holdings.count || compare_labels(line, line + 1) != 0) {
            print_line(line, out);
        } else {
            line[1].size += line->size;
            line[1].used_ns = MAX(line[1].used_ns, line->used_ns);
        }
    }
    free(lines);
    free(holdings.list);
}
