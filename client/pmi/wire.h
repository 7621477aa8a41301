/* A rank's connection to a PMI server: requests out, parsed replies in. */
#ifndef PANDO_CLIENT_PMI_WIRE_H
#define PANDO_CLIENT_PMI_WIRE_H

#include "common/basics.h"
#include "common/wire/pmi2_message.h"
#include "common/wire/pmi_line.h"

struct pmi_wire {
    int fd;
    bool owns_fd;
    bool is_awaited;       /* the launcher has said that a post of this rank is */
    int passed_fd;         /* the last descriptor that came with a line, or -1 */
    struct pmi_line reply; /* lasts until the next line is received */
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

/* Whether a whole line has been read ahead. */
bool pmi_wire_has_line(const struct pmi_wire *wire);
/* Blocks for the next line, and yields its command. */
int pmi_wire_next(struct pmi_wire *wire, const char **command, struct error *error);
/* The same for a line that must have this command. Answers that nobody awaits any more are skipped.
 */
int pmi_wire_receive(struct pmi_wire *wire, const char *command, struct error *error);
/* Whether the server says in that line that the request worked. */
bool pmi_wire_succeeded(const struct pmi_wire *wire);
/* Receives, and fails unless the request worked. */
int pmi_wire_expect(struct pmi_wire *wire, const char *command, struct error *error);

#endif
