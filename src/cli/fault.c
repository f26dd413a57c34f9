// The exit statuses of warpsight and of nvprof.
#include "cli/fault.h"

#include "cli/console.h"

int fault_report(Fault fault, const Error *error) {
    static const int statuses[][2] = {
        // warpsight's, nvprof's
        [FAULT_NO_APPLICATION] = {EXIT_USAGE, 3}, [FAULT_UNSET_VARIABLE] = {EXIT_USAGE, 4},
        [FAULT_BAD_OPTION] = {EXIT_USAGE, 5},     [FAULT_BAD_VALUE] = {EXIT_USAGE, 5},
        [FAULT_MISSING_VALUE] = {EXIT_USAGE, 6},  [FAULT_NOT_FOUND] = {127, 13},
        [FAULT_NOT_EXECUTABLE] = {126, 13},       [FAULT_CANNOT_PROFILE] = {EXIT_FAILURE, 12},
        [FAULT_CANNOT_WRITE] = {EXIT_FAILURE, 1}, [FAULT_CANNOT_IMPORT] = {EXIT_FAILURE, 20},
        [FAULT_NO_DRIVER] = {EXIT_FAILURE, 23},   [FAULT_FINDINGS] = {EXIT_FAILURE, 1},
    };
    bool nvprof = console_is_nvprof();
    console_error(0, "%s", error->message);
    if (nvprof && fault <= FAULT_MISSING_VALUE && fault != FAULT_UNSET_VARIABLE)
        console_status(0, "Use \"nvprof --help\" to get more information.");
    return statuses[fault][nvprof];
}
