/* Output as the elements of Open MPI's XML, one for each line. The document is well formed whatever
 * ranks print: bytes that XML cannot hold become U+FFFD. */
#ifndef PANDO_LAUNCHER_TERMINAL_XML_H
#define PANDO_LAUNCHER_TERMINAL_XML_H

#include "common/basics.h"
#include "launcher/terminal/pattern.h"

#define XML_OPENING "<mpirun>\n"
#define XML_CLOSING "</mpirun>\n"

/* The start of a character whose end a stream has yet to bring. NULL is an empty set of them. */
struct xml_remnant;

/* The caller frees both. The first may be empty. */
char *xml_of_output(struct xml_remnant **remnants, const struct speaker *speaker, bool is_stamped,
                    struct bytes text);
char *xml_of_message(const char *lines);
void xml_release(struct xml_remnant **remnants);

#endif
