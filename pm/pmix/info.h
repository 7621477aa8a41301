/* OpenPMIx's structures, filled by hand. Its macros for them come and go between versions, and
 * call functions that do, and the library that runs may be newer than its headers. */
#ifndef PANDO_PM_PMIX_INFO_H
#define PANDO_PM_PMIX_INFO_H

#include <pmix.h>

#include "common/basics.h"
#include "common/wire/job_name.h"

/* These came with version 4. */
#ifndef PMIX_ERR_PARTIAL_SUCCESS
#define PMIX_ERR_PARTIAL_SUCCESS (-52)
#endif
#ifndef PMIX_ERR_DUPLICATE_KEY
#define PMIX_ERR_DUPLICATE_KEY (-53)
#endif
#ifndef PMIX_ERR_JOB_FAILED_TO_MAP
#define PMIX_ERR_JOB_FAILED_TO_MAP PMIX_ERROR
#endif

/* It starts zeroed. The library copies what it is given. */
struct info_list {
    pmix_info_t *items;
    size_t count;
    void **owned;
    size_t owned_count;
};

/* What the value points to must last as long as the list, as it does after info_own. */
void info_add(struct info_list *list, const char *key, pmix_value_t value);
void *info_own(struct info_list *list, void *memory);
void info_add_u32(struct info_list *list, const char *key, uint32_t number);
void info_add_flag(struct info_list *list, const char *key);
/* Takes over the text. */
void info_add_text(struct info_list *list, const char *key, char *text);
void info_add_array(struct info_list *list, const char *key, pmix_data_array_t array);
/* Takes over the inner list. */
void info_add_list(struct info_list *list, const char *key, struct info_list *inner);
void info_release(struct info_list *list);

const pmix_info_t *info_find(const pmix_info_t info[], size_t count, const char *key);

pmix_proc_t info_proc(struct job_name name, uint32_t rank);
/* To unpack from. Its base_ptr is to be freed. */
pmix_data_buffer_t info_buffer(struct bytes packed);

#endif
