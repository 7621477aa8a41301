#include "client/pmi/spawn.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The request is laid out twice: first only to check that every line fits, since one that is cut
 * short would leave the launcher waiting, and then to send it. */
struct request {
    struct pmi_wire *wire; /* NULL while checking */
    struct error *error;
    bool to_pando, failed;
};

PRINTF_LIKE(2, 3) static void add_line(struct request *request, const char *format, ...)
{
    char line[PMI_MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (request->failed)
        return;
    if (size >= PMI_MAX_LINE || strchr(line, '\n'))
        request->failed = error_set(request->error, "'%s' does not fit on one PMI line",
                                    error_excerpt(line).text);
    else if (request->wire)
        request->failed = pmi_wire_send(request->wire, request->error, "%s", line) < 0;
}

static void add_pairs(struct request *request, const char *kind, const PMI_keyval_t *pairs,
                      int count)
{
    add_line(request, "%s_num=%d", kind, count);
    for (int i = 0; i < count; i++) {
        add_line(request, "%s_key_%d=%s", kind, i, pairs[i].key);
        add_line(request, "%s_val_%d=%s", kind, i, pairs[i].val);
    }
}

/* PMI-1 cannot carry a newline. Pando takes one as \n, and a backslash doubled, in `pando_arg`. */
static void add_argument(struct request *request, int number, const char *text)
{
    if (!request->to_pando || !strchr(text, '\n')) {
        add_line(request, "arg%d=%s", number, text);
        return;
    }
    char escaped[PMI_MAX_LINE + 2];
    size_t size = 0;
    for (; *text && size < PMI_MAX_LINE; text++) {
        if (*text == '\n' || *text == '\\')
            escaped[size++] = '\\';
        escaped[size++] = (char)(*text == '\n' ? 'n' : *text);
    }
    add_line(request, "pando_arg%d=%.*s", number, (int)size, escaped);
}

static void add_block(struct request *request, const struct pmi_spawn *spawn, int index)
{
    const char **argv = spawn->argvs ? spawn->argvs[index] : NULL;
    int argc = 0, info_size = spawn->info_sizes ? spawn->info_sizes[index] : 0;
    while (argv && argv[argc])
        argc++;
    add_line(request, "mcmd=spawn");
    add_line(request, "nprocs=%d", spawn->maxprocs[index]);
    add_line(request, "execname=%s", spawn->commands[index]);
    add_line(request, "totspawns=%d", spawn->count);
    add_line(request, "spawnssofar=%d", index + 1);
    add_line(request, "argcnt=%d", argc);
    for (int i = 0; i < argc; i++)
        add_argument(request, i + 1, argv[i]);
    add_pairs(request, "preput", spawn->preput, spawn->preput_size);
    add_pairs(request, "info", info_size ? spawn->infos[index] : NULL, info_size);
    add_line(request, "endcmd");
}

static void read_error_codes(const char *codes, const struct pmi_spawn *spawn, int *errors)
{
    for (int command = 0; command < spawn->count; command++) {
        for (int process = 0; process < spawn->maxprocs[command]; process++) {
            char *end;
            *errors++ = (int)strtol(codes, &end, 10);
            codes = end + (*end == ',');
        }
    }
}

int pmi_client_spawn(struct pmi_client *client, const struct pmi_spawn *spawn, int *errors,
                     struct error *error)
{
    if (client->launcher == PMI_LAUNCHER_NONE)
        return error_set(error, "there is no launcher to start processes");
    struct request request = {.error = error,
                              .to_pando = client->launcher == PMI_LAUNCHER_PANDO ||
                                          client->is_own_launcher};
    for (int pass = 0; pass < 2; pass++, request.wire = &client->wire)
        for (int i = 0; i < spawn->count; i++)
            add_block(&request, spawn, i);
    if (request.failed || pmi_wire_expect(&client->wire, "spawn_result", error) < 0)
        return -1;
    const char *codes = pmi_line_find(&client->wire.reply, "errcodes");
    if (errors)
        read_error_codes(codes ? codes : "", spawn, errors);
    return 0;
}
