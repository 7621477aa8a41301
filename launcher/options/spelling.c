#include "launcher/options/spelling.h"

enum { LONGEST_WORD = 64 };

size_t spelling_distance(struct bytes typed, struct bytes known)
{
    if (typed.size > LONGEST_WORD)
        return typed.size;
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= typed.size; j++)
        row[j] = j;
    for (size_t i = 0; i < known.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= typed.size; j++) {
            size_t replaced = diagonal + (known.data[i] != typed.data[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[typed.size];
}

bool spelling_is_close(size_t distance, size_t length)
{
    return distance < length && distance <= 1 + length / 4;
}
