#include "pm/rank/gpu_binding.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

enum { MOST_GPUS = 64 };

static bool skip(const char **text, const char *prefix)
{
    bool has_it = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

/* `closest` depends on the site's gres.conf, and like `none` leaves a rank all GPUs. */
static struct gpu_binding parse(const char *text)
{
    skip(&text, "verbose,");
    struct gpu_binding binding = {skip(&text, "per_task:")                           ? GPUS_PER_TASK
                                  : skip(&text, "single:")                           ? GPUS_SINGLE
                                  : skip(&text, "map_gpu:") || skip(&text, "map:")   ? GPUS_MAP
                                  : skip(&text, "mask_gpu:") || skip(&text, "mask:") ? GPUS_MASK
                                                                                     : GPUS_ALL};
    binding.count = (uint32_t)MAX(1, MIN(strtoul(text, NULL, 10), INT32_MAX));
    binding.list = text;
    return binding;
}

struct gpu_binding gpu_binding_find(const struct slurm_job *job, uint32_t component)
{
    const char *own = slurm_job_variable(job, component, "SLURM_GPU_BIND");
    const char *all = slurm_job_variable(job, component, "SLURM_TRES_BIND");
    uint32_t tasks = slurm_job_tasks_per_gpu(job, component);
    uint32_t gpus = slurm_job_gpus_per_task(job, component);
    if (own)
        return parse(own);
    if (all && (all = strstr(all, "gpu:")))
        return parse(all + strlen("gpu:"));
    return tasks ? (struct gpu_binding){GPUS_SINGLE, tasks}
                 : (struct gpu_binding){gpus ? GPUS_PER_TASK : GPUS_ALL, gpus};
}

/* NULL after the last. */
static const char *next_item(const char *item)
{
    item += strcspn(item, ",+");
    return *item == ',' ? item + 1 : NULL;
}

static uint64_t repeats_of(const char *item)
{
    item += strcspn(item, "*,+");
    return *item == '*' ? MAX(1, MIN(strtoul(item + 1, NULL, 10), INT32_MAX)) : 1;
}

/* A task's number in a list such as `0*2,0x3`. */
static uint64_t entry_of(const char *list, uint64_t index)
{
    uint64_t length = repeats_of(list);
    for (const char *item = next_item(list); item; item = next_item(item))
        length += repeats_of(item);
    for (index %= length; index >= repeats_of(list) && next_item(list); list = next_item(list))
        index -= repeats_of(list);
    /* srun's manual lets a mask do without its 0x. */
    return strtoull(list, NULL, strcspn(list, "abcdefABCDEF") < strcspn(list, "*,+") ? 16 : 0);
}

/* Maps and masks go by the numbers that tasks see. Devices with other names count from 0. */
static uint64_t number_of(const char *device, uint32_t place)
{
    char *end;
    uint64_t number = strtoull(device, &end, 10);
    return isdigit((unsigned char)*device) && (!*end || *end == ',') ? number : place;
}

static bool is_chosen(const struct gpu_binding *binding, uint64_t index, const char *device,
                      uint32_t place, uint32_t count)
{
    uint64_t number = number_of(device, place);
    switch (binding->rule) {
    case GPUS_PER_TASK:
        return (place + count - index * binding->count % count) % count < binding->count;
    case GPUS_SINGLE:
        return place == index / binding->count % count;
    case GPUS_MAP:
        return number == entry_of(binding->list, index);
    case GPUS_MASK:
        return number < MOST_GPUS && entry_of(binding->list, index) >> number & 1;
    default:
        return true;
    }
}

uint64_t gpu_binding_choose(const struct gpu_binding *binding, const char *devices,
                            uint32_t local_index)
{
    uint32_t count = 1;
    uint64_t chosen = 0;
    for (const char *device = next_item(devices); device && count < MOST_GPUS; count++)
        device = next_item(device);
    for (uint32_t place = 0; devices && place < count; place++, devices = next_item(devices))
        chosen |= (uint64_t)is_chosen(binding, local_index, devices, place, count) << place;
    /* As Slurm does where a map names no GPU of the job. */
    return chosen ? chosen : 1;
}

char *gpu_binding_narrow(const char *entry, uint64_t chosen)
{
    char *narrowed = mem_string(entry), *list = strchrnul(narrowed, '=') + 1, *end = list;
    for (const char *item = entry + (list - narrowed); item; item = next_item(item), chosen >>= 1)
        if (chosen & 1)
            end = mempcpy(stpcpy(end, end == list ? "" : ","), item, strcspn(item, ",+"));
    *end = '\0';
    return narrowed;
}
