#include "common/wire/pmi_line.h"

#include "common/basics.h"
#include "common/number.h"

static char *end_of_value(const char *name, char *value)
{
    if (text_is(name, "service")) {
        char *port = strstr(value, " port=");
        return port ? port : strchr(value, '\0');
    }
    bool to_the_end = text_is(name, "value") || text_is(name, "message") || text_is(name, "port");
    return strchrnul(value, to_the_end ? '\0' : ' ');
}

int pmi_line_parse(struct pmi_line *line, char *text, struct error *error)
{
    line->count = 0;
    for (char *name = text + strspn(text, " "); *name; name += strspn(name, " ")) {
        char *equals = name + strcspn(name, "= ");
        if (*equals != '=' || equals == name)
            return error_set(error, "expected key=value at '%s'", error_excerpt(name).text);
        if (line->count == PMI_MAX_FIELDS)
            return error_set(error, "a line has more than %d fields", PMI_MAX_FIELDS);
        *equals = '\0';
        line->fields[line->count].name = name;
        line->fields[line->count++].value = equals + 1;
        name = end_of_value(name, equals + 1);
        if (*name)
            *name++ = '\0';
    }
    return 0;
}

const char *pmi_line_find(const struct pmi_line *line, const char *name)
{
    for (unsigned i = 0; i < line->count; i++)
        if (text_is(line->fields[i].name, name))
            return line->fields[i].value;
    return NULL;
}

int pmi_line_text(const struct pmi_line *line, const char *name, const char **value,
                  struct error *error)
{
    *value = pmi_line_find(line, name);
    return *value ? 0 : error_set(error, "the field '%s' is missing", name);
}

int pmi_line_number(const struct pmi_line *line, const char *name, int64_t min, int64_t max,
                    int *number, struct error *error)
{
    return number_parse_field(name, pmi_line_find(line, name), min, max, number, error);
}
