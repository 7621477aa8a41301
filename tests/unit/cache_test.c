/* A host's cache, on real files. */
#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "pm/cache/internal.h"
#include "tests/unit/scratch.h"

enum { SIZE = 1000, HELD = LABEL_SIZE + SIZE };

static struct error error;

struct block {
    char content[SIZE];
    struct digest digest;
};

static struct block block_of(char letter)
{
    struct block block;
    memset(block.content, letter, SIZE);
    block.digest = digest_of((struct bytes){block.content, SIZE});
    return block;
}

/* Each job begins at a later time on the coarse clock of files. */
static struct cache *begin_job(uint64_t blocks)
{
    struct timespec before, now = {0};
    assert_int_equal(clock_gettime(CLOCK_REALTIME, &before), 0);
    do
        assert_true(usleep(1000) == 0 && clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0);
    while (now.tv_sec == before.tv_sec ? now.tv_nsec <= before.tv_nsec
                                       : now.tv_sec < before.tv_sec);
    struct cache *cache = cache_open("base", blocks * HELD, true, &error);
    if (!cache)
        fail_msg("%s", error.text);
    return cache;
}

/* Whether the cache had it, as a sink would find out. */
static bool use(struct cache *cache, char letter)
{
    struct block block = block_of(letter);
    char found[SIZE];
    if (cache_get(cache, block.digest, found, SIZE))
        return memcmp(found, block.content, SIZE) == 0;
    cache_put(cache, block.digest, (struct bytes){block.content, SIZE}, "label", 0);
    return false;
}

/* A job uses these blocks, of which the cache must have those in capitals. */
static void run_job(uint64_t limit, const char *letters)
{
    struct cache *cache = begin_job(limit);
    for (const char *letter = letters; *letter; letter++)
        if (use(cache, (char)(*letter | ' ')) != (*letter < 'a'))
            fail_msg("wrong at %c of %s", *letter, letters);
    cache_close(cache);
}

static void assert_blocks(int count)
{
    assert_shell(phrase_format("[ $(ls -A base/*/blocks | wc -l) = %d ]", count).text);
}

TEST(the_least_recently_used_goes_first)
{
    static const char *const jobs[] = {"a", "b", "c", "A", "d", "CAD", "b"};
    char *scratch = scratch_enter();
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        run_job(3, jobs[i]);
    assert_blocks(3);
    run_job(1, "Bx");
    assert_blocks(1);
    run_job(0, "yy");
    assert_blocks(0);
    scratch_leave(scratch);
}

TEST(what_is_larger_than_the_cache_keeps_its_start_there)
{
    char *scratch = scratch_enter();
    run_job(3, "abcdef");
    run_job(3, "ABCdef");
    run_job(3, "ABCdef");
    scratch_leave(scratch);
}

TEST(a_corrupt_block_is_a_miss_and_is_replaced)
{
    static const char *const harms[] = {
        "printf x | dd of=$(echo base/*/blocks/*) bs=1 seek=700 conv=notrunc status=none",
        "truncate -s -1 base/*/blocks/*", "truncate -s 0 base/*/blocks/*"};
    char *scratch = scratch_enter();
    run_job(3, "a");
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        assert_shell(harms[i]);
        run_job(3, "aA");
        assert_blocks(1);
    }
    scratch_leave(scratch);
}

TEST(clearing_spares_what_is_in_use_and_what_is_another_hosts)
{
    char *scratch = scratch_enter();
    struct cache *running = begin_job(3), *twin = begin_job(3), *other = begin_job(3);
    use(running, 'a');
    assert_non_null(cache_job_folder(running, 0xa, &error));
    assert_non_null(cache_job_folder(twin, 0xa, &error));
    assert_shell("cd base/* && mkdir -p pando/used pando/idle jobs/killed/deep jobs/remote "
                 "jobs/new jobs/old && "
                 "ln -s $(uname -n) jobs/killed/host && ln -s elsewhere jobs/remote/host && "
                 "echo x | tee pando/idle/f >pando/used/f && chmod 0 jobs/killed/deep && touch -d "
                 "yesterday jobs/old");
    int held =
        cache_hold_deployment(phrase_format("%s/pando/used", cache_path(other)).text, &error);
    assert_works(held, error);
    cache_clear(other);
    assert_blocks(0);
    assert_shell("cd base/* && [ \"$(echo jobs/* pando/*)\" = 'jobs/a jobs/a1 jobs/new jobs/remote "
                 "pando/used' ]");
    fd_close(&held);
    cache_close(running);
    cache_close(twin);
    cache_clear(other);
    assert_shell("cd base/* && [ \"$(echo jobs/* pando/*)\" = 'jobs/new jobs/remote pando/*' ]");
    cache_close(other);
    scratch_leave(scratch);
}

TEST(a_folder_that_others_can_enter_or_a_link_is_refused)
{
    char *scratch = scratch_enter();
    assert_null(cache_open("base", 0, false, &error));
    assert_int_equal(error.code, ENOENT);
    run_job(3, "a");
    assert_shell("[ $(stat -c %a base/*) = 700 ] && chmod 750 base/*");
    assert_null(cache_open("base", 0, true, &error));
    assert_contains(error.text, "is not this user's alone");
    assert_shell(
        "name=$(echo base/*) && chmod 700 $name && mv $name moved && ln -s ../moved $name");
    assert_null(cache_open("base", 0, true, &error));
    scratch_leave(scratch);
}

/* Whether the folder of each of its jobs lasted. */
static bool fill(uint64_t seed)
{
    bool is_well = true;
    for (int job = 0; is_well && job < 10; job++) {
        struct cache *cache = cache_open("base", UINT64_C(8) * HELD, true, &error);
        const char *folder = cache ? cache_job_folder(cache, 1, &error) : NULL;
        for (int i = 0; folder && i < 20; i++)
            use(cache, (char)('a' + roll(&seed, 20)));
        is_well = folder && access(folder, F_OK) == 0;
        cache_close(cache);
    }
    return is_well;
}

TEST(several_jobs_fill_it_at_once)
{
    enum { FILLERS = 6 };
    char *scratch = scratch_enter();
    for (uint64_t i = 0; i < FILLERS; i++) {
        pid_t pid = fork();
        assert_true(pid >= 0);
        if (!pid)
            _exit(!fill(i));
    }
    for (int i = 0, status; i < FILLERS; i++)
        assert_true(wait(&status) > 0 && status == 0);
    assert_shell("cd base/*/blocks && [ $(ls -A | wc -l) -le 8 ] && [ -z \"$(ls -A ../jobs)\" ] && "
                 "for name in $(ls -A); do "
                 "[ \"$(tail -c 1000 $name | b2sum -l 256)\" = \"$name  -\" ] || exit; done");
    scratch_leave(scratch);
}
