/* A job's files travel in rounds. In each, the job's root sends down a plan of items, the hosts
 * answer which of them they need, and those follow as a row of blocks. A block is offered under its
 * digest, and its content goes only where no cache has it. */
#ifndef PANDO_PM_STAGE_MESSAGES_H
#define PANDO_PM_STAGE_MESSAGES_H

#include "common/wire/record.h"
#include "pm/cache/digest.h"

/* So many blocks are on their way at once, each in a slot that a daemon shares with its workers. */
#define STAGE_BLOCK_SIZE (1 << 20)
#define STAGE_SLOTS 16
#define STAGE_MAX_DEPTH 256

/* Parts of Pando that a deployed daemon fetches when a job needs them. */
enum kit { KIT_BINDING = 1, KIT_TIMING = 2, KIT_MPI = 4, KIT_PMIX = 8, KIT_ALL = 15 };

enum item_kind {
    ITEM_PATH,        /* the user's, for the stage or for the destination of a copy */
    ITEM_PROGRAM,     /* this and the next go under their own paths, in the job's folder */
    ITEM_LIBRARY,     /* of a program */
    ITEM_OWN,         /* a file of Pando's, for the same place in a deployment */
    ITEM_OWN_LIBRARY, /* what that needs */
};

struct item {
    enum item_kind kind;
    const char *source; /* on the launch host */
    const char *name;   /* within its place. Empty for a folder whose contents go there */
    uint32_t app;       /* that runs or loads it, plus one; or 0 */
    uint32_t kit;       /* that it belongs to, or 0 */
    uint64_t size;
    bool is_folder;
    bool has_digest; /* a library that a host may use only if it has the very same */
    struct digest digest;
};

RECORD(item)
{
    CODEC_NUMBER(codec, &self->kind, ITEM_OWN_LIBRARY);
    codec_text(codec, &self->source);
    codec_text(codec, &self->name);
    codec_u32(codec, &self->app);
    CODEC_NUMBER(codec, &self->kit, KIT_ALL);
    codec_u64(codec, &self->size);
    codec_flag(codec, &self->is_folder);
    codec_flag(codec, &self->has_digest);
    codec_array(codec, &self->digest, sizeof self->digest);
}

/* A program loads libraries from a folder of Pando's. */
struct own_folder {
    uint32_t app;
    const char *name; /* within the prefix */
};

RECORD(own_folder)
{
    codec_u32(codec, &self->app);
    codec_text(codec, &self->name);
}

struct plan {
    uint32_t kits; /* that were asked for; 0 in the round of the user's files */
    struct item *items;
    uint32_t item_count;
    struct own_folder *folders;
    uint32_t folder_count;
};

RECORD(plan)
{
    CODEC_NUMBER(codec, &self->kits, KIT_ALL);
    CODEC_LIST(codec, &self->items, &self->item_count, item);
    CODEC_LIST(codec, &self->folders, &self->folder_count, own_folder);
}

enum entry_kind { ENTRY_FILE, ENTRY_LINK, ENTRY_FOLDER, ENTRY_END_OF_FOLDER };

/* A step of a walk through an item. The first has no name, and no name is a path. */
struct entry {
    enum entry_kind kind;
    const char *name, *target;
    uint32_t mode;
    uint64_t size, modified_ns;
    uint64_t inode, changed_ns; /* by which a host that shares the file knows it */
};

RECORD(entry)
{
    CODEC_NUMBER(codec, &self->kind, ENTRY_END_OF_FOLDER);
    codec_text(codec, &self->name);
    codec_text(codec, &self->target);
    CODEC_NUMBER(codec, &self->mode, 0777);
    codec_u64(codec, &self->size);
    codec_u64(codec, &self->modified_ns);
    codec_u64(codec, &self->inode);
    codec_u64(codec, &self->changed_ns);
}

/* A block's content is the rest of the last file, and then the files of its entries. */
struct offer {
    uint32_t number; /* within the round */
    uint32_t item;
    bool is_last; /* it ends the round, and is empty */
    uint32_t size;
    struct digest digest;
    struct bytes entries;
};

RECORD(offer)
{
    codec_u32(codec, &self->number);
    codec_u32(codec, &self->item);
    codec_flag(codec, &self->is_last);
    CODEC_NUMBER(codec, &self->size, STAGE_BLOCK_SIZE);
    codec_array(codec, &self->digest, sizeof self->digest);
    codec_rest(codec, &self->entries);
}

/* The next bytes of a block's content. */
struct block_part {
    uint32_t number;
    struct bytes data;
};

RECORD(block_part)
{
    codec_u32(codec, &self->number);
    codec_bytes(codec, &self->data);
}

/* What a worker knows beside the job. */
struct worker_setup {
    bool is_launch_host, is_deployed;
    uint32_t kits;     /* that the deployment has */
    struct bytes apps; /* a byte for each: whether it has ranks here */
};

RECORD(worker_setup)
{
    codec_flag(codec, &self->is_launch_host);
    codec_flag(codec, &self->is_deployed);
    CODEC_NUMBER(codec, &self->kits, KIT_ALL);
    codec_bytes(codec, &self->apps);
}

/* A sink's answer to a plan. */
struct worker_needs {
    struct bytes items; /* a byte for each */
    const char *notice; /* may be empty */
    struct bytes apps;  /* each job_app, as it is to run here */
};

RECORD(worker_needs)
{
    codec_bytes(codec, &self->items);
    codec_text(codec, &self->notice);
    codec_rest(codec, &self->apps);
}

static inline uint64_t stage_time_ns(struct timespec time)
{
    return (uint64_t)MAX(time.tv_sec, 0) * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline char *stage_slot(char *slots, uint32_t number)
{
    return slots + (size_t)(number % STAGE_SLOTS) * STAGE_BLOCK_SIZE;
}

#endif
