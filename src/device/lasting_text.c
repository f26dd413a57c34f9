// Keeps one copy of each string.
#include "device/lasting_text.h"

#include "base/vec.h"

const char *lasting_text(const char *text) {
    static struct { char *key; } * texts;
    if (!text) return NULL;
    if (!texts) sh_new_arena(texts);
    if (shgeti(texts, text) < 0) shputs(texts, (__typeof__(*texts)){(char *)text});
    return shgets(texts, text).key;
}
