#include "launcher/hosts/host_file.h"

#include "launcher/hosts/host_line.h"
#include "launcher/text_file.h"

static int parse_line(void *context, char *line, struct error *error)
{
    struct host_list *list = context;
    list->line++;
    line[strcspn(line, "#")] = '\0';
    if (host_line_parse(list, line, error) == 0)
        return 0;
    bool is_ascii = true;
    for (const char *at = line; *at; at++)
        is_ascii &= (unsigned char)*at < 0x80;
    return error_set(error, "%s, in \"%s\"%s", error->text, error_excerpt(line).text,
                     is_ascii ? "" : ", which has a character outside ASCII");
}

static int check_any(const struct host_list *list, const char *name, struct error *error)
{
    return list->count ? 0 : error_set(error, "%s names no host", name);
}

int host_file_parse(struct host_list *list, const char *name, struct bytes content,
                    struct error *error)
{
    list->file = name;
    list->line = 0;
    return text_file_parse(name, content, parse_line, list, error) < 0
               ? -1
               : check_any(list, name, error);
}

int host_file_read(struct host_list *list, const char *path, struct error *error)
{
    list->file = path;
    list->line = 0;
    return text_file_read(path, "host file", parse_line, list, error) < 0
               ? -1
               : check_any(list, path, error);
}
