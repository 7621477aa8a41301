#include <stdlib.h>

#include "common/memory.h"
#include "pm/rank/environment.h"
#include "tests/unit/unit.h"

static struct error error;

/* What the first host's ranks find in that variable, or "none". The job has a rank on each host. */
static void expect(const char *hosts, uint32_t count, const char *name, const char *value)
{
    const char *environment[] = {"SLURM_JOB_NODELIST=rack[1-200]-blade[1-100]-ib",
                                 "SLURM_JOB_NUM_NODES=20000", NULL};
    struct job_spec spec = {.environment = environment, .hosts = hosts, .placement.size = count};
    struct job_app app = {.variables = (const char *[]){NULL}};
    struct slurm_place place = {"a", .rank_count = 1, .ranks = &(uint32_t){0}, .has_caller = true};
    assert_works(placement_append(&spec.placement, 0, count, 1, &error), error);
    struct slurm_variables *variables = slurm_variables_create(&spec, &app, &place);
    const char *found =
        environment_find((const char *const *)slurm_variables_of_host(variables), name);
    assert_string_equal(found ? found : "none", value);
    slurm_variables_destroy(variables);
    placement_release(&spec.placement);
}

TEST(no_variable_is_too_long_to_start_a_rank_with)
{
    char *hosts;
    FILE *out = mem_stream_open(&hosts, &(size_t){0});
    for (int i = 0; i < 20000; i++)
        fprintf(out, "%srack%d-blade%d-ib", i ? "," : "", 1 + i / 100, 1 + i % 100);
    mem_stream_close(out);
    expect(hosts, 20000, "SLURM_STEP_NODELIST", "rack[1-200]-blade[1-100]-ib");
    expect(hosts, 20000, "SLURM_TASKS_PER_NODE", "1(x20000)");
    expect(strchr(hosts, ',') + 1, 19999, "SLURM_STEP_NODELIST", "none");
    free(hosts);
}

TEST(a_list_of_hosts_has_no_text_after_a_range)
{
    expect("n[1-2].site,m[1-2]", 4, "SLURM_STEP_NODELIST", "n1.site,n2.site,m[1-2]");
}
