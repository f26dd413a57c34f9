// Looks addresses up with libdw. Its own searches by address need .debug_aranges, which clang
// leaves out, and miss functions inside namespaces and classes; so each unit is walked, once.
#include "runner/symbols/symbolizer.h"

#include <dwarf.h>

#include "base/text.h"
#include "base/vec.h"
#include "runner/symbols/debug_file.h"

enum { DEEPEST_NESTING = 1000 };

typedef struct {
    Dwarf_Addr address;   // as the debug information counts
    Dwarf_Die unit;       // zeroed if none covers the address
    Dwarf_Die *functions; // a vector: the one that holds it, then those inlined there
} AddressScope;

static void collect_functions(Dwarf_Die *parent, AddressScope **scopes, int depth) {
    Dwarf_Die child;
    if (depth > DEEPEST_NESTING || dwarf_child(parent, &child) != 0) return;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0;
             is_function && (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0;) {
            arreach(each, scopes) {
                AddressScope *scope = *each;
                // What the linker has dropped starts at 0.
                if (!start || scope->address < start || scope->address >= end) continue;
                if (tag == DW_TAG_subprogram) arrfree(scope->functions);
                if (tag == DW_TAG_subprogram || scope->functions) arrput(scope->functions, child);
            }
        }
        collect_functions(&child, scopes, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static void find_scopes_in_unit(Dwarf_Die *unit, AddressScope *scopes) {
    AddressScope **covered = NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
        arreach(scope, scopes) {
            if (!start || scope->unit.addr || scope->address < start || scope->address >= end)
                continue;
            scope->unit = *unit;
            arrput(covered, scope);
        }
    }
    if (covered) collect_functions(unit, covered, 0);
    arrfree(covered);
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static SourceFrame frame_at(Dwarf_Die *unit, const char *file, uint32_t line, Arena *arena) {
    if (!file || !line) return (SourceFrame){0};
    const char *folder = *file == '/' ? NULL : text_attribute(unit, DW_AT_comp_dir);
    return (SourceFrame){
        .file = arena_printf(arena, "%s%s%s", folder ? folder : "", folder ? "/" : "", file),
        .line = line};
}

static SourceFrame frame_at_address(AddressScope *scope, Arena *arena) {
    Dwarf_Line *row = scope->unit.addr ? dwarf_getsrc_die(&scope->unit, scope->address) : NULL;
    int line;
    if (dwarf_lineno(row, &line) != 0) return (SourceFrame){0};
    return frame_at(&scope->unit, dwarf_linesrc(row, NULL, NULL), (uint32_t)line, arena);
}

static SourceFrame frame_at_call_of(Dwarf_Die *inlined, Dwarf_Die *unit, Arena *arena) {
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (SourceFrame){0};
    return frame_at(unit, dwarf_filesrc(files, file, NULL, NULL), (uint32_t)line, arena);
}

// The debug information has no mangled name for a static function of C++; its `symbol` is one.
static const char *function_name(Dwarf_Die *function, const char *symbol) {
    const char *name = text_attribute(function, DW_AT_linkage_name);
    if (!name) name = text_attribute(function, DW_AT_MIPS_linkage_name);
    if (!name && !(symbol && text_starts_with(symbol, "_Z")))
        name = text_attribute(function, DW_AT_name);
    return name ? name : symbol;
}

static SourceFrame *frames_of_scope(AddressScope *scope, const char *symbol, Arena *arena) {
    SourceFrame *frames = NULL, frame = frame_at_address(scope, arena);
    for (ptrdiff_t i = arrlen(scope->functions) - 1; i > 0; i--) {
        frame.function = function_name(&scope->functions[i], NULL);
        arrput(frames, frame);
        frame = frame_at_call_of(&scope->functions[i], &scope->unit, arena);
    }
    frame.function = scope->functions ? function_name(scope->functions, symbol) : symbol;
    arrput(frames, frame);
    arreach(each, frames) {
        if (each->function) each->function = arena_strdup(arena, each->function);
    }
    return frames;
}

static SourceFrame **symbolize_in_module(Dwfl_Module *module, const uint64_t *addresses,
                                         Arena *arena) {
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    AddressScope *scopes = NULL;
    arreach(address, addresses) arrput(scopes, ((AddressScope){.address = *address - bias}));
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        find_scopes_in_unit(&unit, scopes);
    SourceFrame **all = NULL;
    arreach(scope, scopes) {
        const char *symbol = dwfl_module_addrname(module, scope->address + bias);
        arrput(all, frames_of_scope(scope, symbol, arena));
        arrfree(scope->functions);
    }
    arrfree(scopes);
    return all;
}

SourceFrame **symbolize(const char *module, const uint64_t *addresses, Arena *arena) {
    if (!addresses) return NULL;
    Dwfl *session;
    Dwfl_Module *opened = debug_file_open(module, &session);
    SourceFrame **frames = opened ? symbolize_in_module(opened, addresses, arena) : NULL;
    dwfl_end(session);
    return frames;
}
