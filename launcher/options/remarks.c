#include "launcher/options/remarks.h"

#include <stdarg.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

void remarks_add(struct remarks *remarks, const char *format, ...)
{
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < remarks->count; i++)
        if (text_is(remarks->texts[i], text))
            return;
    remarks->texts = mem_grow(remarks->texts, remarks->count, sizeof *remarks->texts);
    remarks->texts[remarks->count++] = mem_string(text);
}

void remarks_print(struct remarks *remarks, FILE *out)
{
    while (remarks->printed < remarks->count)
        fprintf(out, "pando: %s\n", error_one_line(remarks->texts[remarks->printed++]).text);
}

void remarks_release(struct remarks *remarks)
{
    while (remarks->count)
        free(remarks->texts[--remarks->count]);
    free(remarks->texts);
    *remarks = (struct remarks){0};
}
