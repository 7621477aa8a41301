/* The GPUs that --gpu-bind and -gpus-per-proc let a rank see. */
#ifndef PANDO_PM_RANK_GPU_CHOICE_H
#define PANDO_PM_RANK_GPU_CHOICE_H

#include "common/wire/bind_request.h"

/* The environment with the vendors' variables set, as one block to free that shares the other
 * entries; or NULL if the request changes nothing. */
const char **gpu_choice_environment(const struct gpu_request *request, const char *const *entries,
                                    uint32_t local_index);

#endif
