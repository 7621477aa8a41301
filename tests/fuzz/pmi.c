/* A rank's bytes to the PMI engine, whose requests are answered at once. With WITH_PMI2 they follow
 * the choice of that version, and without, they are also read as a process mapping. */
#include "common/placement.h"
#include "pm/pmi/engine.h"
#include "tests/fuzz/fuzz.h"

static void reply(void *context, struct bytes text, int passed_fd)
{
    free(mem_copy(text.data, text.size));
}

static int put(void *context, struct bytes key, struct bytes value, struct error *error)
{
    reply(context, key, -1);
    reply(context, value, -1);
    return 0;
}

static void take_text(void *context, const char *text)
{
    reply(context, bytes_of(text), -1);
}

static void take_texts(void *context, const char *one, const char *other)
{
    put(context, bytes_of(one), bytes_of(other), NULL);
}

static void on_abort(void *context, int code, const char *message)
{
    take_text(context, message);
}

static struct kvs_counters counters(void *context)
{
    return (struct kvs_counters){0};
}

static int segment(void *context, uint64_t size, struct error *error)
{
    return 0;
}

static void ask(void *context, uint32_t rank, struct bytes key)
{
    require(rank < 4);
    reply(context, key, -1);
}

static void tell(void *context, uint32_t rank, const char *word)
{
    ask(context, rank, bytes_of(word));
}

static void get(void *context, struct bytes key)
{
    reply(context, key, -1);
}

static void get_attribute(void *context, const char *key, bool waits)
{
    take_text(context, key);
}

static int barrier(void *context, struct error *error)
{
    return 0;
}

static void name(void *context, enum mail_kind action, const char *service, const char *port)
{
    take_texts(context, service, port);
}

static void spawn(void *context, struct msg *items)
{
    struct msg_reader row = msg_open_fields(msg_bytes(items));
    while (msg_has_more(&row))
        require(msg_get_u32(&row) < SPAWN_ITEM_COUNT && msg_get_text(&row) && !row.malformed);
}

static void feed(struct pmi_engine *engine, struct bytes input)
{
    struct error error = {""};
    char *copy = memcpy(mem_resize(NULL, input.size + !input.size), input.data, input.size);
    int taken = 1;
    for (size_t done = 0; taken > 0 && done < input.size; done += (size_t)MAX(taken, 0)) {
        taken = pmi_engine_take(engine, copy + done, input.size - done,
                                pmi_engine_wait(engine) != PMI_WAIT_NONE, &error);
        require(!succeeded(taken, &error) || (size_t)taken <= input.size - done);
        if (pmi_engine_wait(engine) == PMI_WAIT_RING)
            pmi_engine_ring_closed(engine, 1, "left", "right");
        else
            pmi_engine_answer(engine, done % 2 ? &(struct bytes){"a;b", 3} : NULL);
    }
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct pmi_job job = {{"K"}, {"P"}, "here", 4, 8, -1};
    static const struct pmi_ops ops = {.reply = reply,
                                       .put = put,
                                       .post = put,
                                       .put_attribute = take_texts,
                                       .abort = on_abort,
                                       .counters = counters,
                                       .segment = segment,
                                       .notice = take_texts,
                                       .fail = take_text,
                                       .tell = tell,
                                       .get = get,
                                       .get_attribute = get_attribute,
                                       .barrier = barrier,
                                       .name = name,
                                       .spawn = spawn,
                                       .ring = take_text,
                                       .ask = ask};
    struct pmi_engine *engine = pmi_engine_create(&job, 0, 0, &ops, NULL);
#ifdef WITH_PMI2
    feed(engine, bytes_of("cmd=init pmi_version=2 pmi_subversion=0\n"));
#else
    struct error error = {""};
    struct placement placement = {.size = 64};
    char *text = mem_copy(data, size);
    if (succeeded(placement_parse(&placement, text, &error), &error))
        require(placement_node_of(&placement, 63) < placement.node_count);
    placement_release(&placement);
    free(text);
#endif
    feed(engine, (struct bytes){(const char *)data, size});
    pmi_engine_destroy(engine);
    return 0;
}
