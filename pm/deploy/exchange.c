#include "pm/deploy/exchange.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

#define MARKER "\001pando "

enum { LONGEST_LINE = 4096 };

void exchange_begin(const struct exchange *exchange, struct evbuffer *out)
{
    evbuffer_add(out, exchange->parcel->script, strlen(exchange->parcel->script));
}

static struct phrase describe_refusal(const char *why)
{
    return phrase_format("it lacks Pando " PACKAGE_VERSION ", and can take no copy: %s",
                         error_one_line(why).text);
}

/* An answer is the marker, a verb, the node's name and a text. */
static void hear(struct exchange *exchange, char *line)
{
    char *rest = strstr(line, MARKER);
    if (!rest)
        return;
    rest += strlen(MARKER);
    const char *verb = strsep(&rest, " "), *node = strsep(&rest, " ");
    if (!rest || !exchange->hosts)
        return;
    if (text_is(verb, "refuses")) {
        exchange->hosts--;
        exchange->refused(exchange->context, node, describe_refusal(rest).text);
        return;
    }
    exchange->answers++;
    exchange->takers += text_is(verb, "wants");
    if (text_is(verb, "ready") && text_starts(rest, "new") && !exchange->parcel->first_taker)
        exchange->parcel->first_taker = mem_string(exchange->host ? exchange->host : node);
}

bool exchange_advance(struct exchange *exchange, struct evbuffer *in, struct evbuffer *out)
{
    for (char *line; (line = evbuffer_readln(in, NULL, EVBUFFER_EOL_LF)); free(line))
        hear(exchange, line);
    if (evbuffer_get_length(in) > LONGEST_LINE)
        evbuffer_drain(in, evbuffer_get_length(in));
    if (exchange->answers < exchange->hosts)
        return false;
    if (exchange->has_sent)
        return true;
    evbuffer_add_printf(out, "%s\n", exchange->takers ? "files" : "none");
    if (!exchange->takers)
        return true;
    parcel_add_files(exchange->parcel, out);
    exchange->has_sent = true;
    exchange->answers = 0;
    return false;
}
