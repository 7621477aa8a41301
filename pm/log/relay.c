#include "pm/log/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/console_address.h"

#define MARKER "pando-event:"

enum { BASE64 = sodium_base64_VARIANT_ORIGINAL, LAST_STEPS = 16, LAST_DETAILS = 8 };

/* If that fails, there is nobody left to tell. */
static bool write_whole(int fd, struct bytes bytes)
{
    return TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.size)) == (ssize_t)bytes.size;
}

/* In one write, since under Slurm many daemons share the stream. */
void relay_send(const struct log_event *event)
{
    char line[PIPE_BUF] = MARKER, *code = line + strlen(MARKER);
    size_t room = sizeof line - sizeof MARKER;
    struct msg record = {0};
    log_event_put(&record, event);
    if (sodium_base64_encoded_len(record.size, BASE64) <= room) {
        sodium_bin2base64(code, room, (unsigned char *)record.data, record.size, BASE64);
        line[strlen(line)] = '\n';
        write_whole(STDERR_FILENO, bytes_of(line));
    }
    msg_release(&record);
}

/* The root of a job's own tree has its user's standard error. That of a booted tree has none. */
static void pass_toward_user(const struct orders *own, const struct log_event *event)
{
    if (own->id)
        relay_send(event);
    else if (!orders_are_booted(own))
        write_whole(STDERR_FILENO, bytes_of(log_event_format(event, false).text));
}

void relay_receive(struct log *log, const struct orders *own, char *line)
{
    char *marker = strstr(line, MARKER), record[PIPE_BUF];
    size_t size;
    if (!marker)
        return;
    const char *code = marker + strlen(MARKER);
    *marker = '\0';
    if (sodium_base642bin((unsigned char *)record, sizeof record, code, strlen(code), "\r", &size,
                          NULL, BASE64) < 0)
        return;
    struct msg_reader fields = msg_open_fields((struct bytes){record, size});
    struct log_event event = log_event_get(&fields);
    if (fields.malformed)
        return;
    log_add_event(log, event);
    if (event.has_crashed && !orders_are_booted(own) && log_admits_crash_event(log))
        pass_toward_user(own, &event);
}

/* Without those that it has only heard of another crash. */
static struct msg last_events(const struct log *log)
{
    struct log_entry entry;
    struct msg last = {0};
    int to_skip[] = {[LOG_STEP] = -LAST_STEPS, [LOG_DETAIL] = -LAST_DETAILS};
    for (struct log_cursor cursor = {0}; log_read(log, &cursor, LOG_DETAIL, &entry);)
        to_skip[entry.event.level] += !entry.event.has_crashed;
    for (struct log_cursor cursor = {0}; log_read(log, &cursor, LOG_DETAIL, &entry);) {
        if (entry.event.has_crashed || to_skip[entry.event.level]-- > 0)
            continue;
        entry.event.has_crashed = true;
        log_event_put(&last, &entry.event);
    }
    return last;
}

/* To be freed, or NULL if the daemon has no console. */
static char *crash_path(const struct orders *own)
{
    const struct tree_settings *settings = &own->settings;
    struct console_address address;
    struct error unused;
    if (!orders_are_booted(own) || (own->id && settings->starter == STARTER_LOCAL) ||
        console_address_make(&address, settings->console_base, settings->name, settings->allocation,
                             &unused) < 0)
        return NULL;
    int directory = console_address_open_directory(&address, &unused);
    char *path = directory < 0 ? NULL : mem_string(console_address_crash_path(&address).text);
    fd_close(&directory);
    return path;
}

static void leave_file(const struct orders *own, struct bytes events)
{
    char *path = crash_path(own);
    int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    if (fd >= 0)
        write_whole(fd, events);
    fd_close(&fd);
    free(path);
}

void relay_forget_crash(const struct orders *own)
{
    char *path = crash_path(own);
    if (path)
        (void)unlink(path); /* most often there is none */
    free(path);
}

void relay_report_crash(const struct log *log, const struct orders *own, int wait_status)
{
    if (log_is_closed(log))
        return;
    struct phrase how;
    if (WIFSIGNALED(wait_status))
        how = phrase_format("was killed by %s%s", error_signal_name(WTERMSIG(wait_status)).text,
                            WCOREDUMP(wait_status) ? " (core dumped)" : "");
    else
        how = phrase_format("crashed with status %d", WEXITSTATUS(wait_status));
    /* By now others have logged the loss, which must not come before its cause. */
    how = phrase_format("the daemon %s, %.3f s after these, its last events", how.text,
                        (double)(log_now(log) - log_latest(log)) / 1e9);
    struct msg last = last_events(log);
    log_event_put(&last, &(struct log_event){LOG_STEP, LOG_OF_CRASH, .has_crashed = true,
                                             .time_ns = log_latest(log) + 1,
                                             .host = own->hosts[0].name, .text = how.text});
    leave_file(own, msg_bytes(&last));
    struct log_events events = log_events_sorted(msg_bytes(&last));
    for (size_t i = 0; i < events.count; i++)
        pass_toward_user(own, &events.list[i]);
    free(events.list);
    msg_release(&last);
}
