/* Host files, ranges, and the variables of batch systems. */
#include "common/host_range.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_file.h"
#include "tests/fuzz/fuzz.h"

static void check_round_trip(const char *ranges)
{
    struct error error = {""};
    size_t count, again_count;
    char **names = host_range_list(ranges, &count, &error);
    require(names || *error.text);
    if (!names)
        return;
    char *text = host_range_compress((const char *const *)names, count, false);
    char **again = host_range_list(text, &again_count, &error);
    require(again && again_count == count);
    for (size_t i = 0; i < count; i++)
        require(text_is(names[i], again[i]));
    mem_free_strings(names);
    mem_free_strings(again);
    free(text);
}

/* An empty variable counts as unset. */
static void read_allocation(enum batch_system system, const char *variable, const char *text)
{
    if (!*text)
        return;
    struct error error = {""};
    struct host_list list = host_list_make("here");
    require(setenv("SLURM_JOB_NODELIST", "n[1-3]", true) == 0 && setenv(variable, text, true) == 0);
    succeeded(allocation_read(&(struct allocation){system, "it"}, &list, &error), &error);
    host_list_release(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {""};
    struct host_list list = host_list_make("here");
    char *text = mem_copy(data, size);
    if (succeeded(host_file_parse(&list, "file", (struct bytes){text, size}, &error), &error))
        for (uint32_t i = 0; i < list.count; i++)
            require(list.hosts[i].slots && *list.hosts[i].name && *list.hosts[i].name != '-');
    host_list_release(&list);
    check_round_trip(text);
    read_allocation(BATCH_SLURM, "SLURM_TASKS_PER_NODE", text);
    read_allocation(BATCH_LSF, "LSB_MCPU_HOSTS", text);
    free(text);
    return 0;
}
