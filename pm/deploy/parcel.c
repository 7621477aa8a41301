#include "pm/deploy/parcel.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "common/basics.h"
#include "common/memory.h"
#include "pm/cache/cache.h"
#include "pm/process/libraries.h"

#define DAEMON LIBEXEC_FROM_PREFIX "/pandod"

/* Of a deployment's digest, so many digits name its folder. */
enum { NAME_DIGITS = 32 };

/* receive.sh, which the build turns into C. */
extern const char deploy_receive_script[];

struct parcel_file {
    char *name; /* within the prefix */
    void *content;
    size_t size;
};

struct sum {
    char text[2 * crypto_hash_sha256_BYTES + 1];
};

/* SHA-256, since every host has a tool for that. */
static struct sum sum_of(const void *content, size_t size)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    struct sum sum;
    crypto_hash_sha256(hash, content, size);
    sodium_bin2hex(sum.text, sizeof sum.text, hash, sizeof hash);
    return sum;
}

static int add_file(struct parcel *parcel, const char *path, const char *name, struct error *error)
{
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *content = fd < 0 || fstat(fd, &file) < 0
                        ? MAP_FAILED
                        : mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (content == MAP_FAILED) {
        error_format_errno(error, "cannot read %s", path);
    } else {
        parcel->files = mem_grow(parcel->files, parcel->count, sizeof *parcel->files);
        parcel->files[parcel->count++] =
            (struct parcel_file){mem_string(name), content, (size_t)file.st_size};
    }
    fd_close(&fd);
    return content == MAP_FAILED ? -1 : 0;
}

/* An upgrade may have removed the program's file, but /proc still has it. */
static int add_files(struct parcel *parcel, struct error *error)
{
    struct phrase self = phrase_format("/proc/%d/exe", getpid());
    char *path = realpath(self.text, NULL);
    char **libraries =
        libraries_of(path ? path : self.text, getenv("LD_LIBRARY_PATH"), NULL, error);
    int result = libraries ? add_file(parcel, self.text, DAEMON, error) : -1;
    for (char **each = libraries; result == 0 && *each; each++)
        result = add_file(parcel, *each,
                          phrase_format(CARRIED_LIBRARIES "/%s", basename(*each)).text, error);
    mem_free_strings(libraries);
    free(path);
    return result;
}

static void put_quoted(FILE *out, const char *before, const char *word)
{
    fprintf(out, "%s'", before);
    for (; *word; word++)
        fprintf(out, *word == '\'' ? "%c\\''" : "%c", *word);
    fputc('\'', out);
}

static void put_files(FILE *out, const struct parcel *parcel)
{
    char *list;
    size_t length, size = 0;
    FILE *lines = mem_stream_open(&list, &length);
    for (size_t i = 0; i < parcel->count; i++) {
        const struct parcel_file *file = &parcel->files[i];
        fprintf(lines, "%s%s %zu %s", i ? "\n" : "", sum_of(file->content, file->size).text,
                file->size, file->name);
        size += file->size;
    }
    mem_stream_close(lines);
    put_quoted(out, "\npando_files=", list);
    fprintf(out, "\npando_size=%zu pando_prefix=" CACHE_DEPLOYMENTS "/%.*s", size, NAME_DIGITS,
            sum_of(list, length).text);
    free(list);
}

/* In braces, so that the shell has read it all before it runs any. */
static char *write_script(const struct parcel *parcel, const char *cache, const char *machine)
{
    static const char *const bases[] = {CACHE_BASES};
    char *script;
    size_t size;
    FILE *out = mem_stream_open(&script, &size);
    fputs("{\nset --", out);
    for (size_t i = 0; i < (*cache ? 1 : COUNT_OF(bases)); i++)
        put_quoted(out, " ", *cache ? cache : bases[i]);
    put_files(out, parcel);
    put_quoted(out, "\npando_cache=", CACHE_NAME);
    put_quoted(out, "\npando_daemon=", DAEMON);
    put_quoted(out, "\npando_carried=", CARRIED_LIBRARIES);
    put_quoted(out, "\npando_machine=", machine);
    put_quoted(out, "\npando_glibc=", gnu_get_libc_version());
    fprintf(out, "\n%s}\n", deploy_receive_script);
    mem_stream_close(out);
    return script;
}

int parcel_pack(struct parcel *parcel, const char *cache, struct error *error)
{
    struct utsname system;
    if (parcel->script)
        return 0;
    if (uname(&system) < 0)
        return error_errno(error, "cannot tell this host's processor");
    if (add_files(parcel, error) < 0) {
        parcel_release(parcel);
        return -1;
    }
    parcel->script = write_script(parcel, cache, system.machine);
    return 0;
}

void parcel_add_files(const struct parcel *parcel, struct evbuffer *out)
{
    for (size_t i = 0; i < parcel->count; i++)
        evbuffer_add_reference(out, parcel->files[i].content, parcel->files[i].size, NULL, NULL);
}

void parcel_release(struct parcel *parcel)
{
    for (size_t i = 0; i < parcel->count; i++) {
        /* A whole mapping always unmaps. */
        (void)munmap(parcel->files[i].content, parcel->files[i].size);
        free(parcel->files[i].name);
    }
    free(parcel->files);
    free(parcel->script);
    free(parcel->first_taker);
    *parcel = (struct parcel){0};
}
