/* Settings that give hosts. They are often left in a profile, so they never lead a batch job out of
 * its allocation. */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"
#include "launcher/hosts/host_source.h"
#include "launcher/settings/table.h"
#include "launcher/text_file.h"

static int note_any_text(void *has_text, char *line, struct error *error)
{
    *(bool *)has_text |= strspn(line, " \t") < strcspn(line, "#");
    return 0;
}

static enum verdict yield_to_allocation(struct reading *reading)
{
    return idle(reading, "the allocation of %s wins", allocation_find().title);
}

static enum verdict compare_hosts(struct reading *reading, const struct found *found,
                                  struct host_list *named, struct host_list *allocated)
{
    struct allocation allocation = allocation_find();
    if ((text_is(found->row->option, "-f") ? host_file_read : host_line_parse)(named, found->value,
                                                                               reading->error) < 0)
        return VERDICT_REFUSED;
    if (allocation_read(&allocation, allocated, reading->error) < 0)
        return VERDICT_FAILED;
    for (uint32_t i = 0, index; i < named->count; i++)
        if (!host_list_find(allocated, named->hosts[i].name, &index))
            return refuse(reading, "%s is not in the allocation of %s, whose hosts are used",
                          named->hosts[i].name, allocation.title);
    return VERDICT_OBEYED;
}

static enum verdict check_allocated(struct reading *reading, const struct found *found)
{
    struct own_name machine;
    if (host_source_own_name(&machine, reading->error) < 0)
        return VERDICT_FAILED;
    struct host_list named = host_list_make(machine.text), allocated = host_list_make(machine.text);
    enum verdict verdict = compare_hosts(reading, found, &named, &allocated);
    host_list_release(&named);
    host_list_release(&allocated);
    return verdict;
}

enum verdict obey_hosts(struct reading *reading, const struct found *found)
{
    bool is_file = text_is(found->row->option, "-f"), has_text = !is_file;
    struct stat file;
    if (text_is(found->value, "none"))
        return idle(reading, "it names no host");
    /* A pipe can be read only once. */
    if (is_file && stat(found->value, &file) == 0 && !S_ISREG(file.st_mode) &&
        !S_ISCHR(file.st_mode))
        return choose(reading, found, "-f", found->value);
    if (is_file &&
        text_file_read(found->value, "host file", note_any_text, &has_text, reading->error) < 0)
        return allocation_find().system ? VERDICT_REFUSED : VERDICT_FAILED;
    /* Open MPI installs such a file, for the site to fill. */
    if (!has_text)
        return idle(reading, "it names no host");
    enum verdict verdict =
        allocation_find().system ? check_allocated(reading, found) : VERDICT_OBEYED;
    return verdict == VERDICT_OBEYED ? choose(reading, found, found->row->option, found->value)
                                     : verdict;
}

enum verdict obey_default_hosts(struct reading *reading, const struct found *found)
{
    return found->level >= LEVEL_ENVIRONMENT && allocation_find().system
               ? yield_to_allocation(reading)
               : obey_hosts(reading, found);
}

enum verdict obey_hydra_host_file(struct reading *reading, const struct found *found)
{
    return found->level != LEVEL_ENVIRONMENT ? obey_hosts(reading, found)
           : allocation_find().system        ? yield_to_allocation(reading)
                                             : choose(reading, found, "-f", found->value);
}
