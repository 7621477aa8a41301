/* How a job wants its ranks bound on each host. docs/binding.md explains the choices. */
#ifndef PANDO_COMMON_WIRE_BIND_REQUEST_H
#define PANDO_COMMON_WIRE_BIND_REQUEST_H

#include "common/wire/record.h"

enum bind_object {
    BIND_DEFAULT,
    BIND_NONE,
    BIND_HWTHREAD,
    BIND_CORE,
    BIND_L3CACHE,
    BIND_NUMA,
    BIND_PACKAGE,
    BIND_GPU,
    BIND_NIC,
    BIND_OBJECT_COUNT
};

/* In the order of the enums. */
#define BIND_OBJECT_NAMES "auto|none|hwthread|core|l3cache|numa|package|gpu|nic"
#define CPU_KIND_NAMES "any|performance|efficiency"
#define MEMBIND_NAMES "none|local|interleave"

enum cpu_kind { CPU_KIND_ANY, CPU_KIND_PERFORMANCE, CPU_KIND_EFFICIENCY };
enum membind { MEMBIND_NONE, MEMBIND_LOCAL, MEMBIND_INTERLEAVE };

struct bind_request {
    enum bind_object bind_to, map_by;
    uint32_t ranks_per_object; /* 0 to take the objects in turn */
    uint32_t cpus_per_rank;
    bool needs_those_cpus; /* they were asked for, not inferred from OMP_NUM_THREADS */
    bool may_overload, report;
    enum cpu_kind kind;
    enum membind membind;
    const char *cpu_list; /* such as 0-3,8; empty for all */
    const char *cpu_map;  /* such lists, with colons between ranks; or empty */
};

RECORD(bind_request)
{
    CODEC_NUMBER(codec, &self->bind_to, BIND_PACKAGE);
    CODEC_NUMBER(codec, &self->map_by, BIND_OBJECT_COUNT - 1);
    codec_u32(codec, &self->ranks_per_object);
    codec_u32(codec, &self->cpus_per_rank);
    codec_flag(codec, &self->needs_those_cpus);
    codec_flag(codec, &self->may_overload);
    codec_flag(codec, &self->report);
    CODEC_NUMBER(codec, &self->kind, CPU_KIND_EFFICIENCY);
    CODEC_NUMBER(codec, &self->membind, MEMBIND_INTERLEAVE);
    codec_text(codec, &self->cpu_list);
    codec_text(codec, &self->cpu_map);
    codec_require(codec, self->cpus_per_rank);
}

/* Whether it asks for anything that the default would not do. */
static inline bool bind_request_is_explicit(const struct bind_request *request)
{
    return request->bind_to > BIND_NONE || request->map_by || request->needs_those_cpus ||
           request->kind || request->membind || *request->cpu_list || *request->cpu_map;
}

#endif
