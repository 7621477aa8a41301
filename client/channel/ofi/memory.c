/* Registration, in each of the modes of fi_mr(3). */
#include <sys/random.h>

#include "client/channel/ofi/internal.h"

/* The keys below 100 are cxi's optimized regions, of which a device has few. */
enum { LOWEST_KEY = 128, KEY_ATTEMPTS = 16 };

/* At random, since a key is all that keeps strangers out of the memory. */
static int register_with_own_key(struct ofi *ofi, void *memory, size_t size, uint64_t rights,
                                 struct fid_mr **registration)
{
    size_t key_size = ofi->info->domain_attr->mr_key_size;
    uint64_t key, mask = key_size && key_size < 8 ? (UINT64_C(1) << 8 * key_size) - 1 : INT64_MAX;
    int result = -FI_ENOKEY;
    for (int i = 0; i < KEY_ATTEMPTS && result == -FI_ENOKEY; i++) {
        if (getrandom(&key, sizeof key, 0) != sizeof key)
            return -FI_EIO;
        result = fi_mr_reg(ofi->domain, memory, size, rights, 0, (key & mask) | LOWEST_KEY, 0,
                           registration, NULL);
    }
    return result;
}

int ofi_register(struct ofi *ofi, void *memory, size_t size, uint64_t rights,
                 struct fid_mr **registration)
{
    struct fid_mr *made;
    int result = ofi_requires(ofi, FI_MR_PROV_KEY)
                     ? fi_mr_reg(ofi->domain, memory, size, rights, 0, 0, 0, &made, NULL)
                     : register_with_own_key(ofi, memory, size, rights, &made);
    if (result)
        return result;
    if (ofi_requires(ofi, FI_MR_ENDPOINT)) {
        result = fi_mr_bind(made, &ofi->endpoint->fid, 0);
        result = result ? result : fi_mr_enable(made);
    }
    if (result)
        (void)fi_close(&made->fid); /* the first fault is the one to report */
    else
        *registration = made;
    return result;
}

/* Without a registration the data still moves, in frames. */
struct fid_mr *ofi_try_to_register(struct ofi *ofi, void *memory, size_t size, uint64_t rights)
{
    struct fid_mr *registration = NULL;
    int result = ofi_register(ofi, memory, size, rights, &registration);
    if (result) {
        struct phrase text = phrase_format(
            "cannot register %zu bytes with %s: %s (see ulimit -l); large messages are "
            "copied instead",
            size, ofi->name, fi_strerror(-result));
        ofi->transport.host->notice(ofi->transport.host, "rdma-memory", text.text);
    }
    return registration;
}

void *ofi_register_memory(struct transport *transport, struct region *region, size_t size,
                          bool is_writable)
{
    struct ofi *ofi = ofi_of(transport);
    struct fid_mr *registration =
        ofi_try_to_register(ofi, (void *)(uintptr_t)region->address, size,
                            FI_REMOTE_READ | (is_writable ? FI_REMOTE_WRITE : 0));
    if (registration)
        *region = (struct region){
            .address = region->address,
            .key = fi_mr_key(registration),
            .has_key = true,
            .origin = ofi_requires(ofi, FI_MR_VIRT_ADDR) ? 0 : region->address & INT64_MAX};
    return registration;
}

void ofi_deregister_memory(struct transport *transport, void *registration)
{
    int result = fi_close(&((struct fid_mr *)registration)->fid);
    if (result)
        ofi_fail(ofi_of(transport), "cannot deregister memory", result);
}
