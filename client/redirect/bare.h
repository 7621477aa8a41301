/* What little of a C library this folder needs. It runs inside the loader, where a second copy of
 * the real one would cost every rank a third of its start. */
#ifndef PANDO_CLIENT_REDIRECT_BARE_H
#define PANDO_CLIENT_REDIRECT_BARE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Negative if it fails. */
static inline long bare_syscall(long number, long first, long second, long third, long fourth,
                                long fifth)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = fifth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;
    register long x4 __asm__("x4") = fifth;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
#else
    return syscall(number, first, second, third, fourth, fifth);
#endif
}

/* What follows the prefix, or NULL if the text has another. */
static inline const char *bare_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*prefix != *text)
            return NULL;
    return text;
}

static inline bool bare_same(const char *one, const char *other)
{
    const char *rest = bare_after(one, other);
    return rest && !*rest;
}

/* The prefixes have one blank between them. */
static inline bool bare_starts_with_any(const char *text, const char *prefixes)
{
    for (const char *at = text;; prefixes++) {
        if (at && (!*prefixes || *prefixes == ' '))
            return true;
        if (!*prefixes)
            return false;
        at = *prefixes == ' ' ? text : at && *at == *prefixes ? at + 1 : NULL;
    }
}

static inline const char *bare_basename(const char *path)
{
    const char *base = path;
    for (; *path; path++)
        base = *path == '/' ? path + 1 : base;
    return base;
}

/* Does nothing for NULL. */
static inline void bare_read_number(const char *digits, long *number)
{
    if (!digits)
        return;
    for (*number = 0; *digits >= '0' && *digits <= '9' && *number < __INT_MAX__; digits++)
        *number = *number * 10 + (*digits - '0');
}

struct sentence {
    size_t length;
    char text[900];
};

static inline void sentence_clear(struct sentence *sentence)
{
    sentence->length = 0;
    *sentence->text = '\0';
}

/* It stays one line, and drops what does not fit. */
static inline void sentence_add(struct sentence *sentence, const char *words)
{
    for (; *words && sentence->length < sizeof sentence->text - 1; words++)
        sentence->text[sentence->length++] = *(*words == '\n' ? " " : words);
    sentence->text[sentence->length] = '\0';
}

#endif
