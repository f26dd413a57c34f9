// The video instructions: arithmetic on selected bytes and halves of words, one (vadd) or several
// (vadd2, vadd4) at a time.
#include <string.h>

#include "soft/ops/formula.h"

enum { ADD, SUB, ABSDIFF, MIN, MAX, AVERAGE, SHL, SHR, SET, MAD };
enum { NO_SECOND = -1, SECOND_ADD, SECOND_MIN, SECOND_MAX };

// Which parts of a word an operand names: "%r1.b2" is one of 8 bits, "%r1.h10" two of 16.
typedef struct {
    unsigned bits, count;
    uint8_t parts[4]; // the lowest first
    bool is_signed;
} VideoSelection;

typedef struct {
    VideoSelection d, a, b;
    int operation, second;
    unsigned lanes, outcomes, scale;
    bool saturate, wrap, plus_one, negate_product, negate_addend;
} Video;

static const Video *video_of(const FormulaInputs *in) { return (const Video *)(uintptr_t)in->mode; }

static int64_t selected_part(const VideoSelection *selection, uint64_t words, unsigned index) {
    return extend_bits(words >> selection->parts[index] * selection->bits, selection->bits,
                       selection->is_signed);
}

static int64_t apply_video_operation(const Video *video, int64_t a, int64_t b) {
    unsigned by = video->wrap ? b & 31 : b > 32 ? 32 : b;
    switch (video->operation) {
    case ADD: return a + b;
    case SUB: return a - b;
    case ABSDIFF: return a < b ? b - a : a - b;
    case MIN: return a < b ? a : b;
    case MAX: return a > b ? a : b;
    case AVERAGE: return (a + b + (a + b >= 0)) >> 1;
    case SHL: return extend_bits((uint64_t)a << by, 34, true);
    case SHR: return a >> by;
    default: return video->outcomes >> (a < b ? 0 : a == b ? 1 : 2) & 1;
    }
}

static uint64_t merge_into_word(uint64_t word, int64_t value, unsigned bits, unsigned index) {
    uint64_t field = ((UINT64_C(1) << bits) - 1) << index * bits;
    return (word & ~field) | ((uint64_t)value << index * bits & field);
}

static uint64_t video_scalar(const FormulaInputs *in) {
    const Video *video = video_of(in);
    int64_t value = apply_video_operation(video, selected_part(&video->a, in->a, 0),
                                          selected_part(&video->b, in->b, 0));
    int64_t c = extend_bits(in->c, 32, video->d.is_signed);
    if (video->saturate) value = saturate_to_bits(value, video->d.bits, video->d.is_signed);
    switch (video->second) {
    case SECOND_ADD: return value + c;
    case SECOND_MIN: return value < c ? value : c;
    case SECOND_MAX: return value > c ? value : c;
    default: return merge_into_word(in->c, value, video->d.bits, video->d.parts[0]);
    }
}

static uint64_t video_multiply_add(const FormulaInputs *in) {
    const Video *video = video_of(in);
    bool is_signed =
        video->a.is_signed || video->b.is_signed || video->negate_product || video->negate_addend;
    __int128 product =
        (__int128)selected_part(&video->a, in->a, 0) * selected_part(&video->b, in->b, 0);
    int64_t c = extend_bits(in->c, 32, is_signed);
    __int128 sum = (video->negate_product ? -product : product) + (video->negate_addend ? -c : c);
    sum = (sum + video->plus_one) >> video->scale;
    return video->saturate ? saturate_to_bits(sum, 32, is_signed) : (int64_t)sum;
}

static uint64_t video_packed(const FormulaInputs *in) {
    const Video *video = video_of(in);
    uint64_t words = in->b << 32 | in->a, result = in->c;
    for (unsigned i = 0; i < video->d.count; i++) {
        unsigned at = video->d.parts[i];
        int64_t value = apply_video_operation(video, selected_part(&video->a, words, at),
                                              selected_part(&video->b, words, at));
        if (video->saturate) value = saturate_to_bits(value, video->d.bits, video->d.is_signed);
        result = video->second == SECOND_ADD ? result + value
                                             : merge_into_word(result, value, video->d.bits, at);
    }
    return result;
}

// Without a selector, an operand is `lanes` parts from part `first` on. No part reaches `limit`
// bits.
static bool select_parts(const PtxOperand *operand, unsigned lanes, unsigned first, unsigned limit,
                         VideoSelection *selection) {
    const char *name = operand->kind == PTX_REGISTER ? operand->name : NULL;
    selection->bits = !name ? 32 / lanes : name[0] == 'b' ? 8 : 16;
    selection->count = name ? strlen(name + 1) : lanes;
    if (selection->count > lanes || (lanes > 1 && selection->bits != 32 / lanes)) return false;
    for (unsigned i = 0; i < selection->count; i++) {
        selection->parts[i] = name ? (unsigned)(name[selection->count - i] - '0') : first + i;
        if (selection->parts[i] * selection->bits >= limit) return false;
    }
    return true;
}

// The variant is the operation, plus 16 times the number of lanes.
static bool decode_video(Decoder *decoder, int variant) {
    Video video = {.operation = variant % 16, .lanes = variant / 16};
    if (video.operation != SET) video.d.is_signed = decode_type(decoder) == PTX_S32;
    video.a.is_signed = decode_type(decoder) == PTX_S32;
    video.b.is_signed = decode_type(decoder) == PTX_S32;
    video.second = decode_choice(decoder, "add min max");
    video.outcomes = decode_choice(decoder, "lt eq le gt ne ge") + 1;
    video.saturate = decode_take(decoder, "sat");
    video.wrap = decode_choice(decoder, "clamp wrap") == 1;
    video.plus_one = decode_take(decoder, "po");
    video.scale = decode_take(decoder, "shr7") ? 7 : decode_take(decoder, "shr15") ? 15 : 0;

    unsigned lanes = video.lanes, limit = lanes > 1 ? 64 : 32;
    if (!select_parts(decode_operand(decoder, 0), lanes, 0, 32, &video.d) ||
        !select_parts(decode_operand(decoder, 1), lanes, 0, limit, &video.a) ||
        !select_parts(decode_operand(decoder, 2), lanes, lanes > 1 ? lanes : 0, limit, &video.b))
        return false;
    bool has_c = decode_operand_count(decoder) == 4;
    video.negate_product =
        decode_operand(decoder, 1)->negated != decode_operand(decoder, 2)->negated;
    video.negate_addend = has_c && decode_operand(decoder, 3)->negated;
    LaneFormula *formula = lanes > 1                ? video_packed
                           : video.operation == MAD ? video_multiply_add
                                                    : video_scalar;
    return FORMULA(decoder, formula, decode_keep(decoder, &video, sizeof video), PTX_B32, PTX_B32,
                   PTX_B32, has_c ? PTX_B32 : PTX_NO_TYPE);
}

// clang-format off
static const Opcode opcodes[] = {
    {"vadd", decode_video, 16 + ADD}, {"vadd2", decode_video, 32 + ADD}, {"vadd4", decode_video, 64 + ADD},
    {"vsub", decode_video, 16 + SUB}, {"vsub2", decode_video, 32 + SUB}, {"vsub4", decode_video, 64 + SUB},
    {"vmin", decode_video, 16 + MIN}, {"vmin2", decode_video, 32 + MIN}, {"vmin4", decode_video, 64 + MIN},
    {"vmax", decode_video, 16 + MAX}, {"vmax2", decode_video, 32 + MAX}, {"vmax4", decode_video, 64 + MAX},
    {"vset", decode_video, 16 + SET}, {"vset2", decode_video, 32 + SET}, {"vset4", decode_video, 64 + SET},
    {"vshl", decode_video, 16 + SHL}, {"vshr", decode_video, 16 + SHR}, {"vmad", decode_video, 16 + MAD},
    {"vavrg2", decode_video, 32 + AVERAGE}, {"vavrg4", decode_video, 64 + AVERAGE},
    {"vabsdiff", decode_video, 16 + ABSDIFF}, {"vabsdiff2", decode_video, 32 + ABSDIFF},
    {"vabsdiff4", decode_video, 64 + ABSDIFF},
};
// clang-format on
const Family family_video = FAMILY_OF(opcodes);
