/* The program with which PBS, LSF or Grid Engine starts a task on another host of a job. */
#ifndef PANDO_LAUNCHER_HOSTS_BATCH_TOOL_H
#define PANDO_LAUNCHER_HOSTS_BATCH_TOOL_H

#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"

struct batch_tool {
    char *program; /* to be freed; NULL if none is to be used */
    enum starter starter;
    bool may_use_ssh; /* nobody has asked for it */
};

/* For a tree that would else be started by a remote shell. One that has only this machine needs
 * no tool, unless it `may_grow`. */
int batch_tool_choose(struct batch_tool *tool, const struct tree_options *options,
                      const struct host_list *hosts, bool may_grow, struct error *error);

/* The script of the job that this process is part of, or 0. */
uint32_t batch_tool_job_script(void);

#endif
