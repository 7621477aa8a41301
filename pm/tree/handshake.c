#include "pm/tree/handshake.h"

#include <endian.h>
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

#include "common/memory.h"

#define MAGIC "pando\0\r\n"

enum { DIGEST_SIZE = LINK_KEY_SIZE };

enum handshake_role { HANDSHAKE_AS_PARENT, HANDSHAKE_AS_CHILD };

/* The first two fields never change, so that any two versions can name each other. */
struct identity {
    char magic[8];
    uint32_t version, id, end; /* big-endian */
    unsigned char nonce[32];
};

struct greeting {
    struct identity identity;
    unsigned char proof[DIGEST_SIZE];
};

struct handshake {
    struct event_base *loop;
    struct link_fds fds;
    enum handshake_role role;
    const struct contact *parent;
    const struct orders *orders;
    handshake_ended_fn *ended;
    void *context;
    struct event *readable;

    struct identity sides[2]; /* by role */
    bool has_spoken;
    struct greeting incoming;
    size_t received;
    bool is_halt_note;
    int cause;
};

enum purpose { FOR_PROOF, FOR_KEY, FOR_HALT };

static enum handshake_role other_role(const struct handshake *handshake)
{
    return handshake->role == HANDSHAKE_AS_PARENT ? HANDSHAKE_AS_CHILD : HANDSHAKE_AS_PARENT;
}

static void derive(const struct handshake *handshake, enum purpose purpose,
                   enum handshake_role speaker, unsigned char digest[DIGEST_SIZE])
{
    unsigned char transcript[2 + sizeof handshake->sides] = {purpose, speaker};
    memcpy(transcript + 2, handshake->sides, sizeof handshake->sides);
    crypto_generichash(digest, DIGEST_SIZE, transcript, sizeof transcript,
                       handshake->orders->settings.secret, ORDERS_SECRET_SIZE);
}

/* It has no nonce of the reader's, so it can be replayed, but only to a tree that is halted. */
static void sign_halt(const struct orders *orders, const struct identity *identity,
                      unsigned char digest[DIGEST_SIZE])
{
    unsigned char transcript[1 + sizeof *identity] = {FOR_HALT};
    memcpy(transcript + 1, identity, sizeof *identity);
    crypto_generichash(digest, DIGEST_SIZE, transcript, sizeof transcript, orders->settings.secret,
                       ORDERS_SECRET_SIZE);
}

static void introduce(struct identity *own, const struct orders *orders)
{
    memcpy(own->magic, MAGIC, sizeof own->magic);
    own->version = htobe32(PROTOCOL_VERSION);
    own->id = htobe32(orders->id);
    own->end = htobe32(orders->id + orders->host_count);
    randombytes_buf(own->nonce, sizeof own->nonce);
}

void handshake_write_halt(int fd, const struct orders *orders)
{
    struct greeting note;
    introduce(&note.identity, orders);
    sign_halt(orders, &note.identity, note.proof);
    (void)!write(fd, &note, sizeof note);
}

/* A new stream has room for this. If it is broken, the next read says so. */
static void speak(struct handshake *handshake, bool with_proof)
{
    struct greeting greeting = {.identity = handshake->sides[handshake->role]};
    if (with_proof)
        derive(handshake, FOR_PROOF, handshake->role, greeting.proof);
    handshake->has_spoken =
        write(handshake->fds.out, &greeting, sizeof greeting) == sizeof greeting;
}

static int check_identity(const struct handshake *handshake, struct error *error)
{
    const struct identity *identity = &handshake->incoming.identity;
    if (memcmp(identity->magic, MAGIC, sizeof identity->magic) != 0)
        return error_set(error, "what answered is not Pando");
    if (be32toh(identity->version) != PROTOCOL_VERSION)
        return error_set(error, "the peer speaks protocol %u, and this daemon protocol %d",
                         be32toh(identity->version), PROTOCOL_VERSION);
    if (handshake->role == HANDSHAKE_AS_CHILD && be32toh(identity->id) != handshake->parent->id)
        return error_set(error, "another daemon answered");
    return 0;
}

static int check_proof(struct handshake *handshake, struct error *error)
{
    unsigned char expected[DIGEST_SIZE];
    derive(handshake, FOR_PROOF, other_role(handshake), expected);
    if (crypto_verify_32(expected, handshake->incoming.proof) == 0)
        return 0;
    sign_halt(handshake->orders, &handshake->incoming.identity, expected);
    handshake->is_halt_note = handshake->role == HANDSHAKE_AS_PARENT &&
                              crypto_verify_32(expected, handshake->incoming.proof) == 0;
    return handshake->is_halt_note ? 0
                                   : error_set(error, "the peer does not hold this tree's secret");
}

static int advance(struct handshake *handshake, bool *proved, struct error *error)
{
    ssize_t got = read(handshake->fds.in, (char *)&handshake->incoming + handshake->received,
                       sizeof handshake->incoming - handshake->received);
    handshake->cause = got > 0 ? ECONNREFUSED : got == 0 || errno == ECONNRESET ? 0 : errno;
    if (got == 0)
        return error_set(error, "the connection closed");
    if (got < 0)
        return loop_would_block() ? 0 : error_errno(error, "no connection");
    handshake->received += (size_t)got;
    if (handshake->received < sizeof handshake->incoming)
        return 0;

    handshake->received = 0;
    if (check_identity(handshake, error) < 0)
        return -1;
    handshake->sides[other_role(handshake)] = handshake->incoming.identity;
    if (!handshake->has_spoken) {
        speak(handshake, handshake->role == HANDSHAKE_AS_CHILD);
        return 0;
    }
    *proved = true;
    return check_proof(handshake, error);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct handshake *handshake = context;
    struct error error;
    bool proved = false;
    if (advance(handshake, &proved, &error) < 0)
        handshake->ended(handshake->context, handshake, error.text);
    else if (proved)
        handshake->ended(handshake->context, handshake, NULL);
}

struct handshake *handshake_start(struct event_base *loop, struct link_fds fds,
                                  const struct contact *parent, const struct orders *orders,
                                  handshake_ended_fn *ended, void *context)
{
    enum handshake_role role = parent ? HANDSHAKE_AS_CHILD : HANDSHAKE_AS_PARENT;
    struct handshake *handshake = mem_new(struct handshake);
    *handshake =
        (struct handshake){.loop = loop,
                           .fds = fds,
                           .role = role,
                           .parent = parent,
                           .orders = orders,
                           .ended = ended,
                           .context = context,
                           .readable = loop_watch(loop, fds.in, EV_READ, on_readable, handshake)};
    introduce(&handshake->sides[role], orders);
    if (role == HANDSHAKE_AS_PARENT)
        speak(handshake, false);
    loop_resume(handshake->readable);
    return handshake;
}

void handshake_destroy(struct handshake *handshake)
{
    if (!handshake)
        return;
    loop_free(&handshake->readable);
    link_fds_close(&handshake->fds);
    free(handshake);
}

uint32_t handshake_peer_range(const struct handshake *handshake, uint32_t *end)
{
    *end = be32toh(handshake->sides[other_role(handshake)].end);
    return be32toh(handshake->sides[other_role(handshake)].id);
}

bool handshake_is_halt_note(const struct handshake *handshake)
{
    return handshake->is_halt_note;
}

int handshake_cause(const struct handshake *handshake)
{
    return handshake->cause;
}

struct link *handshake_accept(struct handshake *handshake, const struct link_ops *ops,
                              void *context)
{
    if (handshake->role == HANDSHAKE_AS_PARENT)
        speak(handshake, true);
    struct link_keys keys;
    derive(handshake, FOR_KEY, handshake->role, keys.send);
    derive(handshake, FOR_KEY, other_role(handshake), keys.receive);
    struct link *link = link_create(handshake->loop, handshake->fds, &keys, ops, context);
    sodium_memzero(&keys, sizeof keys);
    handshake->fds = (struct link_fds){-1, -1};
    return link;
}
