// See sites.h.
#include "cuda/entry/sites.h"

#include "record/call_stack.h"
#include "record/python_sites.h"
#include "record/spool.h"

ProgramPlace program_place_now(void) {
    ProgramPlace place = {IN_NATIVE_CODE, {0}};
    if (python_sites_apply(&place.site.module))
        place.kind = python_sites_read_now(place.site.module, &place.site) ? AT_SCRIPT_LINE
                                                                           : SOMEWHERE_IN_SCRIPT;
    return place;
}

void program_place_record(const ProgramPlace *place, uint32_t correlation) {
    CallSite site = place->site;
    site.correlation = correlation;
    if (place->kind == IN_NATIVE_CODE)
        call_stack_record(correlation);
    else if (site.function)
        spool_put(&site);
}

bool program_place_is_in_framework(const ProgramPlace *place) {
    return place->site.module || place->kind == SOMEWHERE_IN_SCRIPT;
}
