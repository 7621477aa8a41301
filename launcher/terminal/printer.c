#include "launcher/terminal/printer.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "launcher/terminal/output_files.h"

struct printer {
    struct outlet_owner owner;
    const char *label;
    struct outlet *outlets[2];  /* of standard output and error, which may be one */
    struct output_files *files; /* NULL until one gets output */
};

void printer_add(struct printer *printer, const char *file_pattern, const struct speaker *speaker,
                 struct bytes text, size_t cost)
{
    if (file_pattern && !printer->files)
        printer->files = output_files_create(&printer->owner, printer->outlets);
    if (file_pattern)
        output_files_add(printer->files, file_pattern, speaker, text, cost);
    else
        outlet_add(printer->outlets[speaker->descriptor == STDERR_FILENO], speaker, printer->label,
                   text, cost);
}

void printer_show(struct printer *printer, const char *lines)
{
    outlet_add_lines(printer->outlets[1], lines);
}

void printer_say(struct printer *printer, const char *message)
{
    char *line = mem_format("pando: %s\n", error_one_line(message).text);
    printer_show(printer, line);
    free(line);
}

static bool streams_are_one_file(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

struct printer *printer_create(struct event_base *loop, const char *label,
                               const struct outlet_ops *ops, void *context)
{
    struct printer *printer = mem_new(struct printer);
    *printer = (struct printer){{loop, ops, context}, label};
    printer->outlets[0] = outlet_create_standard(&printer->owner, STDOUT_FILENO);
    printer->outlets[1] = streams_are_one_file()
                              ? printer->outlets[0]
                              : outlet_create_standard(&printer->owner, STDERR_FILENO);
    return printer;
}

void printer_flush(struct printer *printer)
{
    if (printer->files)
        output_files_flush(printer->files);
    outlet_flush(printer->outlets[0]);
    outlet_flush(printer->outlets[1]);
}

void printer_destroy(struct printer *printer)
{
    if (!printer)
        return;
    if (printer->files)
        output_files_destroy(printer->files);
    if (printer->outlets[1] != printer->outlets[0])
        outlet_destroy(printer->outlets[1]);
    outlet_destroy(printer->outlets[0]);
    free(printer);
}

bool printer_awaits_files(const struct printer *printer)
{
    return printer->files && !output_files_are_idle(printer->files);
}

bool printer_is_idle(const struct printer *printer)
{
    return outlet_is_idle(printer->outlets[0]) && outlet_is_idle(printer->outlets[1]) &&
           !printer_awaits_files(printer);
}
