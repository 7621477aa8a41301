/* What a job asks to have sent to its hosts, and how far that has come. */
#ifndef PANDO_COMMON_WIRE_STAGING_H
#define PANDO_COMMON_WIRE_STAGING_H

#include "common/wire/record.h"

/* A program, an argument or a directory that begins with this is in the stage. */
#define STAGE_VARIABLE "PANDO_STAGE"

/* The daemon's program lists or clears its host's cache, when it is given this and the cache's
 * base, its limit, and "list" or "clear". */
#define STAGE_CACHE_ROLE "--cache"

struct staging {
    bool sends_programs;
    const char **paths;
    bool expects_paths;      /* the ranks look for those in their directory */
    const char *destination; /* of the one path, in a job that copies it and starts no rank */
    const char *origin;      /* the caller's directory; empty if nothing is to be sent */
    const char *cache;       /* the directory that holds it; empty for the default */
    uint64_t cache_limit;
};

RECORD(staging)
{
    codec_flag(codec, &self->sends_programs);
    codec_texts(codec, &self->paths);
    codec_flag(codec, &self->expects_paths);
    codec_text(codec, &self->destination);
    codec_text(codec, &self->origin);
    codec_text(codec, &self->cache);
    codec_u64(codec, &self->cache_limit);
}

/* What follows $PANDO_STAGE at the start of the word, or NULL. */
static inline const char *staging_rest_of(const char *word)
{
    static const char *const spellings[] = {"$" STAGE_VARIABLE, "${" STAGE_VARIABLE "}"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (text_starts(word, spellings[i]) && (!word[length] || word[length] == '/'))
            return word + length;
    }
    return NULL;
}

/* In bytes that all hosts have. */
struct stage_progress {
    uint64_t done, total;
    bool is_over;
};

RECORD(stage_progress)
{
    codec_u64(codec, &self->done);
    codec_u64(codec, &self->total);
    codec_flag(codec, &self->is_over);
}

#endif
