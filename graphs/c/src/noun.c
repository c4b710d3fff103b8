#include "noun.h"

const char *noun(size_t count) {
    return count == 1 ? "word" : "words";
}
