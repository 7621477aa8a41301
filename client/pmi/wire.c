#include "client/pmi/wire.h"

#include <errno.h>
#include <netdb.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <utlist.h>

void pmi_wire_adopt(struct pmi_wire *wire, int fd)
{
    wire->fd = fd;
    wire->owns_fd = wire->is_awaited = false;
    wire->passed_fd = -1;
    wire->news = NULL;
    wire->start = wire->end = 0;
}

int pmi_wire_dial(struct pmi_wire *wire, const char *address, struct error *error)
{
    pmi_wire_adopt(wire, -1);
    wire->owns_fd = true;
    const char *port = strrchr(address, ':');
    if (!port)
        return error_set(error, "expected host:port in PMI_PORT, not '%s'",
                         error_excerpt(address).text);
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(port - address), address);
    struct addrinfo *targets;
    int cause =
        getaddrinfo(host, port + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &targets);
    if (cause)
        return error_set(error, "cannot find the launcher at %s: %s", address, gai_strerror(cause));
    for (struct addrinfo *target = targets; target && wire->fd < 0; target = target->ai_next) {
        wire->fd = socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (wire->fd < 0 || connect(wire->fd, target->ai_addr, target->ai_addrlen) < 0) {
            error_format_errno(error, "cannot reach the launcher at %s", address);
            fd_close(&wire->fd);
        }
    }
    freeaddrinfo(targets);
    return wire->fd < 0 ? -1 : 0;
}

/* An inherited descriptor stays open, so that the rank can initialize again. */
void pmi_wire_close(struct pmi_wire *wire)
{
    if (wire->owns_fd)
        fd_close(&wire->fd);
    fd_close(&wire->passed_fd);
    while (wire->news)
        free(pmi_wire_take_news(wire));
}

int pmi_wire_send(struct pmi_wire *wire, struct error *error, const char *format, ...)
{
    char line[PMI_MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (size >= sizeof line || memchr(line, '\n', size))
        return error_set(error, "'%s' does not fit on one PMI line", error_excerpt(line).text);
    line[size++] = '\n';
    return pmi_wire_write(wire, (struct bytes){line, size}, error);
}

int pmi_wire_write(struct pmi_wire *wire, struct bytes bytes, struct error *error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(wire->fd, bytes.data + done, bytes.size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return error_errno(error, "cannot write to the launcher");
        done += (size_t)sent;
    }
    return 0;
}

static int read_more(struct pmi_wire *wire, int flags, struct error *error)
{
    wire->end -= wire->start;
    memmove(wire->input, wire->input + wire->start, wire->end);
    wire->start = 0;
    if (wire->end == sizeof wire->input)
        return error_set(error, "the launcher sent a line of over %zu bytes", sizeof wire->input);

    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec room = {wire->input + wire->end, sizeof wire->input - wire->end};
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(wire->fd, &message, MSG_CMSG_CLOEXEC | flags));
    if (got < 0 && errno == EAGAIN && flags & MSG_DONTWAIT)
        return 0;
    if (got < 0)
        return error_errno(error, "cannot read from the launcher");
    if (got == 0)
        return error_set(error, "the launcher has closed the connection");
    wire->end += (size_t)got;
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        fd_close(&wire->passed_fd);
        memcpy(&wire->passed_fd, CMSG_DATA(header), sizeof wire->passed_fd);
    }
    return 0;
}

int pmi_wire_next_message(struct pmi_wire *wire, struct pmi2_message *message, struct error *error)
{
    int size;
    while (!(size = pmi2_message_size(
                 (struct bytes){wire->input + wire->start, wire->end - wire->start}, error)))
        if (read_more(wire, 0, error) < 0)
            return -1;
    if (size < 0 || pmi2_message_parse(message, wire->input + wire->start, (size_t)size, error) < 0)
        return error_prefix(error, "bad reply from the launcher");
    wire->start += (size_t)size;
    return 0;
}

static bool has_line(const struct pmi_wire *wire)
{
    return memchr(wire->input + wire->start, '\n', wire->end - wire->start);
}

static int keep_news(struct pmi_wire *wire, bool is_answer, struct error *error)
{
    int rank;
    if (pmi_line_number(&wire->reply, "rank", 0, INT32_MAX, &rank, error) < 0)
        return -1;
    const char *value = pmi_line_find(&wire->reply, "value");
    size_t size = value ? strlen(value) + 1 : 0;
    struct pmi_news *news = malloc(sizeof *news + size);
    if (!news)
        return error_set(error, "out of memory");
    *news = (struct pmi_news){.is_answer = is_answer, .has_value = value, .rank = (uint32_t)rank};
    if (value)
        memcpy(news->value, value, size);
    DL_APPEND(wire->news, news);
    return 0;
}

/* Blocks for the next line. Its command is NULL if it was news. */
static int next_line(struct pmi_wire *wire, const char **command, struct error *error)
{
    char *end;
    while (!(end = memchr(wire->input + wire->start, '\n', wire->end - wire->start)))
        if (read_more(wire, 0, error) < 0)
            return -1;
    char *line = wire->input + wire->start;
    *end = '\0';
    wire->start = (size_t)(end + 1 - wire->input);
    if (pmi_line_parse(&wire->reply, line, error) < 0 ||
        pmi_line_text(&wire->reply, "cmd", command, error) < 0)
        return error_prefix(error, "bad reply from the launcher");
    bool is_answer = text_is(*command, "pando_answer"), is_word = text_is(*command, "pando_told");
    bool is_awaited = text_is(*command, "pando_awaited");
    wire->is_awaited |= is_awaited;
    if (is_answer || is_word || is_awaited)
        *command = NULL;
    return is_answer || is_word ? keep_news(wire, is_answer, error) : 0;
}

bool pmi_wire_has_news(const struct pmi_wire *wire)
{
    return wire->news || wire->is_awaited || (wire->start < wire->end && has_line(wire));
}

int pmi_wire_read_news(struct pmi_wire *wire, bool *released, struct error *error)
{
    if (!has_line(wire) && read_more(wire, MSG_DONTWAIT, error) < 0)
        return -1;
    for (const char *command; has_line(wire);) {
        if (next_line(wire, &command, error) < 0)
            return -1;
        if (command && !text_is(command, "barrier_out"))
            return error_set(error, "the launcher sent '%s' unasked", error_excerpt(command).text);
        *released |= command != NULL;
    }
    return 0;
}

struct pmi_news *pmi_wire_take_news(struct pmi_wire *wire)
{
    struct pmi_news *news = wire->news;
    if (news)
        DL_DELETE(wire->news, news);
    return news;
}

int pmi_wire_receive(struct pmi_wire *wire, const char *command, struct error *error)
{
    const char *found = NULL;
    while (!found)
        if (next_line(wire, &found, error) < 0)
            return -1;
    if (!text_is(found, command))
        return error_set(error, "the launcher sent '%s', not '%s'", error_excerpt(found).text,
                         command);
    return 0;
}

bool pmi_wire_succeeded(const struct pmi_wire *wire)
{
    const char *code = pmi_line_find(&wire->reply, "rc");
    return !code || text_is(code, "0");
}

int pmi_wire_expect(struct pmi_wire *wire, const char *command, struct error *error)
{
    if (pmi_wire_receive(wire, command, error) < 0)
        return -1;
    if (pmi_wire_succeeded(wire))
        return 0;
    const char *why = pmi_line_find(&wire->reply, "msg");
    why = why ? why : pmi_line_find(&wire->reply, "message");
    return error_set(error, "the launcher refused: %s", error_excerpt(why ? why : command).text);
}
