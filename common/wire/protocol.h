/* The messages between the launcher and daemons. Each is a row of msgpack values: its type, its
 * job's id (0 for none), and then the fields listed here. "Up" is toward the job's caller. */
#ifndef PANDO_COMMON_WIRE_PROTOCOL_H
#define PANDO_COMMON_WIRE_PROTOCOL_H

enum {
    PROTOCOL_VERSION = 4,
    PROTOCOL_MAX_FRAME = 64 << 20,
    /* Bytes of MSG_OUTPUT that may be unacknowledged on one edge of one job. */
    PROTOCOL_OUTPUT_WINDOW = 256 << 10,
    PROTOCOL_INPUT_WINDOW = 128 << 10,
    PROTOCOL_MAX_KVS_THRESHOLD = 32 << 20,
};

enum msg_type {
    MSG_ORDERS, /* see orders.h; this number and its first field never change */
    MSG_HEARTBEAT,
    /* First on a booted tree's console, each way, and as fixed as MSG_ORDERS: the protocol version,
     * and from the daemon also its id and its timeout. */
    MSG_HELLO,
    MSG_HOST_STATE, /* to the root, and on to the launcher that boots it: see query.h */
    MSG_KEEP,       /* from that launcher: the tree is to outlive it */
    MSG_QUERY,      /* see query.h; the heading has the query's id */
    MSG_REPORT,
    MSG_MAIL,     /* see mail.h */
    MSG_CHECK_IN, /* to the root, from a daemon that Slurm has started: its node's name */
    MSG_START,    /* to the root: the id of such a daemon, and its orders */
    MSG_ERRAND,   /* between the root and a parent that it logs in for: see pm/tree/internal.h */

    MSG_JOB,      /* down: see job_spec.h */
    MSG_SIGNAL,   /* down: signal */
    MSG_CANCEL,   /* down: signal, which SIGKILL follows after the grace period */
    MSG_FORGET,   /* down: nobody awaits the job any more */
    MSG_FAILED,   /* up, once: exit status, text */
    MSG_CASUALTY, /* the same for the first rank to fail in a job that keeps going */
    MSG_NOTICE,   /* up, once for each topic: topic, text */
    MSG_DONE, /* up, once: every rank below has ended, and its output has been sent. In a timed job
                 it has timings.h */
    MSG_DEPARTED,      /* up, once, then down: whether the rank had joined, text naming it */
    MSG_OUTPUT,        /* up: rank, descriptor (1 or 2), bytes */
    MSG_OUTPUT_CREDIT, /* down: bytes */
    MSG_INPUT,         /* toward its reader: bytes, or none for the end of file */
    MSG_INPUT_CREDIT,  /* up: bytes */
    MSG_CHILD_ENDED,   /* down, and on to PMIx servers: the id of a job that this one has spawned */
    MSG_PIDS,          /* up: whether this is the last part, and ranks with their process ids */
    MSG_PROCEED,       /* down: the debugger has those, so the ranks may be answered */
    MSG_SURVEY,        /* down: see findings.h */
    MSG_RECEIPT,       /* up, at once: the survey's id */
    MSG_FINDINGS,      /* up: the survey's id, and findings */
    MSG_STALLED, /* up, once between surveys: the start waits; in which barrier, if that is known */

    MSG_KVS_ARRIVE,  /* up: whether this is the last part, pairs */
    MSG_KVS_RELEASE, /* down: length of the root's log, whether a key was overwritten, pairs */
    MSG_KVS_FETCH,   /* up: key */
    MSG_KVS_VALUE,   /* down: key, found, value */
    MSG_KVS_PULL,    /* up: first and end position in the root's log */
    MSG_KVS_BATCH,   /* down: first position, pairs */
    MSG_KVS_ASK,     /* toward the owner: owner, key */
    MSG_KVS_ANSWER,  /* back: owner, key, found, value */
    MSG_KVS_RING, /* up: an arc's length and end values; down: its position and outer neighbours */
    MSG_KVS_MEETING, /* up, then down: see kvs/store.h */

    /* Between a daemon and a job's PMIx server, beside MSG_JOB, MSG_MAIL and MSG_KVS_MEETING. */
    MSG_PMIX_SETUP, /* to the server, before the job: the daemon's id, and the job's directory */
    MSG_PMIX_EVENT, /* from it, and back once it is noted: a request's number, and see
                       pm/pmix/event.h */

    MSG_TYPE_COUNT
};

#endif
