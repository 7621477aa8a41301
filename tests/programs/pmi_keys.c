/* The ranks put argv[1] keys among them, and each reads them all. */
#include <pmi.h>
#include <string.h>

#include "check.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int spawned, rank, size, keys = (int)strtol(argv[1], NULL, 10);
    char kvs[64], key[32], value[32];
    CHECK(!PMI_Init(&spawned) && !PMI_Get_rank(&rank) && !PMI_Get_size(&size));
    CHECK(!PMI_KVS_Get_my_name(kvs, sizeof kvs));
    for (int i = rank; i < keys; i += size) {
        sprintf(key, "key-%d", i);
        CHECK(!PMI_KVS_Put(kvs, key, key));
    }
    CHECK(!PMI_KVS_Commit(kvs) && !PMI_Barrier());
    for (int i = 0; i < keys; i++) {
        sprintf(key, "key-%d", i);
        CHECK(!PMI_KVS_Get(kvs, key, value, sizeof value) && strcmp(key, value) == 0);
    }
    CHECK(!PMI_Finalize());
    return rank == 0 && printf("ok %d\n", keys) < 0;
}
