/* Files into blocks and back, and entries that no walk would make. */
#include <errno.h>
#include <sys/stat.h>

#include "pm/stage/roles.h"
#include "pm/stage/unpack.h"
#include "pm/stage/walk.h"
#include "tests/unit/scratch.h"

static struct error error;
static char slot[STAGE_BLOCK_SIZE], noise[3 * STAGE_BLOCK_SIZE];

static bool is_like_nfs; /* which has no files without a name */

int __real_openat(int folder, const char *name, int flags, mode_t mode);
int __wrap_openat(int folder, const char *name, int flags, mode_t mode);

int __wrap_openat(int folder, const char *name, int flags, mode_t mode)
{
    if (!is_like_nfs || (flags & O_TMPFILE) != O_TMPFILE)
        return __real_openat(folder, name, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}

struct transfer {
    struct item item;
    struct msg entries;
    struct packer *packer;
    struct unpacker *unpacker;
};

static void begin(struct transfer *transfer, const char *source, const char *name)
{
    *transfer = (struct transfer){{ITEM_PATH, source}};
    assert_works(walk_item(&transfer->item, &transfer->entries, &(uint32_t){0}, &error), error);
    transfer->packer = packer_create(&transfer->item, msg_bytes(&transfer->entries));
    assert_non_null(transfer->unpacker = unpacker_create(".", name, &error));
}

static int move_block(struct transfer *transfer, struct offer *offer)
{
    if (packer_next(transfer->packer, slot, offer, &error) < 0)
        return -1;
    return unpacker_add(transfer->unpacker, offer->entries, (struct bytes){slot, offer->size},
                        &error);
}

static void end(struct transfer *transfer)
{
    packer_destroy(transfer->packer);
    unpacker_destroy(transfer->unpacker);
    msg_release(&transfer->entries);
}

/* Returns the count of blocks, and their digests if they are wanted. */
static size_t copy(const char *source, const char *name, struct digest *digests)
{
    struct transfer transfer;
    uint64_t size = 0;
    size_t count = 0;
    begin(&transfer, source, name);
    for (struct offer offer; !packer_is_done(transfer.packer); size += offer.size, count++) {
        assert_works(move_block(&transfer, &offer), error);
        if (digests)
            digests[count] = offer.digest;
    }
    assert_int_equal(size, transfer.item.size);
    end(&transfer);
    return count;
}

static void make_file(const char *path, struct bytes content, mode_t mode)
{
    int fd = creat(path, mode);
    assert_true(fd >= 0 && file_write(fd, content) == 0 && fchmod(fd, mode) == 0 && close(fd) == 0);
}

static void make_tree(const char *path, unsigned depth, uint64_t *seed)
{
    static const char *const names[] = {"a",         " b c", "-n",   "new\nline",
                                        "\xff\033[", "...",  "$(x)*"};
    static const uint32_t sizes[] = {
        0, 1, 900, 40000, 65535, 65536, STAGE_BLOCK_SIZE, 2 * STAGE_BLOCK_SIZE + 1};
    static const mode_t modes[] = {0755, 0700, 0555, 0750, 0644, 0400};
    assert_int_equal(mkdir(path, S_IRWXU), 0);
    for (uint32_t i = roll(seed, 9); i; i--) {
        char *child = mem_format("%s/%s%u", path, names[roll(seed, COUNT_OF(names))], i);
        uint32_t kind = roll(seed, 6), size = sizes[roll(seed, 1 + roll(seed, COUNT_OF(sizes)))];
        if (kind == 0)
            assert_int_equal(symlink(roll(seed, 2) ? "../nowhere" : "/", child), 0);
        else if (kind < 3 && depth < 3)
            make_tree(child, depth + 1, seed);
        else
            make_file(child, (struct bytes){noise + roll(seed, 1000), size},
                      modes[roll(seed, COUNT_OF(modes))]);
        free(child);
    }
    assert_int_equal(chmod(path, modes[roll(seed, 4)]), 0);
}

TEST(a_tree_arrives_with_its_bytes_modes_times_and_links_also_over_an_earlier_copy)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)roll(&seed, 256);
    for (int round = 0; round < 20; round++) {
        char *scratch = scratch_enter();
        is_like_nfs = round % 4 >= 2;
        make_tree("from", 0, &seed);
        for (int i = 0; i <= round % 2; i++)
            copy("from", "deep/to", NULL);
        assert_shell("diff -r --no-dereference from deep/to && "
                     "list() { find $1 -type l -printf '%P %l\\n' -o -printf '%P %m %T@\\n' | "
                     "LC_ALL=C sort; } && "
                     "[ \"$(list from)\" = \"$(list deep/to)\" ]");
        scratch_leave(scratch);
    }
}

TEST(small_files_share_blocks_and_one_more_changes_few)
{
    enum { FILES = 1500 };
    static struct digest before[FILES], after[FILES];
    char *scratch = scratch_enter();
    assert_int_equal(mkdir("from", S_IRWXU), 0);
    for (int i = 0; i < FILES; i++)
        make_file(phrase_format("from/%d", i).text, bytes_of(phrase_format("%d", i).text), S_IRUSR);
    size_t count = copy("from", "to", before), known = 0;
    make_file("from/10a", bytes_of("new"), S_IRUSR);
    size_t new_count = copy("from", "to", after);
    for (size_t i = 0; i < new_count; i++)
        known += memmem(before, count * sizeof *before, &after[i], sizeof *after) != NULL;
    assert_in_range(count, 5, FILES / 30);
    assert_in_range(new_count - known, 1, 2);
    scratch_leave(scratch);
}

TEST(a_source_that_changes_is_refused_and_leaves_no_partial_file)
{
    static const char *const changes[] = {"echo more >>from", "truncate -s 5 from",
                                          "touch -r from time && printf x | dd of=from "
                                          "conv=notrunc status=none && touch -r time from"};
    for (size_t i = 0; i < 2 * COUNT_OF(changes); i++) {
        is_like_nfs = i % 2;
        char *scratch = scratch_enter();
        struct transfer transfer;
        struct offer offer;
        make_file("from", (struct bytes){noise, sizeof noise}, S_IRWXU);
        assert_shell(
            "mkdir to && echo old >to/file && sleep 0.02"); /* for a coarse clock to tick */
        begin(&transfer, "from", "to/file");
        assert_works(move_block(&transfer, &offer), error);
        assert_shell(is_like_nfs ? "[ -f to/.pando-* ]" : "[ $(ls -A to) = file ]");
        assert_shell(changes[i / 2]);
        assert_int_equal(move_block(&transfer, &offer), -1);
        assert_contains(error.text, "from changed while it was read");
        end(&transfer);
        assert_shell("[ \"$(ls -A to) $(cat to/file)\" = 'file old' ]");
        scratch_leave(scratch);
    }
}

TEST(a_walk_refuses_pipes_and_what_is_over_its_limits)
{
    char *scratch = scratch_enter();
    assert_shell("mkdir pipes && mkfifo pipes/p && mkdir -p $(printf 'd/%.0s' $(seq 257))");
    const struct {
        const char *source, *fault;
        uint32_t count;
    } cases[] = {{"pipes", "pipes/p is a pipe"},
                 {"d", "limit of 256"},
                 {"missing", "cannot read missing"},
                 {"pipes", "limit of 1000000", WALK_MAX_ENTRIES - 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct msg entries = {0};
        uint32_t count = cases[i].count;
        assert_int_equal(
            walk_item(&(struct item){ITEM_PATH, cases[i].source}, &entries, &count, &error), -1);
        assert_contains(error.text, cases[i].fault);
        msg_release(&entries);
    }
    copy("d/d", "deepest", NULL);
    scratch_leave(scratch);
}

#define FILE_NAMED(name)              \
    {                                 \
        ENTRY_FILE, name, "", 0644, 1 \
    }
#define FOLDER(name)                 \
    {                                \
        ENTRY_FOLDER, name, "", 0755 \
    }
#define END(name)                           \
    {                                       \
        ENTRY_END_OF_FOLDER, name, "", 0777 \
    }
#define LINK(name, target)       \
    {                            \
        ENTRY_LINK, name, target \
    }

TEST(no_name_or_link_leads_outside_the_place)
{
    static const struct {
        const char *name, *fault; /* none if the entries are to be taken */
        struct entry entries[5];
    } cases[] = {
        {"top", "no name", {FILE_NAMED("../outside/new")}},
        {"top", "no name", {FILE_NAMED("old_link/new")}},
        {"top", "no name", {FOLDER(".."), FOLDER("outside"), FILE_NAMED("new")}},
        {"top", "no name", {FOLDER("."), END("."), FILE_NAMED("new")}},
        {"top", "no name", {LINK("../outside/new", "x")}},
        {"..", "no name", {FOLDER(""), FILE_NAMED("new")}},
        {"../outside/new", "no name", {FILE_NAMED("")}},
        {"/new", "no name", {FILE_NAMED("")}},
        {"", "no name", {FILE_NAMED("")}},
        {"top", "leads out", {FOLDER(""), END(""), END("up"), FILE_NAMED("new")}},
        {"", "leads out", {FOLDER(""), END("up"), FILE_NAMED("new")}},
        {"top", "do not fit", {{ENTRY_FILE, "a", "", 0644, 2}, FILE_NAMED("b")}},
        {"top", "more content", {FOLDER("")}},
        {"top",
         "is a link",
         {LINK("way", "../outside"), FOLDER("way"), FILE_NAMED("new"), END("way")}},
        {"top", NULL, {LINK("way", "../outside/file"), FILE_NAMED("way")}},
        {"top", "is a link", {FOLDER("old_link"), FILE_NAMED("new"), END("old_link")}},
        {"top", NULL, {FILE_NAMED("old_file_link")}},
        {"top", NULL, {FILE_NAMED("hard_link")}},
        {"old_link/new", "is a link", {FILE_NAMED("")}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *scratch = scratch_enter();
        struct msg entries = {0};
        assert_shell(
            "mkdir -m 700 place outside && echo safe >outside/file && ln -s ../outside "
            "place/old_link && "
            "ln -s ../outside/file place/old_file_link && ln outside/file place/hard_link");
        for (const struct entry *entry = cases[i].entries; entry->name; entry++)
            entry_put(&entries, entry);
        struct unpacker *unpacker = unpacker_create("place", cases[i].name, &error);
        int result =
            unpacker ? unpacker_add(unpacker, msg_bytes(&entries), bytes_of("x"), &error) : -1;
        assert_contains(result < 0 ? error.text : "taken",
                        cases[i].fault ? cases[i].fault : "taken");
        unpacker_destroy(unpacker);
        msg_release(&entries);
        assert_shell("[ \"$(echo * outside/* $(cat outside/file) $(stat -c %a outside))\" = "
                     "'outside place outside/file safe 700' ]");
        scratch_leave(scratch);
    }
}

TEST(hosts_that_share_a_file_system_can_write_one_read_only_folder)
{
    enum { NOBODY = 65534 };
    uid_t user = geteuid();
    is_like_nfs = false;
    assert_int_equal(seteuid(user ? user : NOBODY), 0);
    char *scratch = scratch_enter();
    struct transfer slow;
    struct offer offer;
    assert_true(mkdir("from", S_IRWXU) == 0 && symlink("big", "from/link") == 0);
    make_file("from/big", (struct bytes){noise, sizeof noise}, S_IRUSR);
    make_file("from/small", bytes_of("x"), S_IRUSR);
    assert_int_equal(chmod("from", S_IRUSR | S_IXUSR), 0);
    for (begin(&slow, "from", "to"); !packer_is_done(slow.packer);) {
        copy("from", "to", NULL);
        assert_works(move_block(&slow, &offer), error);
        is_like_nfs = !is_like_nfs;
    }
    end(&slow);
    assert_int_equal(seteuid(user), 0);
    assert_shell("diff -r from to && [ $(stat -c %a to) = 500 ]");
    scratch_leave(scratch);
}

static int ask(struct sink *sink, struct msg *request)
{
    struct msg_reader reader;
    struct msg reply = {0};
    assert_works(msg_open(&reader, msg_bytes(request), &error), error);
    int result = sink_handle(sink, &reader, &reply, &error);
    msg_release(&reply);
    msg_release(request);
    return result;
}

TEST(content_that_does_not_match_its_hash_is_neither_written_nor_kept)
{
    char *scratch = scratch_enter();
    struct assignment assignment = {
        .spec.staging = {.destination = scratch, .cache = scratch, .cache_limit = 1 << 20},
        .slots = slot};
    struct sink *sink = sink_create(&assignment);
    struct msg request = msg_begin(MSG_STAGE_PLAN, 1), entries = {0};
    plan_put(&request, &(struct plan){0, &(struct item){ITEM_PATH, "/from", "to", .size = 1}, 1});
    assert_works(ask(sink, &request), error);
    entry_put(&entries, &(struct entry)FILE_NAMED(""));
    request = msg_begin(MSG_WORKER_WRITE, 1);
    offer_put(&request, &(struct offer){.size = 1,
                                        .digest = digest_of(bytes_of("x")),
                                        .entries = msg_bytes(&entries)});
    *slot = 'y';
    assert_int_equal(ask(sink, &request), -1);
    assert_contains(error.text, "a part of /from does not match its hash");
    sink_destroy(sink);
    msg_release(&entries);
    assert_shell("[ -z \"$(find . -type f)\" ]");
    scratch_leave(scratch);
}
