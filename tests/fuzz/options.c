/* The command line of `pando run`, with NULs between its words, or with none, a config file. */
#include <sys/mman.h>

#include "launcher/options/run_options.h"
#include "launcher/run/layout.h"
#include "tests/fuzz/fuzz.h"

static void parse(char **words)
{
    struct error error = {""};
    struct run_options options;
    struct layout layout = {0};
    if (succeeded(run_options_parse(&options, words, &error), &error) &&
        !options.tree.host_files.count &&
        succeeded(layout_begin(&layout, &options, "here", &error), &error) &&
        succeeded(layout_gather(&layout, &options, NULL, &error), &error) &&
        succeeded(layout_place(&layout, &options, &error), &error))
        require(layout.placement.size && layout.placement.node_count <= layout.hosts.count);
    layout_release(&layout);
    run_options_release(&options);
}

static void parse_as_file(const char *text)
{
    int fd = memfd_create("config", 0);
    char *path = mem_format("/proc/self/fd/%d", fd);
    require(fd >= 0 && write(fd, text, strlen(text)) >= 0);
    parse((char *[]){"-configfile", path, NULL});
    fd_close(&fd);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Many options name a file, which must not be a device. */
    if (memchr(data, '/', size))
        return 0;
    char *text = mem_copy(data, size), **words = mem_array(size + 2, sizeof *words), **next = words;
    for (const char *at = text; at <= text + size; at += strlen(at) + 1)
        *next++ = mem_string(at);
    if (words[1])
        parse(words);
    else
        parse_as_file(text);
    mem_free_strings(words);
    free(text);
    return 0;
}
