#include "client/channel/verbs/letters.h"

#include <stdlib.h>
#include <utlist.h>

static size_t space_for(const struct packet *packet)
{
    return roundup(sizeof *packet + packet->size, _Alignof(struct packet));
}

bool letters_append(struct letters *letters, const struct packet *packet, const void *payload)
{
    struct letter *last = letters->unsent ? letters->kept->prev : NULL;
    if (!last || space_for(packet) > last->room - last->size)
        return false;
    char *at = last->packets + last->size;
    memset(at + space_for(packet) - _Alignof(struct packet), 0, _Alignof(struct packet));
    memcpy(at, packet, sizeof *packet);
    if (packet->size)
        memcpy(at + sizeof *packet, payload, packet->size);
    last->size += (uint32_t)space_for(packet);
    return true;
}

bool letters_write(struct letters *letters, const struct packet *packet, const void *payload,
                   bool is_open)
{
    size_t room = is_open ? LETTER_ROOM : space_for(packet);
    struct letter *letter = malloc(sizeof *letter + room);
    if (!letter)
        return false;
    *letter = (struct letter){.number = letters->written++, .room = (uint32_t)room};
    DL_APPEND(letters->kept, letter);
    letters->unsent = letters->unsent ? letters->unsent : letter;
    return letters_append(letters, packet, payload);
}

void letters_note_sent(struct letters *letters)
{
    letters->unsent->room = letters->unsent->size;
    letters->unsent = letters->unsent->next;
}

void letters_rewind(struct letters *letters)
{
    letters->unsent = letters->kept;
}

static void drop_oldest(struct letters *letters)
{
    struct letter *oldest = letters->kept;
    letters->unsent = letters->unsent == oldest ? oldest->next : letters->unsent;
    DL_DELETE(letters->kept, oldest);
    free(oldest);
}

void letters_release(struct letters *letters)
{
    while (letters->kept)
        drop_oldest(letters);
}

/* The numbers wrap round. */
static bool precedes(uint32_t one, uint32_t other)
{
    return (int32_t)(one - other) < 0;
}

bool letters_take(struct letters *letters, const char *whole, size_t size,
                  letters_deliver_fn *deliver, struct transport_host *host, struct peer *peer)
{
    const struct letter_header *header = (const struct letter_header *)whole;
    if (size < sizeof *header)
        return false;
    while (letters->kept && precedes(letters->kept->number, header->acknowledged))
        drop_oldest(letters);
    if (size == sizeof *header || precedes(header->number, letters->taken))
        return true;
    if (header->number != letters->taken++)
        return false;
    for (size_t at = sizeof *header; at < size;) {
        const struct packet *packet = (const struct packet *)(whole + at);
        if (size - at < sizeof *packet || size - at < space_for(packet))
            return false;
        deliver(host, peer, packet, packet + 1);
        at += space_for(packet);
    }
    return true;
}
