#include "pm/cache/digest.h"

#include <fcntl.h>
#include <sodium.h>

#include "pm/cache/files.h"

struct digest digest_of(struct bytes content)
{
    struct digest digest;
    crypto_generichash(digest.bytes, sizeof digest.bytes, (const void *)content.data, content.size,
                       NULL, 0);
    return digest;
}

int digest_of_file(struct digest *digest, const char *path, struct error *error)
{
    unsigned char part[64 << 10];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof digest->bytes);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = -1;
    while (fd >= 0 && (got = file_read(fd, part, sizeof part)) > 0)
        crypto_generichash_update(&state, part, (size_t)got);
    int result = got < 0 ? error_errno(error, "cannot read %s", path) : 0;
    crypto_generichash_final(&state, digest->bytes, sizeof digest->bytes);
    fd_close(&fd);
    return result;
}
