/* How a job wants its ranks bound on each host. docs/binding.md explains the choices. */
#ifndef PANDO_COMMON_WIRE_BIND_REQUEST_H
#define PANDO_COMMON_WIRE_BIND_REQUEST_H

#include "common/wire/record.h"

/* From the smallest to the largest, and then the devices. */
enum bind_object {
    BIND_DEFAULT,
    BIND_NONE,
    BIND_HWTHREAD,
    BIND_CORE,
    BIND_L1CACHE,
    BIND_L2CACHE,
    BIND_L3CACHE,
    BIND_L4CACHE,
    BIND_L5CACHE,
    BIND_NUMA,
    BIND_PACKAGE,
    BIND_MACHINE,
    BIND_GPU,
    BIND_NIC,
    BIND_DEVICE, /* those that the request names */
    BIND_OBJECT_COUNT
};

/* In the order of the enum. */
#define CPU_KIND_NAMES "any|performance|efficiency"

enum cpu_kind { CPU_KIND_ANY, CPU_KIND_PERFORMANCE, CPU_KIND_EFFICIENCY };
enum membind { MEMBIND_NONE, MEMBIND_LOCAL, MEMBIND_INTERLEAVE, MEMBIND_FIRST_TOUCH, MEMBIND_MAP };

/* Intel's model: the host is cut into domains, which ranks take in some order. */
enum domain_order {
    ORDER_NONE,
    ORDER_COMPACT,
    ORDER_BUNCH,
    ORDER_SCATTER,
    ORDER_SPREAD,
    ORDER_RANGE
};
/* Which CPUs make up a domain that is given by its size. */
enum domain_layout { LAYOUT_COMPACT, LAYOUT_PLATFORM, LAYOUT_SCATTER };

/* So many domains: a count, those in one object, or those in a fraction of the host. */
struct domain_step {
    uint32_t count, divisor;
    enum bind_object object;
};

RECORD(domain_step)
{
    codec_u32(codec, &self->count);
    codec_u32(codec, &self->divisor);
    CODEC_NUMBER(codec, &self->object, BIND_MACHINE);
}

struct domain_request {
    enum domain_order order;
    enum domain_layout layout;
    bool shares_host; /* the size is the host's CPUs divided by its ranks */
    struct domain_step grain, shift, preoffset, postoffset;
};

RECORD(domain_request)
{
    CODEC_NUMBER(codec, &self->order, ORDER_RANGE);
    if (!self->order)
        return;
    CODEC_NUMBER(codec, &self->layout, LAYOUT_SCATTER);
    codec_flag(codec, &self->shares_host);
    domain_step_fields(codec, &self->grain);
    domain_step_fields(codec, &self->shift);
    domain_step_fields(codec, &self->preoffset);
    domain_step_fields(codec, &self->postoffset);
}

/* Which GPUs each of a host's ranks sees. */
struct gpu_request {
    uint32_t per_rank, ranks_per_gpu, tiles_per_rank;
    bool is_all, is_none;
    const char *map;
};

RECORD(gpu_request)
{
    codec_u32(codec, &self->per_rank);
    codec_u32(codec, &self->ranks_per_gpu);
    codec_u32(codec, &self->tiles_per_rank);
    codec_flag(codec, &self->is_all);
    codec_flag(codec, &self->is_none);
    codec_text(codec, &self->map);
}

static inline bool gpu_request_chooses(const struct gpu_request *request)
{
    return request->per_rank || request->ranks_per_gpu || request->tiles_per_rank ||
           request->is_none || (request->map && *request->map);
}

/* A list is such as 0-3,8. A map is lists, with colons between a host's ranks. A text that is not
 * given is empty or NULL. */
struct bind_request {
    enum bind_object bind_to, map_by;
    enum bind_object rank_by; /* ranks are numbered round these; by default, as they were mapped */
    uint32_t bind_count, map_count; /* so many objects count as one; 0 is 1 */
    uint32_t ranks_per_object;      /* 0 to take the objects in turn */
    uint32_t ranks_per_turn;        /* the same, but with no limit to the host's ranks */
    uint32_t cpus_per_rank;
    uint32_t threads_per_core; /* that may be used; 0 for all */
    uint32_t group;            /* programs with the same differ in cpus_per_rank at most */
    bool needs_those_cpus;     /* they were asked for, not inferred from OMP_NUM_THREADS */
    bool counts_hwthreads;     /* a CPU is one of those, not a core */
    bool may_overload, report;
    bool is_optional; /* a host that cannot bind leaves the ranks alone */
    bool is_preset; /* only the environment asks for it, so the default serves where it does not fit
                     */
    bool fills_outwards;  /* from the CPUs near map_by to the others */
    bool list_is_logical; /* cpu_list has hwloc's numbers of cores or threads */
    bool map_is_of_nodes; /* cpu_map has NUMA nodes */
    bool prefers_memory;  /* other nodes serve when those are full */
    enum cpu_kind kind;
    enum membind membind;
    struct domain_request domains;
    struct gpu_request gpus;
    const char *cpu_list, *excluded_list;
    const char *cpu_map;  /* "-" leaves a rank unbound */
    const char *node_map; /* for membind; it starts again where it ends */
    const char *device;   /* such as "ib", "gpu1", "mlx5_0" or "pci:0000:3b:00.0" */
};

RECORD(bind_request)
{
    CODEC_NUMBER(codec, &self->bind_to, BIND_OBJECT_COUNT - 1);
    CODEC_NUMBER(codec, &self->map_by, BIND_OBJECT_COUNT - 1);
    CODEC_NUMBER(codec, &self->rank_by, BIND_OBJECT_COUNT - 1);
    codec_u32(codec, &self->bind_count);
    codec_u32(codec, &self->map_count);
    codec_u32(codec, &self->ranks_per_object);
    codec_u32(codec, &self->ranks_per_turn);
    codec_u32(codec, &self->cpus_per_rank);
    codec_u32(codec, &self->threads_per_core);
    codec_u32(codec, &self->group);
    codec_flag(codec, &self->needs_those_cpus);
    codec_flag(codec, &self->counts_hwthreads);
    codec_flag(codec, &self->may_overload);
    codec_flag(codec, &self->report);
    codec_flag(codec, &self->is_optional);
    codec_flag(codec, &self->is_preset);
    codec_flag(codec, &self->fills_outwards);
    codec_flag(codec, &self->list_is_logical);
    codec_flag(codec, &self->map_is_of_nodes);
    codec_flag(codec, &self->prefers_memory);
    CODEC_NUMBER(codec, &self->kind, CPU_KIND_EFFICIENCY);
    CODEC_NUMBER(codec, &self->membind, MEMBIND_MAP);
    domain_request_fields(codec, &self->domains);
    gpu_request_fields(codec, &self->gpus);
    codec_text(codec, &self->cpu_list);
    codec_text(codec, &self->excluded_list);
    codec_text(codec, &self->cpu_map);
    codec_text(codec, &self->node_map);
    codec_text(codec, &self->device);
    codec_require(codec,
                  self->cpus_per_rank && self->map_by != BIND_NONE && self->rank_by != BIND_NONE);
}

static inline bool bind_text_is_given(const char *text)
{
    return text && *text;
}

/* Whether it asks for anything that the default would not do. */
static inline bool bind_request_is_explicit(const struct bind_request *request)
{
    return request->bind_to > BIND_NONE || request->map_by || request->needs_those_cpus ||
           request->kind || request->membind || request->threads_per_core ||
           bind_text_is_given(request->cpu_list) || bind_text_is_given(request->excluded_list) ||
           bind_text_is_given(request->cpu_map);
}

static inline bool bind_request_needs_devices(const struct bind_request *request)
{
    return request->bind_to >= BIND_GPU || request->map_by >= BIND_GPU;
}

#endif
