#ifndef COUNT_H
#define COUNT_H

#include <stdio.h>

/* Reads to the end of `in`, and returns the number of words in it. */
size_t count_words(FILE *in);

#endif
