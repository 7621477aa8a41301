#include "launcher/terminal/printer.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "launcher/terminal/output_files.h"
#include "launcher/terminal/xml.h"

struct printer {
    struct outlet_owner owner;
    const struct output_style *style;
    struct outlet *outlets[2];  /* of standard output and error, which may be one */
    struct output_files *files; /* NULL until one gets output */
    enum { XML_UNOPENED, XML_OPEN, XML_CLOSED } document;
    struct xml_remnant *remnants;
};

static int make_file(const char *pattern, const struct speaker *speaker, bool empties,
                     struct error *error)
{
    char *path = pattern_expand(pattern, speaker);
    int result = output_files_make(path, empties, error);
    free(path);
    return result;
}

int printer_prepare_files(const struct output_style *style, uint32_t size, struct error *error)
{
    /* It is not emptied yet, since it may be standard output under another name. */
    if (style->xml_file && make_file(style->xml_file, &(struct speaker){0}, false, error) < 0)
        return -1;
    for (uint32_t rank = 0; style->has_rank_files && rank < size; rank++) {
        for (int i = 0; i < 2; i++) {
            struct speaker speaker = {rank, .descriptor = STDOUT_FILENO + i, .size = size};
            if (style->files[i] && make_file(style->files[i], &speaker, true, error) < 0)
                return -1;
        }
    }
    return 0;
}

static void add_to_file(struct printer *printer, const char *pattern, const struct speaker *speaker,
                        const char *label, struct bytes text, size_t cost)
{
    if (!printer->files)
        printer->files = output_files_create(&printer->owner, printer->outlets);
    char *path = pattern_expand(pattern, speaker);
    struct error error;
    /* Those of a spawned job could not be made in advance. */
    if (speaker->spawn && printer->style->has_rank_files &&
        output_files_make(path, false, &error) < 0)
        printer->owner.ops->broke(printer->owner.context, &error);
    output_files_add(printer->files, path, speaker, label, text, cost);
    free(path);
}

static void write_xml(struct printer *printer, const char *xml, size_t cost)
{
    static const struct speaker nobody = {.descriptor = STDOUT_FILENO};
    if (printer->style->xml_file)
        add_to_file(printer, printer->style->xml_file, &nobody, NULL, bytes_of(xml), cost);
    else
        outlet_add(printer->outlets[0], &nobody, NULL, bytes_of(xml), cost);
}

static void open_document(struct printer *printer)
{
    if (printer->document != XML_UNOPENED)
        return;
    printer->document = XML_OPEN;
    write_xml(printer, XML_OPENING, 0);
}

/* Takes over the elements. */
static void add_xml(struct printer *printer, char *xml, size_t cost)
{
    open_document(printer);
    if (*xml)
        write_xml(printer, xml, cost);
    else if (cost)
        printer->owner.ops->progressed(printer->owner.context, cost);
    free(xml);
}

void printer_finish(struct printer *printer)
{
    if (!printer->style->is_xml || printer->document == XML_CLOSED)
        return;
    open_document(printer);
    printer->document = XML_CLOSED;
    write_xml(printer, XML_CLOSING, 0);
}

void printer_add(struct printer *printer, const struct speaker *speaker, struct bytes text,
                 size_t cost)
{
    const struct output_style *style = printer->style;
    if (style->has_only_rank && speaker->rank != style->only_rank) {
        printer->owner.ops->progressed(printer->owner.context, cost);
        return;
    }
    bool is_error = speaker->descriptor == STDERR_FILENO;
    const char *file = style->files[is_error];
    /* Each of two copies holds half of the credit, so a stalled one soon stops the ranks. */
    size_t file_cost = !file ? 0 : style->copies ? cost / 2 : cost;
    if (file)
        add_to_file(printer, file, speaker, style->has_rank_files ? style->label : NULL, text,
                    file_cost);
    if (file && !style->copies)
        return;
    if (style->is_xml)
        add_xml(printer, xml_of_output(&printer->remnants, speaker, style->stamps_xml, text),
                cost - file_cost);
    else
        outlet_add(printer->outlets[is_error], speaker, style->label, text, cost - file_cost);
}

static void add_own_lines(struct printer *printer, struct outlet *outlet, const char *lines)
{
    const struct output_style *style = printer->style;
    if (style->is_xml && !style->xml_file && outlet == printer->outlets[0] &&
        printer->document != XML_CLOSED)
        add_xml(printer, xml_of_message(lines), 0);
    else
        outlet_add_lines(outlet, lines);
}

void printer_show(struct printer *printer, const char *lines)
{
    add_own_lines(printer, printer->outlets[1], lines);
}

void printer_report(struct printer *printer, const char *lines)
{
    add_own_lines(printer, printer->outlets[0], lines);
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

struct printer *printer_create(struct event_base *loop, const struct output_style *style,
                               const struct outlet_ops *ops, void *context)
{
    struct printer *printer = mem_new(struct printer);
    *printer = (struct printer){{loop, ops, context}, style};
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
    xml_release(&printer->remnants);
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
