#include "launcher/options/bind_programs.h"

#include <stdlib.h>

#include "common/memory.h"

void bind_programs_collect(struct run_options *options, struct segment_options *segment)
{
    struct bind_options own = bind_options_take(&options->binding);
    bind_options_overlay(&segment->binding, &own);
}

void bind_programs_merge(struct run_options *options)
{
    for (size_t i = options->segment_count; i--;)
        bind_options_overlay(&options->binding, &options->segments[i].binding);
}

struct program_variables {
    struct bind_variables base;
    const struct environment_options *job, *own;
};

static const char *last_value(const struct option_texts *variables, const char *name)
{
    for (size_t i = variables->count; i--;)
        if (text_starts(variables->items[i], name) && variables->items[i][strlen(name)] == '=')
            return variables->items[i] + strlen(name) + 1;
    return NULL;
}

/* A name that ends in `*` stands for all that begin so. */
static bool is_listed(const struct option_texts *lists, const char *name)
{
    for (size_t i = 0; i < lists->count; i++)
        for (const char *at = lists->items[i]; *at; at += strcspn(at, ","), at += *at == ',') {
            size_t size = strcspn(at, ",");
            bool is_prefix = size && at[size - 1] == '*';
            if (strncmp(at, name, size - is_prefix) == 0 && (is_prefix || !name[size]))
                return true;
        }
    return false;
}

/* As caller_choose_variables has it. */
static bool is_passed(const struct program_variables *self, const char *name)
{
    const struct environment_options *own = self->own;
    const struct environment_options *rule =
        own->all || own->none || own->lists.count ? own : self->job;
    return (rule->all || (!rule->none && !rule->lists.count) || is_listed(&rule->lists, name)) &&
           !is_listed(&own->exclusions, name) &&
           (own->all || !is_listed(&self->job->exclusions, name));
}

static const char *get(const struct bind_variables *base, const char *name, bool must_reach_rank)
{
    const struct program_variables *self = (const struct program_variables *)base;
    const char *value = last_value(&self->own->variables, name);
    value = value ? value : last_value(&self->job->variables, name);
    if (!value && (!must_reach_rank || is_passed(self, name)))
        value = getenv(name);
    return value && *value ? value : NULL;
}

static int settle_for(struct run_options *options, const struct segment_options *segment,
                      struct bind_options *binding, struct origins *origins, struct error *error)
{
    struct program_variables variables = {
        {get, origins, options->remarks}, &options->environment, &segment->environment};
    return bind_options_settle(binding, &variables.base, error);
}

/* Only the default planner deals out ranks of different widths together. */
static struct msg likeness_of(struct bind_request request)
{
    struct msg likeness = {0};
    request.group = 0;
    if (!request.rank_by && !request.domains.order)
        request.cpus_per_rank = 1;
    bind_request_put(&likeness, &request);
    return likeness;
}

static void number_groups(struct run_options *options)
{
    struct msg *groups = mem_array(options->segment_count, sizeof *groups);
    uint32_t count = 0;
    for (size_t i = 0; i < options->segment_count; i++) {
        struct bind_request *request = &options->segments[i].binding.request;
        request->report = options->binding.request.report;
        groups[count] = likeness_of(*request);
        struct bytes own = msg_bytes(&groups[count]);
        while (msg_bytes(&groups[request->group]).size != own.size ||
               memcmp(msg_bytes(&groups[request->group]).data, own.data, own.size) != 0)
            request->group++;
        if (request->group == count)
            count++;
        else
            msg_release(&groups[count]);
    }
    while (count)
        msg_release(&groups[--count]);
    free(groups);
}

int bind_programs_settle(struct run_options *options, struct error *error)
{
    struct bind_options *job = &options->binding, given = *job;
    if (settle_for(options, options->segments, job, &options->origins, error) < 0)
        return -1;
    options->segments[0].binding = *job;
    options->segments[0].binding.made = (struct option_texts){0};
    for (size_t i = 1; i < options->segment_count; i++) {
        struct segment_options *segment = &options->segments[i];
        struct bind_options own = segment->binding;
        segment->binding = given;
        bind_options_overlay(&segment->binding, &own);
        if (settle_for(options, segment, &segment->binding, NULL, error) < 0)
            return -1;
        job->report = job->request.report |= segment->binding.report;
    }
    if (options->segment_count > 1)
        number_groups(options);
    return 0;
}
