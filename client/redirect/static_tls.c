#include "client/redirect/static_tls.h"

#include <fcntl.h>
#include <limits.h>

#include "client/redirect/bare.h"
#include "client/redirect/elf_file.h"
#include "client/redirect/loaded.h"

#define VARIABLE "GLIBC_TUNABLES="
#define TUNABLE "glibc.rtld.optional_static_tls="

enum { DEFAULT_ROOM = 512 };

/* The last one counts. */
static size_t room_in(const char *tunables)
{
    long room = DEFAULT_ROOM;
    for (; *tunables; tunables++)
        bare_read_number(bare_after(tunables, TUNABLE), &room);
    return (size_t)room;
}

static void add_number(struct sentence *sentence, size_t number)
{
    size_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit; unit /= 10)
        sentence_add(sentence, (char[]){(char)('0' + number / unit % 10), '\0'});
}

/* Then the arguments no longer say how to run it. The auxiliary vector follows the environment. */
static bool is_run_by_loader_command(char **end_of_environment)
{
    const ElfW(auxv_t) *entry = (const ElfW(auxv_t) *)(end_of_environment + 1);
    while (entry->a_type != AT_NULL && entry->a_type != AT_BASE)
        entry++;
    return entry->a_type == AT_NULL || !entry->a_un.a_val;
}

/* If this returns, the loader says what is wrong. */
static void execute_again(const struct static_tls *tls, size_t count, char *setting)
{
    char program[PATH_MAX];
    char **environment = __builtin_alloca((count + 2) * sizeof *environment), **next = environment;
    long length = bare_syscall(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program,
                               sizeof program - 1, 0);
    if (length < 0 || is_run_by_loader_command(tls->environment + count))
        return;
    program[length] = '\0';
    for (size_t i = 0; i < count; i++)
        if (!bare_after(tls->environment[i], VARIABLE))
            *next++ = tls->environment[i];
    *next++ = setting;
    *next = NULL;
    (void)bare_syscall(SYS_execve, (long)program, (long)tls->argv, (long)environment, 0, 0);
}

void static_tls_admit(struct static_tls *tls, const struct link_map *object)
{
    /* The C library's has room of its own. */
    if (!*object->l_name || !(loaded_value(object, DT_FLAGS) & DF_STATIC_TLS) ||
        bare_starts_with_any(loaded_soname(object), "libc.so libm.so"))
        return;
    tls->needed += elf_file_tls_size(object->l_name);
    const char *tunables = "";
    size_t count = 0;
    for (; tls->environment[count]; count++)
        if (bare_after(tls->environment[count], VARIABLE))
            tunables = bare_after(tls->environment[count], VARIABLE);
    if (tls->needed <= room_in(tunables))
        return;
    struct sentence setting;
    sentence_clear(&setting);
    sentence_add(&setting, VARIABLE);
    sentence_add(&setting, tunables);
    sentence_add(&setting, *tunables ? ":" TUNABLE : TUNABLE);
    add_number(&setting, tls->needed + DEFAULT_ROOM);
    /* Or it has been cut short, and the next try would be no better. */
    if (room_in(setting.text) > tls->needed)
        execute_again(tls, count, setting.text);
}
