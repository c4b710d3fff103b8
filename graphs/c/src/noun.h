#ifndef NOUN_H
#define NOUN_H

#include <stddef.h>

/* The word to print after `count`. */
const char *noun(size_t count);

#endif
