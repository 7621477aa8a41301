/* What the parts of a session share. */
#ifndef PANDO_LAUNCHER_RUN_SESSION_PARTS_H
#define PANDO_LAUNCHER_RUN_SESSION_PARTS_H

#include "common/wire/link.h"
#include "launcher/run/session.h"
#include "launcher/run/watchdog.h"
#include "launcher/terminal/printer.h"
#include "launcher/terminal/reader.h"

struct verbose {
    struct event *due; /* NULL until an event has come */
    struct msg held;
    uint64_t ripe_ns; /* the events up to this time are shown at the next turn */
};

struct session {
    const struct session_plan *plan;
    struct session_result result;
    struct event_base *loop;
    struct link *link;
    struct printer *printer;
    struct reader *reader;
    struct watchdog *watchdog;
    struct event *signalled, *verdict_due, *patience_over, *time_is_up;
    struct verbose verbose;
    struct held_spawn *held_spawns; /* requests that wait for the roster, or for hosts */
    uint64_t spawn_queries;
    uint64_t first_job, began_ns;

    bool ending, interrupted, done;
    bool shows_progress, has_told_of_deployment;
    bool is_spared; /* past its time limit, until the report on it is made */
    char *verdict;  /* until it is printed */
};

/* session.c */
void session_send_number(struct session *session, uint64_t job, enum msg_type type,
                         uint64_t number);
/* Takes over the text. */
void session_lose_daemon(struct session *session, char *why);
void session_signal_all(struct session *session, enum msg_type type, int signal);
void session_on_printed(void *context, size_t cost);

/* dispatch.c */
int session_receive(void *context, struct msg_reader *msg, struct error *error);

/* spawn_requests.c */
int spawn_requests_receive(struct session *session, struct msg_reader *msg, struct error *error);
/* False if no request waits for this report. */
bool spawn_requests_resume(struct session *session, struct msg_reader *report);
void spawn_requests_release(struct session *session);

/* exit_list.c */
int exit_list_receive(struct family_job *job, struct msg_reader *msg, struct error *error);
void exit_list_print(struct session *session, struct family_job *job);

/* progress.c */
void progress_show(struct session *session, struct stage_progress progress);
void progress_erase(struct session *session);

/* verbose.c */
void verbose_receive(struct session *session, struct family_job *job, struct msg_reader *msg);
void verbose_return_credit(struct session *session);
void verbose_show_all(struct session *session);
void verbose_release(struct session *session);

/* ending.c */
void ending_prepare(struct session *session);
/* Only the first cause counts. Takes over the verdict, which may be NULL. */
void ending_begin(struct session *session, int status, char *verdict);
/* The same, for a cause that lies with the launcher. */
void ending_cancel(struct session *session, int status, char *verdict);
void ending_interrupt(struct session *session, int signal);
void ending_enforce_limit(void *context);
void ending_on_outlet_broke(void *context, const struct error *error);
void ending_leave_if_finished(struct session *session);
void ending_release(struct session *session);

#endif
