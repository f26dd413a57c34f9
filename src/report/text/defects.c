// The bugs that the software device saw, as text.
#include "report/text/defects.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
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

// The two lines of a race, each after its place.
static void quote_both_lines(Page *page, const Profile *profile, const Defect *defect) {
    const char *files[] = {profile_string(profile, defect->file),
                           profile_string(profile, defect->other_file)};
    const uint32_t lines[] = {defect->line, defect->other_line};
    const char *places[] = {page_place(page, files[0], lines[0]),
                            page_place(page, files[1], lines[1])};
    int width = (int)MAX(strlen(places[0]), strlen(places[1]));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *text =
            page_source_line(page, files[i], lines[i], page->width - page->indent - width);
        if (*text)
            fprintf(page->stream, "%*s%-*s%s\n", page->indent, "", width,
                    places[i] + strspn(places[i], " "), text);
    }
}

static bool has_second_line(const Defect *defect) {
    return defect->other_file &&
           (defect->other_file != defect->file || defect->other_line != defect->line);
}

// `lead` is its number, or the mark of a note.
static void print_defect(Page *page, const Profile *profile, const Defect *defect,
                         const char *lead) {
    int column = fprintf(page->stream, "\n%*s ", page->indent - 1, lead) - 1;
    page_flow(page, defect_heading(page, profile, defect), column);
    fputc('\n', page->stream);
    if (has_second_line(defect))
        quote_both_lines(page, profile, defect);
    else
        page_quote_source(page, profile_string(profile, defect->file), defect->line);
    char *sentence = arena_printf(&page->arena, "%s.", profile_string(profile, defect->text));
    *sentence = (char)toupper((unsigned char)*sentence);
    page_paragraph(page, sentence);
    if (defect->fix)
        page_paragraph(page,
                       arena_printf(&page->arena, "Fix: %s", profile_string(profile, defect->fix)));
}

void defects_print(const Profile *profile, FILE *stream, int width) {
    Page page = page_for_list(stream, width, profile_bug_count(profile));
    size_t number = 0;
    bool unplaced = false;
    arreach(defect, profile->defects) {
        if (!defect->is_note)
            print_defect(&page, profile, defect, arena_printf(&page.arena, "%zu.", ++number));
        unplaced |= !defect->file;
    }
    arreach(note, profile->defects) {
        if (note->is_note) print_defect(&page, profile, note, "Note:");
    }
    if (unplaced)
        fputs("\nFor source lines, build with -lineinfo -g, or give the .cu file.\n", stream);
    if (arrlen(profile->defects)) fputc('\n', stream);
    arena_free(&page.arena);
}
