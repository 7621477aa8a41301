#include "launcher/hosts/rank_file.h"

#include <ctype.h>
#include <strings.h>

#include "common/number.h"
#include "common/placement.h"
#include "launcher/hosts/host_line.h"
#include "launcher/hosts/slot_list.h"
#include "launcher/text_file.h"

#define BLANKS " \t\v\f"

struct reader {
    struct rank_file *file;
    FILE *texts;
    uint32_t line, capacity;
    uint32_t first_with_cpus; /* the line that has settled the numbering */
};

static bool skip_word(char **at, const char *word)
{
    *at += strspn(*at, BLANKS);
    bool is_there = strncasecmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static char *take_word(char **at)
{
    *at += strspn(*at, BLANKS);
    char *word = strsep(at, BLANKS);
    *at = *at ? *at : word + strlen(word);
    return word;
}

static struct rank_line *add_rank(struct reader *reader, const char *text, struct error *error)
{
    struct rank_file *file = reader->file;
    int64_t rank;
    if (number_parse(text, 0, RANK_FILE_MAX_RANKS - 1, &rank, error) < 0) {
        error_format_prefix(error, "bad rank");
        return NULL;
    }
    if (rank >= reader->capacity) {
        reader->capacity = 2 * (uint32_t)rank + 1;
        file->ranks = mem_resize(file->ranks, reader->capacity * sizeof *file->ranks);
    }
    while (file->count <= rank)
        file->ranks[file->count++] = (struct rank_line){0};
    struct rank_line *line = &file->ranks[rank];
    if (line->number) {
        error_format(error, "rank %d has line %u already", (int)rank, line->number);
        return NULL;
    }
    line->number = reader->line;
    return line;
}

static int set_relative_host(struct rank_line *line, const char *text, struct error *error)
{
    int64_t index;
    if (number_parse(text, 0, PLACEMENT_MAX_NODES - 1, &index, error) < 0)
        return error_prefix(error, "bad number of a host");
    line->host = (uint32_t)index;
    line->is_relative = true;
    return 0;
}

static int set_host(struct host_list *hosts, struct rank_line *line, const char *text,
                    struct error *error)
{
    if (strncasecmp(text, "+n", 2) == 0)
        return set_relative_host(line, text + 2, error);
    uint32_t slots = hosts->slots;
    if (*text != '+' && host_line_parse(hosts, text, error) < 0)
        return -1;
    if (hosts->slots != slots + 1)
        return error_set(error, "expected one host's name, or such as +n0, after the '='");
    line->host = hosts->runs[hosts->run_count - 1].host;
    return 0;
}

static int set_cpus(struct reader *reader, struct rank_line *line, const char *text,
                    bool is_physical, struct error *error)
{
    bool is_marked;
    line->text_offset = (uint32_t)ftell(reader->texts);
    if (slot_list_convert(text, reader->texts, &is_marked, error) < 0)
        return -1;
    fputc('\0', reader->texts);
    is_physical |= is_marked;
    if (!reader->first_with_cpus) {
        reader->first_with_cpus = reader->line;
        reader->file->is_physical = is_physical;
    }
    if (is_physical != reader->file->is_physical)
        return error_set(error, "line %u has %s numbers, and a file takes only one kind",
                         reader->first_with_cpus, is_physical ? "logical" : "physical");
    return 0;
}

static int parse_open_mpi(struct reader *reader, char *at, struct error *error)
{
    char *rank = strsep(&at, "=");
    const char *number = take_word(&rank);
    if (!at || rank[strspn(rank, BLANKS)])
        return error_set(error, "expected 'rank N=HOST slot=CORES'");
    struct rank_line *line = add_rank(reader, number, error);
    if (!line || set_host(&reader->file->hosts, line, take_word(&at), error) < 0)
        return -1;
    if (!at[strspn(at, BLANKS)])
        return 0;
    if (!(skip_word(&at, "slots") || skip_word(&at, "slot")) || !skip_word(&at, "="))
        return error_set(error, "expected slot=CORES after the host");
    return set_cpus(reader, line, at, false, error);
}

static int parse_pals(struct reader *reader, char *at, struct error *error)
{
    struct rank_line *line = add_rank(reader, take_word(&at), error);
    if (!line || set_relative_host(line, take_word(&at), error) < 0)
        return -1;
    at += strspn(at, BLANKS);
    return *at ? set_cpus(reader, line, at, true, error) : 0;
}

static int parse_line(void *context, char *line, struct error *error)
{
    struct reader *reader = context;
    reader->line++;
    line[strcspn(line, "#")] = '\0';
    line += strspn(line, BLANKS);
    if (!*line)
        return 0;
    struct excerpt shown = error_excerpt(line);
    int result = skip_word(&line, "rank") ? parse_open_mpi(reader, line, error)
                 : isdigit((unsigned char)*line) && !strchr(line, '=')
                     ? parse_pals(reader, line, error)
                     : error_set(error, "expected 'rank N=HOST slot=CORES'");
    return result < 0 ? error_set(error, "%s, in \"%s\"", error->text, shown.text) : 0;
}

int rank_file_read(struct rank_file *file, const char *path, const char *own_name,
                   struct error *error)
{
    *file = (struct rank_file){path, host_list_make(own_name)};
    struct reader reader = {file, mem_stream_open(&file->texts, &file->texts_size)};
    fputc('\0', reader.texts); /* for the ranks without CPUs */
    int result = text_file_read(path, "rank file", parse_line, &reader, error);
    mem_stream_close(reader.texts);
    return result == 0 && !file->count ? error_set(error, "%s names no rank", path) : result;
}

int rank_file_check(const struct rank_file *file, uint32_t ranks, struct error *error)
{
    for (uint32_t rank = 0; rank < MIN(ranks, file->count); rank++) {
        uint32_t next = rank;
        while (!file->ranks[next].number)
            next++;
        if (next != rank)
            return error_set(error, "%s:%u: there is a line for rank %u, but none for rank %u",
                             file->path, file->ranks[next].number, next, rank);
    }
    if (ranks > file->count)
        return error_set(error, "%s:%u: rank %u is the file's last, but the job has %u ranks",
                         file->path, file->ranks[file->count - 1].number, file->count - 1, ranks);
    return 0;
}

struct rank_cpus rank_file_cpus(struct rank_file *file, uint32_t ranks)
{
    if (file->texts_size == 1)
        return (struct rank_cpus){0};
    file->table = mem_array(ranks, sizeof *file->table);
    for (uint32_t rank = 0; rank < ranks; rank++)
        file->table[rank] = (struct rank_cpus_row){htole32(file->ranks[rank].number),
                                                   htole32(file->ranks[rank].text_offset)};
    return (struct rank_cpus){file->path,
                              file->is_physical,
                              {(const char *)file->table, ranks * sizeof *file->table},
                              {file->texts, file->texts_size}};
}

void rank_file_release(struct rank_file *file)
{
    host_list_release(&file->hosts);
    free(file->ranks);
    free(file->texts);
    free(file->table);
}
