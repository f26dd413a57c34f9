// The table of one instruction set: every family of opcodes, the access code and that of gangs.
#include "soft/code/isa.h"
#include "soft/decode/family.h"
#include "soft/gang/handlers.h"
#include "soft/run/site.h"

#define ENTRY(name) extern const Family name;
#include "family_list.inc"
#undef ENTRY

static const Family *const families[] = {
#define ENTRY(name) &name,
#include "family_list.inc" // NOLINT(readability-duplicate-include)
#undef ENTRY
    NULL,
};

#define SPELT(suffix) #suffix
#define NAME_OF(suffix) (&SPELT(suffix)[1])

const Isa PER_ISA(isa) = {NAME_OF(ISA_SUFFIX),        families,
                          PER_ISA(access_cost),       PER_ISA(site_locate),
                          PER_ISA(gang_handler),      PER_ISA(gang_run_guarded),
                          PER_ISA(gang_run_products), PER_ISA(gang_run),
                          PER_ISA(sampler_hear)};
