/* What the parts of a job share. */
#ifndef PANDO_PM_JOB_INTERNAL_H
#define PANDO_PM_JOB_INTERNAL_H

#include "common/wire/findings.h"
#include "common/wire/job_spec.h"
#include "pm/job/job.h"
#include "pm/job/segment.h"
#include "pm/job/stopwatch.h"
#include "pm/pmi/engine.h"
#include "pm/rank/rank.h"

struct branch {
    struct peer *peer;
    struct daemon_runs share;
    bool done;
    size_t credit_owed;
};

/* A local rank. Its index is its client number in the store. */
struct member {
    struct job *job;
    uint32_t index, rank, app;
    struct rank *process; /* while it runs */
    struct pmi_engine *engine;
    char *awaited_attribute;
    bool is_pmix_client, was_pmix_client, has_exited;
    bool is_awaited;                 /* someone has asked for a value that it has not posted */
    uint32_t *tellers, teller_count; /* the ranks that have sent it a word */
};

struct job_members {
    struct member *list;
    uint32_t node, *ranks;
    uint32_t count, started, spawning, running;
    struct launch **launches; /* by program; NULL for one with no rank here */
    struct host_binding binding;
    bool are_ours; /* this daemon is in the share, and is no mere relay */
    bool stopped;
};

struct job_output {
    struct queued_output *queue;
    size_t own_bytes; /* of local ranks, in the queue */
    int64_t credit;
    struct stream_sink sink;
};

struct job_wireup {
    struct shared_table *table;
    struct segment segment;
    struct kvs *kvs;
    struct pmi_job pmi;
    bool has_put; /* since the last fence */
};

struct job_departure {
    bool is_reported;
    char *who; /* once the root has told of a rank that is gone */
    bool had_joined;
};

struct job_mailbox {
    struct party *parties;
    bool has_used_directory;
};

struct job_pids {
    struct msg pairs;
    uint32_t reports; /* of members and branches */
};

struct job_pmix {
    struct pmix_contact contact;
    int listener; /* until the server has it */
    struct event *knocked;
    char *argv[2];
    struct program program;
    struct child *server;
    struct link *link;
    struct stream *complaints;
    bool has_directory;
    uint32_t clients; /* that have joined and not finalized */
    uint32_t ever_joined, open_meetings, ended_meetings;
};

struct job_stall {
    struct event *due;
    uint32_t barrier;
    bool is_reported;
};

struct job {
    const struct job_site *site;
    struct bytes message; /* holds the spec's strings */
    struct job_spec spec;
    uint64_t started_ns;
    struct peer *upstream;
    struct branch *branches;
    uint32_t branch_count;

    struct job_members members;
    struct job_output output;
    struct job_wireup wireup;
    struct job_departure departure;
    struct job_mailbox mailbox;
    struct job_pids pids;
    struct job_pmix pmix;
    struct job_stall stall;
    struct survey *surveys;
    struct stopwatch *stopwatch; /* NULL unless the job is timed */
    struct attribute *attributes;
    uint32_t attribute_waiters;
    struct notice_topic *topics;

    bool has_casualty, failed, cancelled, reported_done, abandoned;
    struct event *review, *grace;
};

/* job.c */
const char *job_host(const struct job *job);
/* Only the first failure is reported. The root then cancels the job. */
void job_fail(struct job *job, int status, const char *format, ...) PRINTF_LIKE(3, 4);
/* The two halves of that. The first returns false if a failure has been reported already. */
bool job_report_failure(struct job *job, int status, const char *text);
/* A rank has failed. That fails the job, unless it is to keep going. */
void job_lose_rank(struct job *job, int status, const char *text);
void job_cancel(struct job *job, int signal);
void job_signal(struct job *job, int signal);
/* Checks soon whether the job has ended. */
void job_review(struct job *job);

/* route.c. Edges are numbered as in kvs/store.h. */
/* Also passes the job on. */
int route_build(struct job *job, struct error *error);
void route_release(struct job *job);
bool route_is_root(const struct job *job);
/* KVS_HERE if the peer is not on the route. */
int route_edge_of(const struct job *job, const struct peer *peer);
int route_edge_toward(const struct job *job, uint32_t rank);
void route_send(struct job *job, int edge, struct bytes message);
/* Sends the message and releases it. */
void route_post(struct job *job, int edge, struct msg *msg);
void route_post_number(struct job *job, int edge, enum msg_type type, uint64_t number);
/* To each branch that still has ranks. */
void route_send_down(struct job *job, struct bytes message);

/* members.c */
void members_list(struct job *job);
int members_start(struct job *job, struct error *error);
void members_release(struct job *job);
/* NULL if the rank is not local. */
struct member *members_find(struct job *job, uint32_t rank);
void members_signal(struct job *job, int signal);
void members_grant_grace(struct job *job);
bool members_are_done(const struct job *job);
/* Whether the rank has ever used any of the protocols. */
bool member_has_joined(const struct member *member);
void member_note(const struct member *member, enum lap lap);
void member_abort(struct member *member, int code, const char *message);

/* output.c */
void output_init(struct job *job);
/* Drops what is queued. */
void output_discard(struct job *job);
int output_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error);
int output_receive_credit(struct job *job, struct msg_reader *msg, struct error *error);

/* wireup.c */
int wireup_init(struct job *job, struct error *error);
void wireup_release(struct job *job);
struct pmi_engine *wireup_engine(struct member *member);

/* departure.c */
void departure_note(struct member *member);
int departure_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error);
void departure_fail_if_doomed(struct job *job);

/* activity.c */
struct condition activity_of(const struct member *member);
/* Something has begun to wait for the rest of the job. The barrier's number is given if it surely
 * belongs to the start, and is else 0. */
void activity_watch_for_stall(struct job *job, uint32_t barrier);
void activity_report_stall(struct job *job, uint32_t barrier);

/* survey.c. MSG_SURVEY, MSG_RECEIPT and MSG_FINDINGS. */
int survey_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error);
void surveys_note_loss(struct job *job, uint32_t branch);
/* False until their tools are gone, after which the job is reviewed. */
bool surveys_stop(struct job *job);

/* timing.c */
int timing_begin(struct job *job, struct error *error);
/* For each that is sent or received. */
void timing_count_message(struct job *job, int edge, struct bytes message);
/* The rest of a branch's MSG_DONE. */
int timing_receive(struct job *job, int edge, struct msg_reader *msg, struct error *error);

/* attributes.c */
void attributes_put(struct job *job, const char *key, const char *value);
void attributes_get(struct member *member, const char *key, bool waits);
/* If a rank waits for one, and all the others here are gone or wait too. */
void attributes_fail_if_stuck(struct job *job);
void attributes_release(struct job *job);

/* notices.c */
void notices_add(struct job *job, const char *topic, const char *text);
int notices_receive(struct job *job, struct msg_reader *msg, struct error *error);
void notices_release(struct job *job);

/* mailbox.c */
/* Fills in the sender. */
void mailbox_send(struct job *job, uint64_t box, struct mail mail);
/* As kvs_ops.may_end_meeting. */
bool mailbox_meet(struct job *job, const struct kvs_meeting *meeting);
/* To another rank of the job. */
void mailbox_send_to_rank(const struct member *from, uint32_t rank, struct mail mail);
/* Refuses the words that other ranks have sent it, which it may never have read. */
void mailbox_note_exit(struct member *member);
/* Turns away the jobs that wait for this one, and withdraws its names. */
void mailbox_close(struct job *job);

/* pids.c */
bool pids_are_complete(const struct job *job);
void pids_add(struct member *member);
int pids_receive(struct job *job, struct msg_reader *msg, struct error *error);
void pids_proceed(struct job *job, struct bytes message);

/* pmix_link.c */
int pmix_link_listen(struct job *job, struct error *error);
/* Begins to heed the socket, unless the job is held. */
void pmix_link_watch(struct job *job);
void pmix_link_send(struct job *job, struct bytes message);
void pmix_link_end_meeting(struct job *job, struct bytes message);
bool pmix_link_deliver(struct job *job, const struct mail *mail);
/* False until the server is gone, after which the job is reviewed. */
bool pmix_link_stop(struct job *job);
/* For a rank that has failed, which may have noticed the server's death before we could. */
void pmix_link_fail_if_dying(struct job *job);
void pmix_link_release(struct job *job);

#endif
