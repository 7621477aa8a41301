/* The simulated world: one clock, one agenda of events, and one source of chance. The product
 * reaches it through functions that take no context, so it is a global. */
#ifndef PANDO_TESTS_SIM_WORLD_H
#define PANDO_TESTS_SIM_WORLD_H

#include "common/basics.h"
#include "common/loop.h"
#include "common/memory.h"

/* Defines what the linker puts in place of a function. tests/Makefile.am finds their names. */
#define WRAPPED(type, name, parameters) \
    __typeof__(name) __wrap_##name;     \
    type __wrap_##name parameters

/* Time is in microseconds. */
#define MS UINT64_C(1000)
#define SECOND (1000 * MS)

enum { MOST_DESCRIPTORS = 256 };

struct event_base {
    struct process *process;
};

struct process {
    char name[16];
    struct event_base loop;
    struct end *descriptors[MOST_DESCRIPTORS];
    unsigned event_count; /* made, and not freed */
    uint64_t stalled_until;
    bool is_cut_off;       /* it cannot connect or log in */
    bool has_left_loop;    /* none of its events runs any more */
    struct event *leaving; /* runs after that */
};

struct event {
    struct process *process;
    event_callback_fn run;
    void *context;
    int fd;
    short what;      /* 0 for a timer */
    struct end *end; /* while it is watched */
    bool is_soon;
    uint64_t due, serial;
    unsigned place; /* in the agenda, from 1 */
};

struct world {
    uint64_t now, steps;
    bool is_traced, is_over;
    struct process *current;
    struct process outside; /* the network, the launchers and the test, which never stall */
};
extern struct world world;

void world_begin(uint64_t seed, bool is_traced);
/* Runs events until world.is_over is set. A daemon's loop is a nested call of this. */
void world_run(void);
void world_end(void);

void process_init(struct process *process, const char *name);
void world_schedule(struct event *event, uint64_t due);
void world_unschedule(struct event *event);
/* Runs a timer after so many more events, or else at the deadline. One can wait so at a time. */
void world_schedule_after_steps(struct event *event, uint64_t steps, uint64_t deadline);

/* From 0 to limit - 1. */
uint32_t random_below(uint32_t limit);
uint32_t random_between(uint32_t least, uint32_t most);
bool random_one_in(uint32_t count);

#define TRACE(...) (world.is_traced ? world_trace(__VA_ARGS__) : (void)0)
void world_trace(const char *format, ...) PRINTF_LIKE(1, 2);

#define EXPECT(condition, ...) ((condition) ? (void)0 : world_fail(__VA_ARGS__))
_Noreturn void world_fail(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
