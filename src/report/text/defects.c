// The bugs that the software device saw, as text.
#include "report/text/defects.h"

#include <ctype.h>

#include "base/units.h"
#include "report/text/page.h"

static const char *defect_heading(Page *page, const Profile *profile, const Defect *defect) {
    const char *heading = profile_string(profile, defect->kind);
    if (defect->kernel)
        heading = arena_printf(&page->arena, "%s in %s()", heading,
                               profile_kernel_short_name(profile, defect->kernel));
    heading = arena_printf(&page->arena, "%s%s", heading,
                           page_place(page, profile_string(profile, defect->file), defect->line));
    if (defect->count <= 1) return heading;
    return arena_printf(&page->arena, "%s  (%s times)", heading,
                        units_count((uint64_t)defect->count).text);
}

void defects_print(const Profile *profile, FILE *stream, int width) {
    Page page = page_for_list(stream, width, arrlenu(profile->defects));
    bool unplaced = false;
    arreach(defect, profile->defects) {
        int column =
            fprintf(stream, "\n%*td. ", page.indent - 2, defect - profile->defects + 1) - 1;
        page_flow(&page, defect_heading(&page, profile, defect), column);
        fputc('\n', stream);
        page_quote_source(&page, profile_string(profile, defect->file), defect->line);
        char *sentence = arena_printf(&page.arena, "%s.", profile_string(profile, defect->text));
        *sentence = (char)toupper((unsigned char)*sentence);
        page_paragraph(&page, sentence);
        unplaced |= !defect->file;
    }
    if (unplaced)
        fputs("\nFor source lines, build with -lineinfo -g, or give the .cu file.\n", stream);
    if (arrlen(profile->defects)) fputc('\n', stream);
    arena_free(&page.arena);
}
