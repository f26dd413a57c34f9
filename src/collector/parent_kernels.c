// Notes the kernels of a module that can launch others.
#include "collector/parent_kernels.h"

#include <stdatomic.h>

#include "base/vec.h"
#include "binary/call_graph.h"
#include "record/spool.h"

void parent_kernels_on_module(const Elf *cubin) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char **kernels = call_graph_kernels_calling(cubin, CALL_GRAPH_LAUNCH);
    arreach(kernel, kernels) spool_put(&(UntracedParent){.kernel = spool_text(*kernel)});
    if (kernels && !atomic_flag_test_and_set(&warned))
        spool_notice(
            NOTICE_WARNING,
            "The program has kernels that launch others. CUPTI does not trace such "
            "children, so their time is in no row; --backend soft shows each of them. If a parent "
            "is in a graph, add --concurrent-kernels off, or tracing makes it fail.");
    arrfree(kernels);
}
