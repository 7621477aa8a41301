/* What a PMIx server and its daemon tell each other. */
#ifndef PANDO_PM_PMIX_EVENT_H
#define PANDO_PM_PMIX_EVENT_H

#include "common/wire/record.h"

struct server_setup {
    uint32_t daemon;
    const char *directory; /* the job's */
    struct bytes masks; /* for each local rank, the struct mask that it is bound to, or nothing */
};

RECORD(server_setup)
{
    codec_u32(codec, &self->daemon);
    codec_text(codec, &self->directory);
    codec_bytes(codec, &self->masks);
}

enum client_event {
    CLIENT_JOINED, /* the code is the inode of its socket */
    CLIENT_FINALIZED,
    CLIENT_ABORTED,
    CLIENT_PRINTED, /* the code is a descriptor */
    SERVER_READY,
    SERVER_FAILED,
    CLIENT_EVENT_COUNT
};

struct client_report {
    enum client_event event;
    uint32_t rank, code;
    const char *text;
};

RECORD(client_report)
{
    CODEC_NUMBER(codec, &self->event, CLIENT_EVENT_COUNT - 1);
    codec_u32(codec, &self->rank);
    codec_u32(codec, &self->code);
    codec_text(codec, &self->text);
}

/* The name that the server goes by, in its clients' variables. */
#define SERVER_NSPACE "pando"

#endif
