/* The messages between the launcher and daemons. Each is a row of msgpack values: its type, its
 * job's id (0 for none), and then the record or the one field that is named here. "Up" is toward
 * the job's caller.
 *
 * A new message takes a free number. Any change to a message raises PROTOCOL_VERSION, which
 * tests/wire-format checks. */
#ifndef PANDO_COMMON_WIRE_PROTOCOL_H
#define PANDO_COMMON_WIRE_PROTOCOL_H

enum {
    PROTOCOL_VERSION = 36,
    PROTOCOL_MAX_TYPE = 127,
    PROTOCOL_MAX_FRAME = 64 << 20,
    /* Bytes of MSG_OUTPUT that may be unacknowledged on one edge of one job. */
    PROTOCOL_OUTPUT_WINDOW = 256 << 10,
    PROTOCOL_INPUT_WINDOW = 128 << 10,
    PROTOCOL_MAX_KVS_THRESHOLD = 32 << 20,
};

enum msg_type {
    /* These three numbers never change, and the version always comes first. */
    MSG_ORDERS = 0, /* the version, and orders */
    MSG_HEARTBEAT = 1,
    MSG_HELLO = 2, /* opens a console each way: the version, and from the daemon a greeting */

    /* The tree. See query.h, leaving.h, mail.h and pm/tree. */
    MSG_HOST_STATE = 3,   /* to the root, and on to the launcher that boots it: host_record */
    MSG_KEEP = 4,         /* from that launcher: the tree is to outlive it */
    MSG_QUERY = 5,        /* query; the heading has its id */
    MSG_REPORT = 6,       /* the records that answer it */
    MSG_MAIL = 7,         /* mail */
    MSG_CHECK_IN = 8,     /* to the root, from a daemon that Slurm has started: its node's name */
    MSG_START = 9,        /* to the root: start_request, for such a daemon */
    MSG_PROXY_LOGIN = 10, /* between the root and a parent that it logs in for: proxy_note */
    MSG_REPORT_TOO_LARGE = 11, /* in place of a report that would not fit a frame */
    MSG_REACH = 12,            /* to a parent, first and after each change: reach_note */
    MSG_UPLINK_LOST = 13, /* to all below a daemon that has lost its parent: the loss, as text */
    MSG_CALL_AGAIN = 14,  /* in answer to MSG_CHECK_IN: within how many milliseconds */
    MSG_HANDOVER = 15,    /* between a daemon that is drained and those below it: handover_note */
    MSG_FAREWELL = 16,    /* farewell */
    MSG_DRAIN = 17,       /* to the root and back: drain_note */
    MSG_REPORT_GAP = 18,  /* before a report that lacks the root's side of the tree: why, as text */
    MSG_PBS = 19,         /* bytes: a key, a box or a daemon's words. See pm/tree/pbs.h */

    MSG_SLOTS = 28, /* between a launcher, its daemon and the root: slot_note. See slots.h */

    /* The log. See log_event.h. The first three have the query's id in their heading. */
    MSG_LOG_QUERY = 20,   /* log_query */
    MSG_LOG_RECEIPT = 21, /* back, at once */
    MSG_LOG_REPORT = 22,  /* back: log_report */
    MSG_STAMP = 23, /* around a message, or empty; the heading has a time of the tree's clock */

    /* Growth. See pm/tree/graft.c. */
    MSG_GRAFT = 24,   /* to a child of the root that has vacant ids: graft */
    MSG_DISMISS = 25, /* toward a daemon that the root has retired: its id */

    /* A job's life. See job_spec.h and job_messages.h. */
    MSG_JOB = 32,         /* down: job_spec, and the daemon_runs that the receiver must reach */
    MSG_SIGNAL = 33,      /* down: signal */
    MSG_CANCEL = 34,      /* down: signal, which SIGKILL follows after the grace period */
    MSG_FORGET = 35,      /* down: nobody awaits the job any more */
    MSG_FAILED = 36,      /* up, once: failure */
    MSG_RANK_FAILED = 37, /* the same for the first rank to fail in a job that keeps going */
    MSG_DONE = 38,        /* up, once, after the ranks' ends and output: timings, if it is timed */

    /* Its services. See job_messages.h and findings.h. */
    MSG_NOTICE = 48,        /* up, once for each topic: notice */
    MSG_DEPARTED = 49,      /* up, then down: departed_rank */
    MSG_OUTPUT = 50,        /* up: rank_output */
    MSG_OUTPUT_CREDIT = 51, /* down: a count of bytes */
    MSG_INPUT = 52,         /* toward its reader: bytes, or none for the end of file */
    MSG_INPUT_CREDIT = 53,  /* up: a count of bytes, or 0 if no reader is left */
    MSG_CHILD_ENDED = 54,   /* down, and to PMIx servers: the id of a job that this one spawned */
    MSG_PIDS = 55,          /* up: pid_part */
    MSG_PROCEED = 56,       /* down: the debugger has those, so the ranks may be answered */
    MSG_SURVEY = 57,        /* down: survey_request */
    MSG_RECEIPT = 58,       /* up, at once: the survey's id */
    MSG_FINDINGS = 59,      /* up: the survey's id, and findings */
    MSG_STALLED = 60,      /* up, once between surveys: the barrier that the start waits in, or 0 */
    MSG_LONE_PROGRAM = 61, /* up, then down: lone_program */
    MSG_EXIT_CODES = 69,   /* up, before MSG_DONE: rank_exits */
    MSG_LOG = 70,          /* up: log_events */
    MSG_LOG_CREDIT = 71,   /* down: a count of bytes */

    /* Its files. See staging.h and pm/stage/messages.h. */
    MSG_STAGE_ASK = 80,      /* up, once for each: kits */
    MSG_STAGE_PLAN = 81,     /* down: plan */
    MSG_STAGE_NEEDS = 82,    /* up: a byte for each item */
    MSG_STAGE_OFFER = 83,    /* down: offer */
    MSG_STAGE_WANT = 84,     /* up: a block's number */
    MSG_STAGE_DATA = 85,     /* down: block_part */
    MSG_STAGE_CREDIT = 86,   /* up: a count of bytes */
    MSG_STAGE_WRITTEN = 87,  /* up: a count of blocks */
    MSG_STAGE_PROGRESS = 88, /* to the launcher: stage_progress */

    /* Its store. See kvs/messages.h. */
    MSG_KVS_ARRIVE = 96,       /* up: kvs_arrival */
    MSG_KVS_RELEASE = 97,      /* down: kvs_release */
    MSG_KVS_FETCH = 98,        /* up: key */
    MSG_KVS_VALUE = 99,        /* down: kvs_value */
    MSG_KVS_PULL = 100,        /* up: kvs_range */
    MSG_KVS_BATCH = 101,       /* down: kvs_batch */
    MSG_KVS_ASK = 102,         /* toward the owner: kvs_question */
    MSG_KVS_ANSWER = 103,      /* back: kvs_answer */
    MSG_KVS_RING = 104,        /* up, then down: kvs_arc_ends */
    MSG_KVS_GROUP_FENCE = 105, /* up, then down: kvs_group_fence */

    /* With the workers that read and write those files. A source also takes MSG_STAGE_ASK and
     * MSG_STAGE_NEEDS, and a sink plans and offers. Either may answer with MSG_FAILED. */
    MSG_WORKER_SETUP = 110, /* to one, before the job: worker_setup */
    MSG_WORKER_READ = 111,  /* to a source: a block's number. Back: its offer */
    MSG_WORKER_NEEDS = 112, /* from a sink, on a plan: worker_needs */
    MSG_WORKER_HAS = 113, /* from it, on an offer: the number of a block that is now in its slot */
    MSG_WORKER_LACKS = 114, /* or of one that its cache lacks */
    MSG_WORKER_WRITE = 115, /* to it: the offer of a block that is in its slot */
    MSG_WORKER_WROTE = 116, /* back: its number */

    /* With a job's PMIx server, beside MSG_JOB, MSG_MAIL and MSG_KVS_GROUP_FENCE. See
     * pm/pmix/event.h.
     */
    MSG_PMIX_SETUP = 120,    /* to the server, before the job: server_setup */
    MSG_PMIX_EVENT = 121,    /* from it: a request's number, and client_report. Back: that number */
    MSG_PMIX_FINISHED = 122, /* to it: a rank that has finalized or exited */
};

#endif
