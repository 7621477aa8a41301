/* A rank's connection to a PMI server: requests out, parsed replies in. */
#ifndef PANDO_CLIENT_PMI_WIRE_H
#define PANDO_CLIENT_PMI_WIRE_H

#include "common/basics.h"
#include "common/wire/pmi2_message.h"
#include "common/wire/pmi_line.h"

/* A line that came unasked: the answer to an ask, or a word from another rank. */
struct pmi_news {
    struct pmi_news *prev, *next;
    bool is_answer, has_value;
    uint32_t rank;
    char value[];
};

struct pmi_wire {
    int fd;
    bool owns_fd;
    bool is_awaited;       /* the launcher has said that a post of this rank is */
    int passed_fd;         /* the last descriptor that came with a line, or -1 */
    struct pmi_line reply; /* lasts until the next line is received */
    struct pmi_news *news; /* the oldest first */
    size_t start, end;
    char input[PMI2_MAX_MESSAGE];
};

void pmi_wire_adopt(struct pmi_wire *wire, int fd);
/* `address` is host:port. */
int pmi_wire_dial(struct pmi_wire *wire, const char *address, struct error *error);
void pmi_wire_close(struct pmi_wire *wire);

int pmi_wire_write(struct pmi_wire *wire, struct bytes bytes, struct error *error);
/* Blocks for the next message of PMI-2, which lasts until the one after. */
int pmi_wire_next_message(struct pmi_wire *wire, struct pmi2_message *message, struct error *error);

/* Adds the newline. */
int pmi_wire_send(struct pmi_wire *wire, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Whether something has been read, and not yet been dealt with. */
bool pmi_wire_has_news(const struct pmi_wire *wire);
/* Reads what has come, and does not wait for more. A line that is no news is an error, but for the
 * release of a barrier. */
int pmi_wire_read_news(struct pmi_wire *wire, bool *released, struct error *error);
/* The oldest, which the caller frees, or NULL. */
struct pmi_news *pmi_wire_take_news(struct pmi_wire *wire);
/* Blocks for the next reply, which must have this command. News that comes before it is kept. */
int pmi_wire_receive(struct pmi_wire *wire, const char *command, struct error *error);
/* Whether the server says in that line that the request worked. */
bool pmi_wire_succeeded(const struct pmi_wire *wire);
/* Receives, and fails unless the request worked. */
int pmi_wire_expect(struct pmi_wire *wire, const char *command, struct error *error);

#endif
