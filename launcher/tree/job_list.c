#include "launcher/tree/job_list.h"

#include "common/number.h"

static const char *const sections[] = {"jobs", "waiting"};

json_t *job_list_make(const char *tree)
{
    return document_made(json_pack("{s:s?, s:[], s:[]}", "tree", tree, "jobs", "waiting"));
}

json_t *job_list_add(json_t *document, const struct job_record *job, const char *from)
{
    json_t *jobs = json_object_get(document, sections[job->stage == JOB_QUEUED]);
    const json_t *before = json_array_get(jobs, json_array_size(jobs) - 1);
    json_t *entry = document_append(
        jobs, json_pack("{s:i, s:o, s:o, s:s, s:i, s:i}", "job", job->number, "alias",
                        document_string(job->alias), "command", document_string(job->command),
                        "from", from, "size", job->size, "seconds", job->age_s));
    if (job->stage != JOB_QUEUED) {
        document_set(entry, "processes", json_array());
        return entry;
    }
    document_set(entry, "slots", json_integer((json_int_t)job->slots));
    document_set(entry, "hosts", document_string(job->hosts));
    document_set(entry, "behind",
                 before ? json_integer(document_number(before, "job")) : json_null());
    return entry;
}

void job_list_extend(json_t *document, json_t *other)
{
    for (size_t section = 0; section < COUNT_OF(sections); section++)
        if (json_array_extend(json_object_get(document, sections[section]),
                              json_object_get(other, sections[section])) < 0)
            mem_exhausted();
}

bool job_list_is_empty(const json_t *document)
{
    return !json_array_size(json_object_get(document, "jobs")) &&
           !json_array_size(json_object_get(document, "waiting"));
}

int job_list_find(const json_t *document, const char *job, uint32_t *number, struct error *error)
{
    int64_t wanted = -1;
    if (number_is_digits(job) && number_parse(job, 0, UINT32_MAX, &wanted, error) < 0)
        return -1;
    unsigned found = 0;
    *number = 0;
    for (size_t section = 0; section < COUNT_OF(sections); section++) {
        const json_t *jobs = json_object_get(document, sections[section]);
        for (size_t i = 0; i < json_array_size(jobs); i++) {
            const json_t *entry = json_array_get(jobs, i);
            if ((document_number(entry, "job") == wanted ||
                 (*job && text_is(document_text(entry, "alias"), job))) &&
                !found++)
                *number = (uint32_t)document_number(entry, "job");
        }
    }
    return found > 1 ? error_set(error, "%u jobs have the alias '%s'; give a number", found,
                                 error_excerpt(job).text)
                     : 0;
}
