#include "launcher/terminal/output_files.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/containers.h"

struct output_file {
    char *path;
    UT_hash_handle hh;
};

int output_files_append(struct output_files *files, const char *path, struct bytes text,
                        struct error *error)
{
    struct output_file *known;
    HASH_FIND_STR(files->written, path, known);
    FILE *file = fopen(path, known ? "ae" : "we");
    if (!file)
        return error_errno(error, "cannot open %s", path);
    if (!known) {
        known = mem_new(struct output_file);
        known->path = mem_string(path);
        HASH_ADD_KEYPTR(hh, files->written, known->path, strlen(path), known);
    }
    bool written = fwrite(text.data, 1, text.size, file) == text.size;
    return fclose(file) == 0 && written ? 0 : error_errno(error, "cannot write to %s", path);
}

void output_files_release(struct output_files *files)
{
    while (files->written) {
        struct output_file *file = files->written;
        TABLE_REMOVE(files->written, file);
        free(file->path);
        free(file);
    }
}
