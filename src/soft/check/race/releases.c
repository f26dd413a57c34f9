// Trees of the views that have been released through words of memory.
#include <search.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/check/race/order.h"

typedef struct {
    uintptr_t word;
    uint64_t domain;
    View *view;
} Released;

static int by_word_and_domain(const void *left, const void *right) {
    const Released *a = left, *b = right;
    return COMPARE(a->word, b->word) ?: COMPARE(a->domain, b->domain);
}

View **releases_at(void **tree, const void *word, uint64_t domain, bool make) {
    Released wanted = {(uintptr_t)word, domain, NULL};
    Released **found = tfind(&wanted, tree, by_word_and_domain);
    if (found || !make) return found ? &(*found)->view : NULL;
    Released *made = xmalloc(sizeof *made);
    *made = wanted;
    if (!tsearch(made, tree, by_word_and_domain)) abort();
    return &made->view;
}

static void free_released(void *released) {
    view_drop(&((Released *)released)->view);
    free(released);
}

void releases_free(void **tree) {
    tdestroy(*tree, free_released);
    *tree = NULL;
}
