// Lays out a numbered list of paragraphs, with places in the source and quotations of it.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/arena.h"

typedef struct {
    FILE *stream;
    int width, indent;
    Arena arena; // the caller frees it
} Page;

// A `width` of 0 means that the stream is no terminal. The indent leaves room for the numbers.
Page page_for_list(FILE *stream, int width, size_t items);

// Prints text from `column` on, breaking at spaces, and returns the column reached. A word is never
// cut, so that paths and flags can be copied.
int page_flow(const Page *page, const char *text, int column);
void page_paragraph(const Page *page, const char *text);

// "  app.cu:12", to follow a title; "" if there is no file.
const char *page_place(Page *page, const char *file, uint32_t line);
// A line of a source file, without its indentation and cut to `room` bytes; "" if it is not there.
const char *page_source_line(Page *page, const char *path, uint32_t line, int room);
// Prints a line of a source file, if it is there, without its indentation and cut to the page.
void page_quote_source(Page *page, const char *path, uint32_t line);
