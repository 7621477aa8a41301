#include "pm/tree/pbs_command.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/tree/login_command.h"

/* Scripts often point PBS_NODEFILE at an edited copy. Its lines are then not the job's nodes in
 * their order, and either tool would start the task on another host. */
static int restore_node_file(struct error *error)
{
    const char *const homes[] = {getenv("PBS_HOME"), "/var/spool/pbs", "/var/spool/torque"};
    const char *id = getenv("PBS_JOBID");
    for (size_t i = 0; id && i < COUNT_OF(homes); i++) {
        struct phrase path = phrase_format("%s/aux/%s", homes[i] ? homes[i] : "", id);
        if (homes[i] && access(path.text, R_OK) == 0)
            return setenv("PBS_NODEFILE", path.text, 1) < 0
                       ? error_errno(error, "cannot set PBS_NODEFILE")
                       : 0;
    }
    return 0;
}

/* As in a host list, a name may lack its domain. */
static bool is_same_host(const char *name, const char *other)
{
    size_t length = MIN(strlen(name), strlen(other));
    const char *longer = name[length] ? name : other;
    return length && strncasecmp(name, other, length) == 0 &&
           (!longer[length] || (longer[length] == '.' && !memchr(name, '.', length)));
}

int pbs_node_find(struct pbs_node *node, const char *host, struct error *error)
{
    *node = (struct pbs_node){0};
    if (restore_node_file(error) < 0)
        return -1;
    const char *path = getenv("PBS_NODEFILE");
    if (!path)
        return error_set(error, "PBS_NODEFILE is not set");
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(error, "cannot open PBS_NODEFILE, %s", path);
    char *line = NULL;
    for (size_t size = 0; !node->name && getline(&line, &size, file) > 0;) {
        line[strcspn(line, " \t\r\n")] = '\0';
        if (is_same_host(line, host))
            node->name = mem_string(line);
        else
            node->index++;
    }
    free(line);
    (void)fclose(file); /* it was only read */
    return node->name ? 0 : error_set(error, "it is not a host of this job of PBS");
}

char **pbs_command(const struct tree_settings *settings, const struct pbs_node *node,
                   const char *role, const char *argument)
{
    char **argv, **next = login_command_begin(&argv, settings);
    /* Torque's pbsdsh also has -h, but OpenPBS's has not. */
    if (text_is(basename(settings->remote_shell), "pbsdsh")) {
        *next++ = mem_string("-n");
        *next++ = mem_format("%u", node->index);
    } else {
        *next++ = mem_string(node->name);
    }
    *next++ = mem_string(settings->daemon_path);
    *next++ = mem_string(role);
    *next = mem_string(argument);
    return argv;
}
