/* The line on a terminal that shows how far a job's files have come. */
#include "common/number.h"
#include "launcher/run/session_parts.h"

#define ERASE_LINE "\r\033[K"

void progress_erase(struct session *session)
{
    if (session->shows_progress)
        printer_show(session->printer, ERASE_LINE);
    session->shows_progress = false;
}

void progress_show(struct session *session, struct stage_progress progress)
{
    if (progress.is_over || session->ending || !progress.total || !isatty(STDERR_FILENO)) {
        progress_erase(session);
    } else if (printer_is_idle(session->printer)) {
        printer_show(session->printer,
                     phrase_format(ERASE_LINE "pando: sending files: %.0f%%, %s of %s",
                                   100.0 * (double)progress.done / (double)progress.total,
                                   number_format_size(progress.done).text,
                                   number_format_size(progress.total).text)
                         .text);
        session->shows_progress = true;
    }
}
