#include "pm/booted/host_check.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "pm/process/descriptors.h"
#include "pm/process/inspect.h"
#include "pm/services/ranks.h"

#define RDMA_DEVICES "/sys/class/infiniband/"

/* Common MPI libraries register several times this much for their own buffers. */
enum { LEAST_LOCKED_MIB = 64 };

struct report {
    struct msg *records;
    uint32_t id;
};

/* With no remedy, all is well. */
PRINTF_LIKE(4, 5)
static void note(const struct report *report, enum check_topic topic, const char *remedy,
                 const char *format, ...)
{
    struct phrase text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    check_record_put(report->records,
                     &(struct check_record){report->id, topic, text.text, remedy ? remedy : ""});
}

static void check_children(const struct job_site *site, struct msg *records)
{
    for (const struct peer *peer = tree_peers(site->tree); peer; peer = peer->next) {
        struct report report = {records, peer->first};
        if (peer->kind != PEER_CHILD || !peer->link)
            continue;
        note(&report, CHECK_LOGIN, NULL,
             peer->is_proxied ? "works, but only from the launch host" : "works");
        note(&report, CHECK_LINK, NULL,
             link_is_over_tcp(peer->link) ? "TCP"
                                          : "over ssh, as no TCP address of the parent answers");
    }
}

static bool is_usable(const char *path, mode_t kind)
{
    struct stat file;
    if (stat(path, &file) < 0 || access(path, X_OK) < 0)
        return false;
    errno = kind == S_IFDIR ? ENOTDIR : EISDIR;
    return (file.st_mode & S_IFMT) == kind;
}

static void check_directory(const struct report *report, const char *directory)
{
    if (is_usable(directory, S_IFDIR))
        note(report, CHECK_DIRECTORY, NULL, "%s", directory);
    else
        note(report, CHECK_DIRECTORY, "mount or make it there, or name another with -wdir",
             "%s: %s", directory, strerror(errno));
}

static void check_interpreter(const struct report *report, const char *path)
{
    struct kernel_line start = kernel_line_read("%s", path);
    char *interpreter =
        text_starts(start.text, "#!") ? start.text + 2 + strspn(start.text + 2, " \t") : NULL;
    if (interpreter)
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (interpreter && !is_usable(interpreter, S_IFREG))
        note(report, CHECK_PROGRAM, "install that, or correct the #! line, which may end in a CR",
             "%s needs %s: %s", path, error_excerpt(interpreter).text, strerror(errno));
    else
        note(report, CHECK_PROGRAM, NULL, "%s", path);
}

static void check_program(const struct report *report, const struct query *query)
{
    const char *argv[] = {query->program, NULL};
    struct program program = program_make(argv, query->search);
    char *found = NULL;
    int cause = ENOENT;
    for (char **path = program.paths; *path && !found; path++) {
        char *whole = **path == '/' ? mem_string(*path)
                                    : mem_format("%s/%s", query->directory,
                                                 *path + (text_starts(*path, "./") ? 2 : 0));
        found = is_usable(whole, S_IFREG) ? whole : NULL;
        cause = errno == ENOENT ? cause : errno;
        if (!found)
            free(whole);
    }
    if (found)
        check_interpreter(report, found);
    else
        note(report, CHECK_PROGRAM,
             cause == ENOENT ? "put it on a shared file system, or send it with --bcast"
                             : "make it an executable file",
             "%s: %s", query->program, strerror(cause));
    free(found);
    program_release(&program);
}

static void check_descriptors(const struct report *report, const struct orders *orders)
{
    struct error error;
    uint32_t slots = orders->hosts[0].slots;
    if (descriptors_reserve(orders, ranks_descriptors(slots), &error) == 0)
        note(report, CHECK_DESCRIPTORS, NULL, "enough for a rank in each slot");
    else
        note(report, CHECK_DESCRIPTORS,
             "raise nofile in /etc/security/limits.conf, or use fewer slots", "%u ranks: %s", slots,
             error.text);
}

/* Returns whether there is any. A port that is down beside an active one is often just not cabled.
 */
static bool check_rdma_ports(const struct report *report)
{
    glob_t ports;
    struct phrase list = {""};
    bool has_any = glob(RDMA_DEVICES "*/ports/*", 0, NULL, &ports) == 0, has_active = false;
    for (size_t i = 0; has_any && i < ports.gl_pathc; i++) {
        const char *path = ports.gl_pathv[i], *device = path + strlen(RDMA_DEVICES);
        struct kernel_line line = kernel_line_read("%s/state", path); /* "4: ACTIVE" */
        const char *state = line.text + strspn(line.text, "0123456789: ");
        has_active |= text_is(state, "ACTIVE");
        list = phrase_format("%s%s%.*s port %s %s", list.text, i ? ", " : "",
                             (int)strcspn(device, "/"), device, basename(path), state);
    }
    globfree(&ports);
    note(report, CHECK_RDMA,
         has_any && !has_active
             ? "check the cable, the interface (ip link) and, for InfiniBand, the subnet manager"
             : NULL,
         "%s", has_any ? list.text : "no device");
    return has_any;
}

static void check_locked_memory(const struct report *report, bool has_rdma)
{
    static const char remedy[] =
        "RDMA needs more; set memlock to unlimited in /etc/security/limits.conf, or LimitMEMLOCK "
        "for the service that starts jobs";
    struct rlimit limit = {0};
    (void)getrlimit(RLIMIT_MEMLOCK, &limit); /* it fails only for a bad resource */
    if (limit.rlim_max == RLIM_INFINITY)
        note(report, CHECK_LOCKED_MEMORY, NULL, "unlimited");
    else
        note(report, CHECK_LOCKED_MEMORY,
             has_rdma && limit.rlim_max >> 20 < LEAST_LOCKED_MIB ? remedy : NULL, "%" PRIu64 " KiB",
             (uint64_t)limit.rlim_max >> 10);
}

void host_check_write(const struct job_site *site, const struct query *query, struct msg *records)
{
    struct report report = {records, site->orders->id};
    check_children(site, records);
    if (!site->orders->hosts[0].slots)
        return;
    note(&report, CHECK_VERSION,
         text_is(query->version, PACKAGE_VERSION) ? NULL
                                                  : "install the launch host's version there",
         PACKAGE_VERSION "%s", site->deployment ? ", as a copy that Pando has sent there" : "");
    check_directory(&report, query->directory);
    if (*query->program)
        check_program(&report, query);
    check_descriptors(&report, site->orders);
    check_locked_memory(&report, check_rdma_ports(&report));
}
