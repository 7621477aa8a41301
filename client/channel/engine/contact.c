/* The fields are packed, followed by a checksum, and written in base64url (RFC 4648). Processes
 * that talk have one byte order anyway. */
#include "client/channel/engine/contact.h"

enum {
    LAYOUT = 2, /* of this layout, and of the channel's packets */
    MOST_BYTES = (sizeof(struct contact) - 1) * 6 / 8,
    IPV4_SIZE = 4,
};

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* One walk over the fields serves for writing and for reading. */
struct packer {
    unsigned char bytes[MOST_BYTES];
    size_t at, end;
    bool reads, failed;
};

uint64_t contact_hash(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static void move(struct packer *packer, void *field, size_t size)
{
    packer->failed |= size > packer->end - packer->at;
    if (packer->failed)
        return;
    unsigned char *place = packer->bytes + packer->at;
    memcpy(packer->reads ? field : place, packer->reads ? place : field, size);
    packer->at += size;
}

/* Returns the count, which comes first. */
static size_t move_count(struct packer *packer, size_t count, size_t most)
{
    uint8_t byte = (uint8_t)count;
    move(packer, &byte, 1);
    packer->failed |= byte > most;
    return packer->failed ? 0 : byte;
}

static size_t size_of_ip(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_V4MAPPED(ip) ? IPV4_SIZE : sizeof *ip;
}

static void move_ip(struct packer *packer, struct in6_addr *ip)
{
    size_t size = move_count(packer, size_of_ip(ip), sizeof *ip);
    move(packer, ip->s6_addr + sizeof *ip - size, size);
    if (size == IPV4_SIZE)
        ip->s6_addr32[2] = htonl(UINT16_MAX);
}

static void move_fields(struct packer *packer, struct process *process, struct address *address)
{
    packer->failed |= move_count(packer, LAYOUT, LAYOUT) != LAYOUT;
    move(packer, &process->job, sizeof process->job);
    move(packer, &process->rank, sizeof process->rank);
    move(packer, address->password, sizeof address->password);
    move(packer, address->answer, sizeof address->answer);
    move(packer, &address->network_stack, sizeof address->network_stack);
    move(packer, &address->tcp_port, sizeof address->tcp_port);
    move(packer, &address->rdma_port, sizeof address->rdma_port);
    if (address->rdma_port)
        move_ip(packer, &address->rdma_ip);
    struct ofi_address *ofi = &address->ofi;
    ofi->size = (uint32_t)move_count(packer, ofi->size, sizeof ofi->name);
    move(packer, ofi->name, ofi->size);
    move(packer, &ofi->fabric, ofi->size ? sizeof ofi->fabric : 0);
    size_t longest = sizeof address->host - 1;
    move(packer, address->host, move_count(packer, strnlen(address->host, longest), longest));
}

struct contact contact_encode(struct process process, const struct address *address)
{
    struct address copy = *address;
    struct packer packer = {.end = MOST_BYTES - sizeof(uint32_t)};
    move_fields(&packer, &process, &copy);
    for (uint32_t i = 0; i < copy.tcp_ip_count; i++)
        if (size_of_ip(&copy.tcp_ips[i]) < packer.end - packer.at)
            move_ip(&packer, &copy.tcp_ips[i]);
    uint32_t checksum = (uint32_t)contact_hash(packer.bytes, packer.at);
    packer.end = MOST_BYTES;
    move(&packer, &checksum, sizeof checksum);

    struct contact contact = {""};
    for (size_t bit = 0; bit < 8 * packer.at; bit += 6) {
        size_t byte = bit / 8;
        unsigned pair =
            packer.bytes[byte] * 256U + (byte + 1 < packer.at ? packer.bytes[byte + 1] : 0U);
        contact.text[bit / 6] = digits[pair >> (10 - bit % 8) & 63];
    }
    return contact;
}

static bool read_digits(struct packer *packer, const char *text)
{
    unsigned bits = 0, count = 0;
    if (strlen(text) >= sizeof(struct contact))
        return false;
    for (; *text; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit)
            return false;
        bits = bits << 6 | (unsigned)(digit - digits);
        count += 6;
        if (count >= 8) {
            count -= 8;
            packer->bytes[packer->end++] = (unsigned char)(bits >> count);
            bits &= (1U << count) - 1;
        }
    }
    return count < 6 && !bits;
}

bool contact_decode(const char *text, struct process *process, struct address *address)
{
    struct packer packer = {.reads = true};
    uint32_t checksum;
    if (!read_digits(&packer, text) || packer.end < sizeof checksum)
        return false;
    packer.end -= sizeof checksum;
    memcpy(&checksum, packer.bytes + packer.end, sizeof checksum);
    memset(address, 0, sizeof *address);
    *process = (struct process){0};
    move_fields(&packer, process, address);
    while (packer.at < packer.end && !packer.failed && address->tcp_ip_count < ADDRESS_MAX_IPS)
        move_ip(&packer, &address->tcp_ips[address->tcp_ip_count++]);
    return !packer.failed && checksum == (uint32_t)contact_hash(packer.bytes, packer.end);
}
