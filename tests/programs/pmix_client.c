/* What a PMIx client may ask that Open MPI does not: a fence over some ranks, and a get with no
 * fence. */
#include <pmix.h>

#include "check.h"

static pmix_proc_t self;

static uint32_t get_number(pmix_rank_t rank, const char *key)
{
    pmix_proc_t owner = self;
    pmix_value_t *value;
    pmix_info_t patience = {0};
    owner.rank = rank;
    PMIX_INFO_LOAD(&patience, PMIX_TIMEOUT, &(int){600}, PMIX_INT);
    CHECK(PMIx_Get(&owner, key, &patience, 1, &value) == PMIX_SUCCESS &&
          value->type == PMIX_UINT32);
    uint32_t number = value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    return number;
}

int main(void)
{
    pmix_proc_t same_parity[64];
    pmix_info_t collect = {0};
    size_t count = 0;
    CHECK(PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS);
    uint32_t size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    pmix_value_t square = {PMIX_UINT32, {.uint32 = self.rank * self.rank}};
    CHECK(size <= 128 && PMIx_Put(PMIX_GLOBAL, "square", &square) == PMIX_SUCCESS);
    CHECK(PMIx_Commit() == PMIX_SUCCESS);

    for (uint32_t rank = self.rank % 2; rank < size; rank += 2) {
        same_parity[count] = self;
        same_parity[count++].rank = rank;
    }
    PMIX_INFO_LOAD(&collect, PMIX_COLLECT_DATA, &(bool){true}, PMIX_BOOL);
    for (uint32_t round = 0; round <= self.rank % 2; round++)
        CHECK(PMIx_Fence(same_parity, count, &collect, 1) == PMIX_SUCCESS);
    for (uint32_t rank = 0; rank < size; rank++)
        CHECK(get_number(rank, "square") == rank * rank);

    CHECK(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS);
    if (self.rank == 0)
        printf("ok %u\n", size);
    return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
