// Lays out a numbered list of paragraphs, with places in the source and quotations of it.
#include "report/text/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/paragraph.h"
#include "base/text.h"

enum { DEFAULT_WIDTH = 100, NARROWEST = 40, WIDEST = 120 };

Page page_for_list(FILE *stream, int width, size_t items) {
    return (Page){.stream = stream,
                  .width = !width              ? DEFAULT_WIDTH
                           : width < NARROWEST ? NARROWEST
                           : width > WIDEST    ? WIDEST
                                               : width,
                  .indent = snprintf(NULL, 0, "%zu. ", items)};
}

int page_flow(const Page *page, const char *text, int column) {
    return paragraph_flow(page->stream, text, column,
                          (Wrapping){.indent = page->indent, .width = page->width});
}

void page_paragraph(const Page *page, const char *text) {
    page_flow(page, text, fprintf(page->stream, "%*s", page->indent, ""));
    fputc('\n', page->stream);
}

const char *page_source_line(Page *page, const char *path, uint32_t line, int room) {
    Bytes file;
    Error ignored;
    if (!path || !line || room <= (int)strlen("...") || !file_map(path, &file, &ignored)) return "";
    const char *at = (const char *)file.data, *end = file.size ? at + file.size : at;
    for (; at < end && line > 1; line--) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        at = newline ? newline + 1 : end;
    }
    while (at < end && (*at == ' ' || *at == '\t')) at++;
    size_t length = 0;
    char text[WIDEST];
    for (; at + length < end && at[length] != '\n' && length < (size_t)room; length++)
        text[length] = at[length] == '\t' ? ' ' : at[length];
    bool cut = at + length < end && at[length] != '\n' && at[length] != '\r';
    if (cut)
        for (length -= strlen("..."); length && !text_starts_character(text[length]);) length--;
    while (length && isspace((unsigned char)text[length - 1])) length--;
    char *clean = text_clean(text, length);
    const char *shown = arena_printf(&page->arena, "%s%s", clean, cut && length ? "..." : "");
    free(clean);
    file_unmap(&file);
    return shown;
}

void page_quote_source(Page *page, const char *path, uint32_t line) {
    const char *text = page_source_line(page, path, line, page->width - page->indent);
    if (*text) fprintf(page->stream, "%*s%s\n", page->indent, "", text);
}

const char *page_place(Page *page, const char *file, uint32_t line) {
    if (!file || !*file) return "";
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file;
    return line ? arena_printf(&page->arena, "  %s:%u", name, line)
                : arena_printf(&page->arena, "  %s", name);
}
