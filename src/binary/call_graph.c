// Reads .nv.callgraph: pairs of symbols' numbers, caller and callee, in lists that each start with
// a negative callee. The first list has the direct calls.
#include "binary/call_graph.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/cubin.h"

enum { DIRECT_CALLS = -1 };

typedef struct {
    int32_t caller, callee;
} GraphEdge;

// Returns whether it marked any.
static bool mark_callers(Bytes edges, bool *marked, size_t symbol_count) {
    bool any = false;
    GraphEdge edge;
    for (size_t at = 0; at + sizeof edge <= edges.size; at += sizeof edge) {
        memcpy(&edge, (const char *)edges.data + at, sizeof edge);
        if (edge.callee < DIRECT_CALLS) break;
        if ((size_t)edge.caller >= symbol_count || (size_t)edge.callee >= symbol_count) continue;
        any |= marked[edge.callee] && !marked[edge.caller];
        marked[edge.caller] |= marked[edge.callee];
    }
    return any;
}

const char **call_graph_kernels_calling(const Elf *cubin, const char *callee) {
    enum { DEEPEST_CALLS = 64 };
    ElfSection graph;
    if (!elf_find_section(cubin, ".nv.callgraph", &graph)) return NULL;
    ElfSymbols symbols = elf_symbols(cubin, SHT_SYMTAB);
    bool *reaches = xcalloc(symbols.count + 1, sizeof *reaches);
    for (size_t i = 0; i < symbols.count; i++)
        reaches[i] = text_starts_with(elf_symbol(&symbols, i).name, callee);
    for (int depth = 0; depth < DEEPEST_CALLS && mark_callers(graph.data, reaches, symbols.count);)
        depth++;
    const char **kernels = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        if (reaches[i] && elf_symbol(&symbols, i).other & CUBIN_SYMBOL_IS_KERNEL)
            arrput(kernels, elf_symbol(&symbols, i).name);
    }
    free(reaches);
    return kernels;
}
