// A card file: a line "NAME VALUE # SOURCE" for each value. docs/cards.md describes it.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "gpu/card.h"

#define CARD_FILE_HEADING "# A warpsight card file"

// Both give a model with no id, and only the constants that the file has. The caller frees its
// `text`, unless they fail. The first takes `text`, and the second's error names the file.
bool card_file_parse(char *text, GpuModel *model, Error *error);
bool card_file_read(const char *path, GpuModel *model, Error *error);

// The model must have all its constants.
void card_file_write(const GpuModel *model, FILE *stream);
