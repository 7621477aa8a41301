#include "client/mpi/tool/tool.h"

int tool_init(struct world *world, enum thread_level required, int *provided, struct error *error)
{
    struct tool *tool = world->tool;
    if (!tool) {
        if (!(tool = allocate(1, sizeof *tool + (size_t)settings_count() * sizeof(char *), error)))
            return -1;
        tool->world = world;
        world->tool = tool;
    }
    if (required == THREAD_MULTIPLE && threads_enable(world, error) < 0)
        return -1;
    tool->level = tool->users++ ? MAX(tool->level, required) : required;
    *provided = (int)tool->level;
    return 0;
}

int tool_finalize(struct world *world, struct error *error)
{
    if (tool_check(world, error) < 0)
        return -1;
    if (--world->tool->users)
        return 0;
    cvar_release_all(world->tool);
    pvar_release_all(world->tool);
    event_release_all(world->tool);
    return 0;
}

int tool_check(const struct world *world, struct error *error)
{
    return world->tool && world->tool->users
               ? 0
               : error_raise(error, T_ERR_NOT_INITIALIZED, "MPI_T_init_thread is not in force");
}

int tool_check_index(int index, int count, const char *what, struct error *error)
{
    return index >= 0 && index < count
               ? 0
               : error_raise(error, T_ERR_INVALID_INDEX, "there is no %s %d among %d", what, index,
                             count);
}

void tool_give_text(char *place, int *length, const char *text)
{
    if (place && *length > 0)
        text_give(place, (size_t)*length, text);
    *length = (int)strlen(text) + 1;
}
