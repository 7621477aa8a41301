#include "tests/unit/channel_rig.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

/* An emulated processor needs longer. */
static unsigned deadline_s(void)
{
    const char *text = getenv("DEADLINE");
    return text ? (unsigned)strtoul(text, NULL, 10) : 30;
}

void end_open(struct end *end, const char *name)
{
    struct error error;
    alarm(deadline_s()); /* a hang ends the program */
    assert_works(settings_read(&end->settings, &error), error);
    end->settings.transport = TRANSPORT_TCP;
    end->settings.tcp_interface = "lo";
    end->pmi = pmi_client_create(&error);
    assert_non_null(end->pmi);
    assert_int_equal(end->pmi->launcher, PMI_LAUNCHER_NONE);
    snprintf(end->pmi->kvsname, sizeof end->pmi->kvsname, "%s", name);
    end->channel = channel_create(end->pmi, &end->settings, &error);
    assert_non_null(end->channel);
    end->self = channel_self(end->channel);
}

void end_close(struct end *end)
{
    channel_destroy(end->channel);
    pmi_client_destroy(end->pmi);
}

static void introduce(struct end *end, struct end *other)
{
    struct error error;
    struct contact contact;
    struct process process;
    assert_works(channel_contact(other->channel, &contact, &error), error);
    assert_int_equal(channel_introduce(end->channel, contact.text, &process, &error), 1);
    assert_true(process_equal(process, other->self));
    channel_hold(end->channel, process, HOLD_FIRM);
}

void ends_introduce(struct end *one, struct end *other)
{
    introduce(one, other);
    introduce(other, one);
}

void end_send(struct end *end, struct transfer *send, const struct end *to, bool synchronous)
{
    struct error error;
    assert_works(channel_send(end->channel, send, to->self, synchronous, &error), error);
}

void end_receive(struct end *end, struct transfer *receive)
{
    struct error error;
    assert_works(channel_receive(end->channel, receive, &error), error);
}

void end_poll(struct end *end)
{
    struct error error;
    assert_works(channel_progress(end->channel, false, &error), error);
}

void ends_finish(struct end *one, struct end *other, const struct transfer *transfer)
{
    while (!transfer->done) {
        end_poll(one);
        end_poll(other);
    }
}
