/* Published names, which the launcher keeps. A word of PMI-1 cannot hold every character, so some
 * travel as %XX. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/mpi/dynamic/internal.h"

enum { LONGEST_TEXT = 1024 };

struct word {
    char text[3 * LONGEST_TEXT + 1];
};

static int escape(const char *text, const char *what, int class, struct word *word,
                  struct error *error)
{
    if (!*text || strlen(text) > LONGEST_TEXT)
        return error_raise(error, class, "the name of the %s has %zu characters; expected 1 to %d",
                           what, strlen(text), LONGEST_TEXT);
    char *at = word->text;
    for (const unsigned char *each = (const unsigned char *)text; *each; each++)
        at += sprintf(at, *each <= ' ' || *each > '~' || strchr("%=", *each) ? "%%%02X" : "%c",
                      *each);
    return 0;
}

/* False if there is too little room. */
static bool unescape(const char *word, char *text, size_t room)
{
    for (size_t size = 0; size < room; size++, word++) {
        text[size] = *word;
        if (!*word)
            return true;
        if (*word == '%' && isxdigit((unsigned char)word[1]) && isxdigit((unsigned char)word[2])) {
            text[size] = (char)strtol((char[]){word[1], word[2], '\0'}, NULL, 16);
            word += 2;
        }
    }
    return false;
}

/* A launcher that has refused is still there. Any other failure is the job's. */
static int refusal(const struct pmi_client *launcher, int class, const char *service,
                   const char *state, struct error *error)
{
    if (launcher->launcher != PMI_LAUNCHER_NONE && pmi_wire_succeeded(&launcher->wire))
        return -1;
    return error_raise(error, class, "the service '%s' %s", error_excerpt(service).text, state);
}

/* Nothing can have been published to a launcher that has not been started. */
static struct pmi_client *launcher_so_far(struct world *world)
{
    return world->dynamic && world->dynamic->launcher ? world->dynamic->launcher : world->pmi;
}

int service_publish(struct world *world, const char *service, const char *port, struct error *error)
{
    struct word key, value;
    if (escape(service, "service", ERR_SERVICE, &key, error) < 0 ||
        escape(port, "port", ERR_PORT, &value, error) < 0)
        return -1;
    struct pmi_client *launcher = dynamic_launcher(world, error);
    if (!launcher)
        return error_raise(error, ERR_SERVICE, "%s", error->text);
    if (pmi_client_publish(launcher, key.text, value.text, error) < 0)
        return refusal(launcher, ERR_SERVICE, service, "is published already", error);
    return 0;
}

int service_unpublish(struct world *world, const char *service, const char *port,
                      struct error *error)
{
    struct pmi_client *launcher = launcher_so_far(world);
    struct word key, value;
    struct bytes found;
    if (escape(service, "service", ERR_SERVICE, &key, error) < 0 ||
        escape(port, "port", ERR_SERVICE, &value, error) < 0)
        return -1;
    if (pmi_client_lookup(launcher, key.text, &found, error) < 0)
        return refusal(launcher, ERR_SERVICE, service, "is not published", error);
    if (found.size != strlen(value.text) || memcmp(found.data, value.text, found.size) != 0)
        return error_raise(error, ERR_SERVICE, "the service '%s' is published with another port",
                           error_excerpt(service).text);
    if (pmi_client_unpublish(launcher, key.text, error) < 0)
        return refusal(launcher, ERR_SERVICE, service, "was published by another job", error);
    return 0;
}

int service_look_up(struct world *world, const char *service, char *port, size_t room,
                    struct error *error)
{
    struct pmi_client *launcher = launcher_so_far(world);
    struct word key;
    struct bytes found;
    if (escape(service, "service", ERR_NAME, &key, error) < 0)
        return -1;
    if (pmi_client_lookup(launcher, key.text, &found, error) < 0)
        return refusal(launcher, ERR_NAME, service, "is not published", error);
    if (!unescape(found.data, port, room))
        return error_raise(error, ERR_NAME, "the port of the service '%s' has over %zu characters",
                           error_excerpt(service).text, room - 1);
    return 0;
}
