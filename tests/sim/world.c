/* The agenda is a binary heap. Events of the same instant run in the order of their scheduling. */
#include "tests/sim/world.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>

enum { MOST_EVENTS = 1 << 16, MOST_STEPS = 5000000 };

struct world world;

static struct {
    struct event *heap[MOST_EVENTS];
    unsigned count;
    uint64_t serial;
    struct event *awaits_step;
    uint64_t awaited_step;
} agenda;

/* The product's own draws are apart, so that one more of them does not change a seed's story. */
static uint64_t own_chance, product_chance;

/* SplitMix64. */
static uint32_t draw(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)(bits >> 32);
}

uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((uint64_t)draw(&own_chance) * limit >> 32);
}

uint32_t random_between(uint32_t least, uint32_t most)
{
    return least + random_below(most - least + 1);
}

bool random_one_in(uint32_t count)
{
    return random_below(count) == 0;
}

static uint32_t draw_for_product(void)
{
    return draw(&product_chance);
}

static void fill_for_product(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)draw_for_product();
}

static bool is_before(const struct event *event, const struct event *other)
{
    return event->due != other->due ? event->due < other->due : event->serial < other->serial;
}

static void put(struct event *event, unsigned place)
{
    agenda.heap[event->place = place] = event;
}

static void sift(struct event *event, unsigned place)
{
    for (; place > 1 && is_before(event, agenda.heap[place / 2]); place /= 2)
        put(agenda.heap[place / 2], place);
    for (unsigned child; (child = 2 * place) <= agenda.count; place = child) {
        child += child < agenda.count && is_before(agenda.heap[child + 1], agenda.heap[child]);
        if (!is_before(agenda.heap[child], event))
            break;
        put(agenda.heap[child], place);
    }
    put(event, place);
}

void world_unschedule(struct event *event)
{
    if (agenda.awaits_step == event)
        agenda.awaits_step = NULL;
    if (!event->place)
        return;
    struct event *last = agenda.heap[agenda.count--];
    if (last != event)
        sift(last, event->place);
    event->place = 0;
    event->is_soon = false;
}

void world_schedule(struct event *event, uint64_t due)
{
    world_unschedule(event);
    EXPECT(agenda.count + 1 < MOST_EVENTS, "the agenda is full");
    event->due = due;
    event->serial = agenda.serial++;
    sift(event, ++agenda.count);
}

void world_schedule_after_steps(struct event *event, uint64_t steps, uint64_t deadline)
{
    world_schedule(event, deadline);
    agenda.awaits_step = event;
    agenda.awaited_step = world.steps + steps;
}

/* A process that wakes finishes its turn, then polls, and then looks at its timers. */
static void put_off(struct event *event)
{
    bool is_soon = event->is_soon;
    world_schedule(event, event->process->stalled_until + (is_soon ? 0 : event->what ? 1 : 2));
    event->is_soon = is_soon;
}

static void run_next(void)
{
    bool has_waited = agenda.awaits_step && world.steps >= agenda.awaited_step;
    struct event *event = has_waited ? agenda.awaits_step : agenda.heap[1];
    if (!has_waited)
        world.now = event->due;
    if (world.now < event->process->stalled_until) {
        put_off(event);
        return;
    }
    world_unschedule(event);
    if (event->process->has_left_loop)
        return;
    EXPECT(++world.steps < MOST_STEPS, "%s spins", event->process->name);
    world.current = event->process;
    /* A watch stays ready until its stream is drained, which network.c then tells it. */
    if (event->end)
        world_schedule(event, world.now + 1);
    event->run(event->fd, event->what, event->context);
}

void world_run(void)
{
    while (!world.is_over) {
        EXPECT(agenda.count, "nothing is left to happen");
        run_next();
    }
}

void process_init(struct process *process, const char *name)
{
    *process = (struct process){.loop = {process}};
    snprintf(process->name, sizeof process->name, "%s", name);
}

void world_begin(uint64_t seed, bool is_traced)
{
    static randombytes_implementation seeded = {.random = draw_for_product,
                                                .buf = fill_for_product};
    world = (struct world){.is_traced = is_traced, .current = &world.outside};
    process_init(&world.outside, "test");
    EXPECT(randombytes_set_implementation(&seeded) == 0 && sodium_init() >= 0,
           "cannot initialize libsodium");
    own_chance = seed;
    product_chance = ~seed;
}

void world_end(void)
{
    EXPECT(!agenda.count && !world.outside.event_count, "%u events are left",
           agenda.count + world.outside.event_count);
}

WRAPPED(int, clock_gettime, (clockid_t clock, struct timespec *time))
{
    *time =
        (struct timespec){(time_t)(1000 + world.now / SECOND), (long)(world.now % SECOND * 1000)};
    return 0;
}

static void say(const char *who, const char *format, va_list arguments)
{
    printf("%11.6f %-6s ", (double)world.now / SECOND, who);
    vprintf(format, arguments);
    putchar('\n');
}

void world_trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(world.current->name, format, arguments);
    va_end(arguments);
}

void world_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("FAILED", format, arguments);
    va_end(arguments);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}
