#include "count.h"
#include "noun.h"

int main(void) {
    size_t words = count_words(stdin);
    printf("%zu %s\n", words, noun(words));
    return 0;
}
