// Opens the CUDA driver's library, and finds its functions.
#include "machine/driver_library.h"

#include <dlfcn.h>

struct DriverLibrary driver;

bool driver_library_open(void) {
    driver.library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver.library) return false;
#define FIND(name) driver.name = dlsym(driver.library, SYMBOL_OF(name));
    DRIVER_FUNCTIONS(FIND)
    return true;
}

static const char *first_missing_function(void) {
#define REQUIRE(name) \
    if (!driver.name) return SYMBOL_OF(name);
    DRIVER_PROFILING_FUNCTIONS(REQUIRE)
    return NULL;
}

bool driver_library_open_for_profiling(Error *error) {
    if (!driver_library_open()) return error_set(error, "unable to locate cuda driver library.");
    const char *missing = first_missing_function();
    if (missing) driver.library = NULL;
    return !missing || error_set(error, "The NVIDIA driver lacks %s. Update it.", missing);
}

#define AND_PRESENT(name) &&driver.name

bool driver_can_analyse(void) { return driver.library DRIVER_ANALYSIS_FUNCTIONS(AND_PRESENT); }

bool driver_can_list_graphs(void) {
    return driver_can_analyse() DRIVER_GRAPH_FUNCTIONS(AND_PRESENT);
}
