/* A setting is an int, a double of seconds, or a text. Writing one changes the world's copy, which
 * is read from the environment first, and only once. */
#include "client/mpi/tool/cvar.h"

#include <stdlib.h>
#include <utlist.h>

/* With the NUL. There is more if the environment had a longer text. */
enum { TEXT_ROOM = 256 };

struct cvar_handle {
    int index, count;
    struct cvar_handle *prev, *next;
};

static bool is_text(const struct setting *setting)
{
    return !*setting->choices && !setting->max;
}

static void *field_of(struct tool *tool, const struct setting *setting)
{
    return (char *)&tool->world->settings + setting->offset;
}

static const char *text_of(struct tool *tool, const struct setting *setting)
{
    const char *text = *(const char **)field_of(tool, setting);
    return text ? text : "";
}

static int count_choices(const struct setting *setting)
{
    int count = 1;
    for (const char *at = setting->choices; *at; at++)
        count += *at == '|';
    return count;
}

int cvar_describe(int index, struct cvar_description *description, struct error *error)
{
    if (tool_check_index(index, settings_count(), "control variable", error) < 0)
        return -1;
    const struct setting *setting = setting_at(index);
    int type = is_text(setting) ? TYPE_CHAR : setting->is_seconds ? TYPE_DOUBLE : TYPE_INT;
    *description = (struct cvar_description){
        {setting->name, setting->description,
         setting->topic == TOPIC_GENERAL ? T_VERBOSITY_USER_BASIC : T_VERBOSITY_TUNER_BASIC,
         &predefined_types[type]},
        setting->scope == SETTING_FIXED    ? T_SCOPE_CONSTANT
        : setting->scope == SETTING_AGREED ? T_SCOPE_ALL_EQ
                                           : T_SCOPE_LOCAL,
        *setting->choices ? setting : NULL};
    return 0;
}

int cvar_find(const char *name, int *index, struct error *error)
{
    for (*index = 0; *index < settings_count(); ++*index)
        if (text_is(setting_at(*index)->name, name))
            return 0;
    return error_raise(error, T_ERR_INVALID_NAME, "there is no control variable of that name");
}

struct cvar_handle *cvar_handle_create(struct tool *tool, int index, int *count,
                                       struct error *error)
{
    struct cvar_handle *handle;
    if (tool_check_index(index, settings_count(), "control variable", error) < 0 ||
        world_read_settings(tool->world, error) < 0 ||
        !(handle = allocate(1, sizeof *handle, error)))
        return NULL;
    const struct setting *setting = setting_at(index);
    handle->index = index;
    handle->count = is_text(setting) ? (int)MAX(strlen(text_of(tool, setting)) + 1, TEXT_ROOM) : 1;
    *count = handle->count;
    DL_APPEND(tool->cvar_handles, handle);
    return handle;
}

static struct cvar_handle *find(struct tool *tool, const void *given_handle, struct error *error)
{
    struct cvar_handle *handle = tool->cvar_handles;
    while (handle && handle != given_handle)
        handle = handle->next;
    if (!handle)
        error_format_code(error, T_ERR_INVALID_HANDLE, "%p is no control variable's handle",
                          given_handle);
    return handle;
}

int cvar_handle_free(struct tool *tool, const void *given_handle, struct error *error)
{
    struct cvar_handle *handle = find(tool, given_handle, error);
    if (!handle)
        return -1;
    DL_DELETE(tool->cvar_handles, handle);
    free(handle);
    return 0;
}

void cvar_release_all(struct tool *tool)
{
    for (struct cvar_handle *handle; (handle = tool->cvar_handles); free(handle))
        tool->cvar_handles = handle->next;
}

int cvar_read(struct tool *tool, const void *given_handle, void *value, struct error *error)
{
    const struct cvar_handle *handle = find(tool, given_handle, error);
    if (!handle)
        return -1;
    const struct setting *setting = setting_at(handle->index);
    const int64_t *number = field_of(tool, setting);
    if (is_text(setting))
        text_give(value, (size_t)handle->count, text_of(tool, setting));
    else if (setting->is_seconds)
        *(double *)value = (double)*number / 1000;
    else
        *(int *)value = (int)*number;
    return 0;
}

static int check_writable(const struct world *world, const struct setting *setting,
                          struct error *error)
{
    if (setting->scope == SETTING_FIXED)
        return error_raise(error, T_ERR_CVAR_SET_NEVER, "%s cannot be set", setting->name);
    if (setting->scope == SETTING_ANY_TIME || !world->users)
        return 0;
    /* A program of sessions alone may end them all, and then begin another. */
    return error_raise(error,
                       world->phase == INITIALIZED ? T_ERR_CVAR_SET_NEVER : T_ERR_CVAR_SET_NOT_NOW,
                       "%s must be set before MPI is initialized", setting->name);
}

static int write_text(struct tool *tool, const struct cvar_handle *handle, const char *text,
                      struct error *error)
{
    const struct setting *setting = setting_at(handle->index);
    size_t length = strnlen(text, TEXT_ROOM);
    if (length == TEXT_ROOM)
        return error_raise(error, T_ERR_INVALID, "%s takes at most %d characters", setting->name,
                           TEXT_ROOM - 1);
    char *copy = allocate(length + 1, 1, error);
    if (!copy)
        return -1;
    free(tool->texts[handle->index]);
    tool->texts[handle->index] = memcpy(copy, text, length);
    *(const char **)field_of(tool, setting) = length ? copy : NULL;
    return 0;
}

int cvar_write(struct tool *tool, const void *given_handle, const void *value, struct error *error)
{
    const struct cvar_handle *handle = find(tool, given_handle, error);
    if (!handle || check_writable(tool->world, setting_at(handle->index), error) < 0)
        return -1;
    const struct setting *setting = setting_at(handle->index);
    if (is_text(setting))
        return write_text(tool, handle, value, error);
    double number = setting->is_seconds ? *(const double *)value * 1000 : *(const int *)value;
    double max = *setting->choices ? count_choices(setting) - 1 : (double)setting->max;
    if (!(number >= (double)setting->min && number <= max))
        return error_raise(error, T_ERR_INVALID, "the value is out of the range of %s",
                           setting->name);
    *(int64_t *)field_of(tool, setting) = (int64_t)(setting->is_seconds ? number + 0.5 : number);
    return 0;
}

static const struct setting *find_enumeration(const void *enumeration, struct error *error)
{
    for (int i = 0; i < settings_count(); i++)
        if (setting_at(i) == enumeration && *setting_at(i)->choices)
            return enumeration;
    error_format_code(error, T_ERR_INVALID_HANDLE, "%p is no enumeration", enumeration);
    return NULL;
}

int enumeration_describe(const void *enumeration, int *count, char *name, int *length,
                         struct error *error)
{
    const struct setting *setting = find_enumeration(enumeration, error);
    if (!setting)
        return -1;
    *count = count_choices(setting);
    tool_give_text(name, length, setting->name);
    return 0;
}

int enumeration_item(const void *enumeration, int index, char *name, int *length,
                     struct error *error)
{
    const struct setting *setting = find_enumeration(enumeration, error);
    if (!setting || tool_check_index(index, count_choices(setting), "item", error) < 0)
        return -1;
    const char *choice = setting->choices;
    while (index--)
        choice += strcspn(choice, "|") + 1;
    char item[sizeof setting->choices];
    text_give(item, strcspn(choice, "|") + 1, choice);
    tool_give_text(name, length, item);
    return 0;
}
