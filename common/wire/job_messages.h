/* The small records that travel along a job's route. protocol.h says which message has which. */
#ifndef PANDO_COMMON_WIRE_JOB_MESSAGES_H
#define PANDO_COMMON_WIRE_JOB_MESSAGES_H

#include <signal.h>

#include "common/wire/record.h"

/* As in the shell, the status after a signal is this and its number. */
enum { STATUS_SIGNAL_BASE = 128 };

/* Any other is only passed to the ranks. */
static inline bool signal_ends_job(int signal)
{
    return signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP ||
           signal == SIGQUIT;
}

struct failure {
    int status; /* for the launcher to exit with */
    const char *text;
    uint32_t quoted; /* the bytes at its end that are a rank's own words, and stay out of the log */
};

RECORD(failure)
{
    CODEC_NUMBER(codec, &self->status, UINT8_MAX);
    codec_text(codec, &self->text);
    codec_u32(codec, &self->quoted);
}

struct notice {
    const char *topic, *text;
};

RECORD(notice)
{
    codec_text(codec, &self->topic);
    codec_text(codec, &self->text);
}

struct departed_rank {
    bool had_joined;
    uint32_t programs; /* of the bundled MPI, that it ran */
    const char *who;
};

RECORD(departed_rank)
{
    codec_flag(codec, &self->had_joined);
    codec_u32(codec, &self->programs);
    codec_text(codec, &self->who);
}

/* A rank whose program of this generation has ended without having needed all ranks. */
struct lone_program {
    uint32_t generation;
    const char *who;
};

RECORD(lone_program)
{
    codec_u32(codec, &self->generation);
    codec_text(codec, &self->who);
}

struct rank_output {
    uint32_t rank;
    int descriptor;
    struct bytes text;
    pid_t pid;
};

RECORD(rank_output)
{
    codec_u32(codec, &self->rank);
    CODEC_NUMBER(codec, &self->descriptor, STDERR_FILENO);
    codec_bytes(codec, &self->text);
    CODEC_NUMBER(codec, &self->pid, INT32_MAX);
    codec_require(codec, self->descriptor != STDIN_FILENO && self->text.size);
}

struct rank_exit {
    uint32_t rank;
    int code; /* as a shell gives it */
};

RECORD(rank_exit)
{
    codec_u32(codec, &self->rank);
    CODEC_NUMBER(codec, &self->code, UINT8_MAX);
}

struct rank_pid {
    uint32_t rank;
    pid_t pid;
};

RECORD(rank_pid)
{
    codec_u32(codec, &self->rank);
    CODEC_NUMBER(codec, &self->pid, INT32_MAX);
}

struct pid_part {
    bool is_last;
    struct bytes pids; /* rank_pids */
};

RECORD(pid_part)
{
    codec_flag(codec, &self->is_last);
    codec_rest(codec, &self->pids);
}

#endif
