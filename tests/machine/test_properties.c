// The figures of the software device's models, beside their data sheets.
#include "unit.h"

#include <string.h>

#include "base/memory.h"
#include "machine/properties.h"

static void models_have_the_peaks_of_their_data_sheets(void **state) {
    (void)state;
    static const struct {
        const char *id;
        int tenths_of_teraflops, gigabytes_per_second;
    } cards[] = {{"t4", 81, 320},        {"a100", 195, 1555},    {"rtx3090", 356, 936},
                 {"l4", 303, 300},       {"rtx4090", 826, 1008}, {"h100", 669, 3352},
                 {"rtx5090", 1048, 1792}};
    Error error;
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        Properties card = properties_of_model(model_find(cards[i].id, &error));
        assert_int_equal((card.fp32_flops + 50000000000) / 100000000000,
                         cards[i].tenths_of_teraflops);
        assert_int_equal(card.memory_bytes_per_second / 1000000000, cards[i].gigabytes_per_second);
    }
    assert_string_equal(model_find(NULL, &error)->id, "h100");
    assert_null(model_find("h10", &error));
    assert_non_null(strstr(error.message, "h100"));
    assert_int_equal(model_attribute(model_at(0), -1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_have_the_peaks_of_their_data_sheets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
