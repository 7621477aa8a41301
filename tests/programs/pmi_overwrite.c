/* Overwrites a large value at each of many steps, and rereads others. */
#include <pmi.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

enum { KEYS = 40, STEPS = 300, SIZE = 8000 };

static char space[256], key[16], value[SIZE + 1], got[SIZE + 1];

static void choose(int index, int step)
{
    snprintf(key, sizeof key, "key-%d", index);
    snprintf(value, sizeof value, "%0*d", SIZE, index ? index : step);
}

int main(void)
{
    int spawned, rank;
    CHECK(PMI_Init(&spawned) == PMI_SUCCESS && PMI_Get_rank(&rank) == PMI_SUCCESS);
    CHECK(PMI_KVS_Get_my_name(space, sizeof space) == PMI_SUCCESS);
    for (int step = 0; step < STEPS; step++) {
        for (int index = 0; rank == 0 && index < (step ? 1 : KEYS); index++) {
            choose(index, step);
            CHECK(PMI_KVS_Put(space, key, value) == PMI_SUCCESS);
        }
        CHECK(PMI_Barrier() == PMI_SUCCESS);
        for (int i = 0; i < 3; i++) {
            choose(i * step % KEYS, step);
            CHECK(PMI_KVS_Get(space, key, got, sizeof got) == PMI_SUCCESS);
            CHECK(strcmp(got, value) == 0);
        }
    }
    return PMI_Finalize();
}
