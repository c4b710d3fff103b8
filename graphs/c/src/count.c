#include "count.h"

#include <ctype.h>
#include <stdbool.h>

size_t count_words(FILE *in) {
    size_t words = 0;
    bool inside = false;
    for (int c; (c = getc(in)) != EOF; inside = !isspace(c)) {
        words += !inside && !isspace(c);
    }
    return words;
}
