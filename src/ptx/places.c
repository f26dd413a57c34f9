// Source lines: .file and .loc, with inlined code traced back to the user's own line.
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "ptx/parser.h"

// Whether a source file belongs to the toolkit or the system, not to the user.
static bool is_library_file(const char *path) {
    // nvcc names its own headers through its bin folder, wherever the toolkit is.
    static const char *const parts[] = {
        "/bin/../include/",   "/bin/..//include/", "/bin/../targets/", "-linux/include/",
        "/include/c++/",      "/include/cccl/",    "/include/thrust/", "/include/cub/",
        "/include/cuda/std/", "/include/crt/",     "/lib/gcc/",        "-packages/",
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i])) return true;
    if (*basename(path) == '<') return true; // as Python's "<string>"
    bool toolkit = text_starts_with(path, "/usr/local/cuda") || text_starts_with(path, "/opt/cuda");
    return text_starts_with(path, "/usr/include/") || (toolkit && strstr(path, "/include/"));
}

static bool is_octal(char c) { return c >= '0' && c <= '7'; }

// Bytes outside ASCII are written as \303.
static const char *unescape_path(PtxParser *parser) {
    char *path = arena_strdup(parser->arena, parser_text(parser)), *to = path;
    for (const char *from = path; *from; from++) {
        if (from[0] == '\\' && is_octal(from[1]) && is_octal(from[2]) && is_octal(from[3])) {
            *to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 3;
        } else {
            if (from[0] == '\\' && from[1]) from++;
            *to++ = *from;
        }
    }
    *to = 0;
    return path;
}

void parse_file(PtxParser *parser) {
    struct PtxStorage *storage = parser->module->storage;
    uint64_t number = parse_count(parser);
    if (parser->token.kind != TOKEN_STRING) parser_expected(parser, "a file name in quotes");
    parser_limit(parser, hmlenu(storage->files) + 1, PTX_MAX_SYMBOLS, "files");
    PtxSourceFile file = {.path = unescape_path(parser)};
    file.library = is_library_file(file.path);
    hmput(storage->files, number, file);
    parser_advance(parser);
    while (parser_accept(parser, ",")) parse_count(parser); // its time and size
}

static PtxPosition parse_position(PtxParser *parser) {
    PtxPosition position;
    position.file = (uint32_t)parse_count(parser);
    position.line = (uint32_t)parse_count(parser);
    position.column = (uint32_t)parse_count(parser);
    return position;
}

static PtxPlace place_at(PtxParser *parser, PtxPosition position) {
    uint64_t number = position.file;
    PtxSourceFile file = hmget(parser->module->storage->files, number);
    return (PtxPlace){
        .file = file.path, .line = file.path ? position.line : 0, .library = file.library};
}

// The position that `inlined_at` names has had a .loc of its own, whose place already stands for
// the rest of the chain.
void parse_location(PtxParser *parser, PtxPlaces *places) {
    PtxPosition position = parse_position(parser);
    PtxPlace place = place_at(parser, position);
    if (parser_accept(parser, ",")) {
        parser_expect(parser, "function_name");
        parser_advance(parser);
        parse_offset(parser);
        parser_expect(parser, ",");
        parser_expect(parser, "inlined_at");
        PtxPosition caller = parse_position(parser);
        ptrdiff_t seen = hmgeti(places->seen, caller);
        bool library = place.library;
        if (library || !place.line)
            place = seen >= 0 ? places->seen[seen].value : place_at(parser, caller);
        place.inlined_library |= library;
    }
    if (!place.line) place = places->current; // line 0 is code that the compiler made up
    parser_limit(parser, hmlenu(places->seen) + 1, PTX_MAX_INSTRUCTIONS, "source positions");
    hmput(places->seen, position, place);
    places->current = place;
}
