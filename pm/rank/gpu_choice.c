#include "pm/rank/gpu_choice.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/rank/environment.h"

enum { MOST_GPUS = 64 };

/* HIP reads the first too, and counts within ROCR_VISIBLE_DEVICES, so a rank gets only one of the
 * variables that AMD's GPUs obey: ROCR's if the job has that. */
static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "HIP_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
enum { CUDA, ROCR, HIP, LEVEL_ZERO };

/* The list starts again where it ends. */
static struct bytes item_of(const char *list, const char *separator, uint64_t index)
{
    uint64_t count = 1;
    for (const char *at = list; (at = strchr(at, *separator)); at++)
        count++;
    for (index %= count; index; index--)
        list += strcspn(list, separator) + 1;
    return (struct bytes){list, strcspn(list, separator)};
}

static void write_mapped(FILE *out, struct bytes entry)
{
    char *copy = mem_copy(entry.data, entry.size);
    const char *text = copy, *separator = "";
    for (struct cpu_span span; cpu_span_next(&text, &span);)
        for (uint32_t gpu = span.first; gpu <= span.last && gpu < MOST_GPUS; gpu++, separator = ",")
            fprintf(out, "%s%u", separator, gpu);
    free(copy);
}

/* Ranks take turns among the devices that the job may see, or else among the numbers from 0. */
static void write_devices(FILE *out, const struct gpu_request *request, const char *visible,
                          uint64_t index)
{
    if (bind_text_is_given(request->map)) {
        write_mapped(out, item_of(request->map, ":", index));
        return;
    }
    uint64_t count = request->is_none ? 0 : MAX(MAX(request->per_rank, request->tiles_per_rank), 1);
    for (uint64_t i = 0; i < MIN(count, MOST_GPUS); i++) {
        uint64_t place = index / MAX(request->ranks_per_gpu, 1) * count + i;
        fputs(i ? "," : "", out);
        if (visible && *visible) {
            struct bytes device = item_of(visible, ",", place);
            fprintf(out, "%.*s", (int)device.size, device.data);
        } else {
            fprintf(out, "%llu", (unsigned long long)place);
        }
    }
}

static bool is_replaced(const char *entry, const struct gpu_request *request)
{
    if (request->tiles_per_rank)
        return text_starts(entry, "ZE_AFFINITY_MASK=") ||
               text_starts(entry, "ZE_FLAT_DEVICE_HIERARCHY=");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (text_starts(entry, variables[i]) && entry[strlen(variables[i])] == '=')
            return true;
    return false;
}

const char **gpu_choice_environment(const struct gpu_request *request, const char *const *entries,
                                    uint32_t local_index)
{
    if (!gpu_request_chooses(request))
        return NULL;
    char *texts;
    size_t size, count = 0;
    FILE *out = mem_stream_open(&texts, &size);
    /* Slurm sets ROCR's for NVIDIA's GPUs as well, unless the site has told it the vendor. */
    bool has_rocr = environment_find(entries, variables[ROCR]);
    bool is_amd = has_rocr && access("/dev/kfd", F_OK) == 0;
    for (size_t i = request->tiles_per_rank ? LEVEL_ZERO : 0; i < COUNT_OF(variables); i++) {
        const char *visible = environment_find(entries, variables[i]);
        if ((i == CUDA && is_amd) || (i == ROCR && !has_rocr) || (i == HIP && (is_amd || !visible)))
            continue;
        fprintf(out, "%s=", variables[i]);
        write_devices(out, request, visible, local_index);
        fputc('\0', out);
    }
    if (request->tiles_per_rank) /* each tile is a device then */
        fprintf(out, "ZE_FLAT_DEVICE_HIERARCHY=FLAT%c", '\0');
    mem_stream_close(out);
    while (entries[count])
        count++;
    count += COUNT_OF(variables) + 1;
    const char **all = mem_resize(NULL, count * sizeof *all + size), **next = all;
    const char *text = memcpy(all + count, texts, size);
    for (const char *end = text + size; text < end; text += strlen(text) + 1)
        *next++ = text;
    for (; *entries; entries++)
        if (!is_replaced(*entries, request))
            *next++ = *entries;
    *next = NULL;
    free(texts);
    return all;
}
