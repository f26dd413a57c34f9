// Our own profiles.
#include <string.h>

#include "import/reader.h"
#include "profile/store.h"

enum { APPLICATION_ID_OFFSET = 68 };

static Match is_own_profile(const Input *input) {
    uint32_t id;
    memcpy(&id, input->head + APPLICATION_ID_OFFSET, sizeof id);
    bool ours = !strcmp(input->head, DATABASE_MAGIC) && be32toh(id) == STORE_APPLICATION_ID;
    return ours ? MATCH_CERTAIN : MATCH_NONE;
}

static bool read_own_profile(Input *input, Profile *profile, Error *error) {
    const char *path = input_as_file(input, error);
    return path && store_load(profile, path, input->progress, error);
}

const Reader reader_warpsight = {.matches = is_own_profile, .read = read_own_profile};
