/* One program after another on a rank's connection.
 *
 * A program of the bundled MPI begins when it takes the segment. Having finalized, it is away, and
 * may resume for a session. It has ended when another client greets. The rank's generation counts
 * those that have, and programs talk only to those of their own generation. A client that greets
 * while the program still runs, such as libpmi in it or in its child, is only a guest.
 *
 * News is any line that comes unasked. It is held while the program is away, or else the next
 * client would read it as a reply. */
#include "common/number.h"
#include "pm/pmi/internal.h"

struct pmi_program pmi_engine_program(const struct pmi_engine *engine)
{
    return engine->program;
}

static void announce(struct pmi_engine *engine, enum pmi_program_event event)
{
    if (engine->ops->program_changed)
        engine->ops->program_changed(engine->context, event);
}

void pmi_engine_end_program(struct pmi_engine *engine)
{
    if (!engine->program.has_begun)
        return;
    /* Its peers would wait for ever. */
    if (engine->initialized && engine->job->size > 1)
        engine->ops->fail(engine->context,
                          "an MPI program has begun before the last one called MPI_Finalize; "
                          "if that one starts it, start it with `pando run`");
    engine->program = (struct pmi_program){engine->program.generation + 1,
                                           .last_needed_all = engine->program.needs_all};
    engine->is_away = engine->owes_init = false;
    engine->guests = 0;
    msg_release(&engine->held_news);
    announce(engine, PMI_PROGRAM_ENDED);
}

void pmi_begin_program(struct pmi_engine *engine)
{
    pmi_engine_end_program(engine);
    engine->program.has_begun = true;
    announce(engine, PMI_PROGRAM_BEGAN);
}

void pmi_need_all(struct pmi_engine *engine)
{
    engine->program.needs_all = true;
    announce(engine, PMI_PROGRAM_NEEDS_ALL);
}

static bool is_running(const struct pmi_engine *engine)
{
    return engine->program.has_begun && engine->initialized;
}

/* A guest reads the program's socket, and may have taken the news that a peer awaits its address.
 * To hear that in vain only opens the network. */
void pmi_detach_guest(struct pmi_engine *engine)
{
    if (!is_running(engine)) {
        pmi_set_initialized(engine, false);
        return;
    }
    engine->guests -= engine->guests > 0;
    pmi_engine_tell_awaited(engine);
}

int pmi_greet(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    int generation;
    if (!pmi_line_find(line, "pando_resumes")) {
        if (!is_running(engine))
            pmi_engine_end_program(engine);
        else if (text_is(pmi_line_find(line, "cmd"), "init"))
            engine->guests++; /* whose `finalize` would pass for the program's */
        return 0;
    }
    if (pmi_line_number(line, "pando_resumes", 0, INT32_MAX, &generation, error) < 0)
        return -1;
    if ((uint32_t)generation != engine->program.generation && engine->job->size > 1)
        engine->ops->fail(engine->context,
                          "a program has gone back to MPI after another one has used it");
    engine->is_away = false;
    for (struct msg_reader news = msg_open_fields(msg_bytes(&engine->held_news));
         msg_has_more(&news);)
        engine->ops->reply(engine->context, msg_get_bytes(&news), -1);
    msg_release(&engine->held_news);
    return 0;
}

void pmi_send_news(struct pmi_engine *engine, struct bytes line)
{
    if (engine->is_away)
        msg_put_bytes(&engine->held_news, line);
    else
        engine->ops->reply(engine->context, line, -1);
}
