/* Where a job's output goes: the launcher's standard output and error, and files. Where two of
 * those are one they share a queue, so that lines stay whole and in order. */
#ifndef PANDO_LAUNCHER_TERMINAL_PRINTER_H
#define PANDO_LAUNCHER_TERMINAL_PRINTER_H

#include "launcher/terminal/outlet.h"

/* Its texts are patterns, or NULL. */
struct output_style {
    const char *label;
    const char *files[2]; /* for standard output and error */
    bool has_rank_files;  /* as Open MPI's: they have labels, and their directories are made */
    bool copies;          /* what goes to those files is printed too */
    bool is_xml, stamps_xml;
    bool has_only_rank; /* the output of the others is dropped */
    int64_t only_rank;
    const char *xml_file; /* instead of standard output */
};

struct printer;

/* Makes the empty files of a job of this size, where the style has them whether or not a rank
 * writes. So none is left from an earlier job, and a bad path shows before the start. */
int printer_prepare_files(const struct output_style *style, uint32_t size, struct error *error);

/* The loop must be able to watch any file. The style must outlive the printer. */
struct printer *printer_create(struct event_base *loop, const struct output_style *style,
                               const struct outlet_ops *ops, void *context);
void printer_destroy(struct printer *printer);

void printer_add(struct printer *printer, const struct speaker *speaker, struct bytes text,
                 size_t cost);
/* One of Pando's own messages, on a line of its own. */
void printer_say(struct printer *printer, const char *message);

/* Whole lines for standard error, as they are. */
void printer_show(struct printer *printer, const char *lines);
/* The same for standard output. */
void printer_report(struct printer *printer, const char *lines);
/* No rank will write any more. This may come again. */
void printer_finish(struct printer *printer);
/* Writes what can be written without waiting. */
void printer_flush(struct printer *printer);
bool printer_is_idle(const struct printer *printer);
bool printer_awaits_files(const struct printer *printer);

#endif
