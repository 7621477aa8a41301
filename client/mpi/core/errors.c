#include "client/mpi/core/errors.h"

#include <stdlib.h>

#include "common/basics.h"

enum { REMOVED = -1, MOST_USER_CODES = 1 << 24 };

struct user_error {
    int class; /* its own code if it is one, or REMOVED */
    char *text;
};

static struct user_error *find(const struct user_errors *errors, int code)
{
    bool is_listed = code >= FIRST_USER_CODE && code - FIRST_USER_CODE < errors->count;
    struct user_error *found = is_listed ? &errors->list[code - FIRST_USER_CODE] : NULL;
    return found && found->class != REMOVED ? found : NULL;
}

static struct user_error *find_or_refuse(const struct user_errors *errors, int code,
                                         struct error *error)
{
    struct user_error *found = find(errors, code);
    if (!found)
        error_format_code(error, ERR_ARG, "the error code is not one that the program has added");
    return found;
}

static int add(struct user_errors *errors, int class, int *code, struct error *error)
{
    if (errors->count == MOST_USER_CODES)
        return error_raise(error, ERR_OTHER, "%d error codes are the limit", MOST_USER_CODES);
    if (powerof2(errors->count)) {
        struct user_error *list =
            reallocarray(errors->list, 2 * (size_t)MAX(errors->count, 1), sizeof *list);
        if (!list)
            return error_raise(error, ERR_NO_MEM, "out of memory");
        errors->list = list;
    }
    *code = FIRST_USER_CODE + errors->count;
    errors->list[errors->count++] = (struct user_error){class, NULL};
    return 0;
}

int user_errors_add_class(struct user_errors *errors, int *class, struct error *error)
{
    if (add(errors, FIRST_USER_CODE + errors->count, class, error) < 0)
        return -1;
    errors->last_class = *class;
    return 0;
}

int user_errors_add_code(struct user_errors *errors, int class, int *code, struct error *error)
{
    if (error_class_of(errors, class) != class)
        return error_raise(error, ERR_ARG, "the class is an error code, and not a class");
    return add(errors, class, code, error);
}

int user_errors_set_text(struct user_errors *errors, int code, const char *text,
                         struct error *error)
{
    struct user_error *found = find_or_refuse(errors, code, error);
    if (!found)
        return -1;
    if (!text && !found->text)
        return error_raise(error, ERR_ARG, "the error code has no string");
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        return error_raise(error, ERR_NO_MEM, "out of memory");
    free(found->text);
    found->text = copy;
    return 0;
}

int user_errors_remove(struct user_errors *errors, int code, bool is_class, struct error *error)
{
    struct user_error *found = find_or_refuse(errors, code, error);
    if (!found)
        return -1;
    if (is_class != (found->class == code))
        return error_raise(error, ERR_ARG, "that is an error %s", is_class ? "code" : "class");
    if (found->text)
        return error_raise(error, ERR_ARG, "it still has a string; remove that first");
    for (struct user_error *later = found + 1; is_class && later < errors->list + errors->count;
         later++)
        if (later->class == code)
            return error_raise(error, ERR_ARG, "the class still has codes; remove those first");
    found->class = REMOVED;
    while (errors->count && errors->list[errors->count - 1].class == REMOVED)
        errors->count--;
    while (errors->last_class && error_class_of(errors, errors->last_class) != errors->last_class)
        errors->last_class = errors->last_class > FIRST_USER_CODE ? errors->last_class - 1 : 0;
    return 0;
}

int error_class_of(const struct user_errors *errors, int code)
{
    const struct user_error *found = find(errors, code);
    return found ? found->class : code >= 0 && code < ERROR_CLASS_COUNT ? code : -1;
}

const char *error_text_of(const struct user_errors *errors, int code)
{
    const struct user_error *found = find(errors, code);
    if (found)
        return found->text ? found->text : "";
        /* No pointers, so no relocations. */
#define AS_TEXT(name, text) text,
    static const char texts[ERROR_CLASS_COUNT][56] = {"no error", ERROR_CLASSES(AS_TEXT)};
#undef AS_TEXT
    return texts[code];
}
