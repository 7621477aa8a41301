/* The entries of staged files. Whatever they say, nothing appears beside their place. */
#include "pm/stage/unpack.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "pm/cache/files.h"
#include "tests/fuzz/fuzz.h"

/* Each pair of bytes is an entry. Its texts can lead no further than the scratch folder. */
static struct entry entry_of(const uint8_t *pair)
{
    static const char *const texts[] = {"", "a", "b", ".", "..", "a/b", "../beside", "../beside/a"};
    return (struct entry){pair[0] % 4, texts[pair[1] % 8], texts[pair[1] / 8 % 8],
                          pair[0] & 4 ? 0755 : 0500, pair[0] / 8 % 2};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char scratch[] = "/tmp/pando-fuzz.XXXXXX";
    struct error error = {""};
    require(mkdtemp(scratch));
    struct phrase place = phrase_format("%s/place", scratch),
                  beside = phrase_format("%s/beside", scratch);
    require(mkdir(place.text, S_IRWXU) == 0 && mkdir(beside.text, S_IRWXU) == 0);
    struct unpacker *unpacker = unpacker_create(place.text, size % 2 ? "a" : "", &error);
    require(unpacker);
    bool goes_on = true;
    for (size_t at = 0; goes_on && at + 1 < MIN(size, 64); at += 2) {
        struct msg entries = {0};
        struct entry entry = entry_of(data + at);
        struct bytes content = {"x", entry.kind == ENTRY_FILE ? entry.size : 0};
        entry_put(&entries, &entry);
        goes_on = succeeded(unpacker_add(unpacker, msg_bytes(&entries), content, &error), &error);
        msg_release(&entries);
    }
    unpacker_destroy(unpacker);
    require(file_remove(AT_FDCWD, place.text) == 0 && rmdir(beside.text) == 0 &&
            rmdir(scratch) == 0);
    return 0;
}
