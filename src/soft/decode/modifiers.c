// Taking an instruction's modifiers.
#include <string.h>

#include "base/text.h"
#include "soft/decode/builder.h"

// Runs the statement that follows for each modifier not yet taken.
#define EACH_MODIFIER(index, decoder)                                                 \
    for (unsigned index = 0; index < (decoder)->instruction->modifier_count; index++) \
        if (!((decoder)->taken >> index & 1))

int word_place_in(const char *words, const char *word) {
    size_t length = strlen(word);
    for (int place = 0; *words; place++) {
        const char *end = strchrnul(words, ' ');
        if ((size_t)(end - words) == length && memcmp(words, word, length) == 0) return place;
        words = end + (*end == ' ');
    }
    return -1;
}

int decode_choice(Decoder *decoder, const char *choices) {
    EACH_MODIFIER(i, decoder) {
        int place = word_place_in(choices, decoder->instruction->modifiers[i]);
        if (place < 0) continue;
        decoder->taken |= 1U << i;
        return place;
    }
    return -1;
}

bool decode_take(Decoder *decoder, const char *modifier) {
    return decode_choice(decoder, modifier) >= 0;
}

PtxType decode_type(Decoder *decoder) {
    EACH_MODIFIER(i, decoder) {
        const char *modifier = decoder->instruction->modifiers[i];
        PtxType type = ptx_type_named(modifier, strlen(modifier));
        if (!type) continue;
        decoder->taken |= 1U << i;
        return type;
    }
    return PTX_NO_TYPE;
}

PtxSpace decode_space(Decoder *decoder) {
    static const PtxSpace spaces[] = {PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_SHARED, PTX_SHARED,
                                      PTX_LOCAL,   PTX_CONST,  PTX_PARAM,  PTX_PARAM,  PTX_PARAM};
    return spaces[1 + decode_choice(decoder, "global shared shared::cta shared::cluster local "
                                             "const param param::entry param::func")];
}

unsigned decode_vector(Decoder *decoder) { return 1U << (1 + decode_choice(decoder, "v2 v4 v8")); }

bool decode_memory_hints(Decoder *decoder) {
    while (decode_choice(decoder, "volatile relaxed acquire release acq_rel sc mmio cv") >= 0)
        decoder->ordered = true;
    while (decode_choice(decoder, "weak cta cluster gpu sys nc ca cg cs lu wb wt") >= 0) continue;
    EACH_MODIFIER(i, decoder) {
        const char *modifier = decoder->instruction->modifiers[i];
        if (text_starts_with(modifier, "L1::") || text_starts_with(modifier, "L2::"))
            decoder->taken |= 1U << i;
    }
    return decoder->ordered;
}
