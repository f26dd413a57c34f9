// `check --json` keeps notes apart from defects, and gives a race's other line.
#include <string.h>

#include "report/check_result.h"
#include "unit.h"

// Without white space. The caller frees it.
static char *json_of_result(const CheckResult *result) {
    char *text, *kept;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    check_write_json(result, stream);
    fclose(stream);
    kept = text;
    for (const char *at = text; *at; at++)
        if (!strchr(" \n", *at)) *kept++ = *at;
    *kept = '\0';
    return text;
}

static void notes_are_apart_and_counted_in_the_verdict(void **state) {
    (void)state;
    Profile *profile = profile_new(BACKEND_SOFT);
    Text file = profile_text_of(profile, "a.cu");
    Defect note = {.kind = profile_text_of(profile, "volatile-warp"), .count = 1, .is_note = true};
    profile_put(profile, &note);
    note.kind = profile_text_of(profile, "copy-direction");
    profile_put(profile, &note);
    profile_put(profile, &(Defect){.kind = profile_text_of(profile, "race"),
                                   .count = 2,
                                   .file = file,
                                   .line = 3,
                                   .fix = profile_text_of(profile, "wait."),
                                   .other_file = file,
                                   .other_line = 4});
    CheckResult result = {0};
    DefectKindSet ignored = 0;
    assert_true(defect_kinds_add(&ignored, "leak,copy-direction", &(Error){0}));
    check_result_gather(&result, profile, ignored);

    char *json = json_of_result(&result), *remarks = check_verdict_remarks(&result);
    const char *expected =
        "\"defects\":[{\"kind\":\"race\",\"kernel\":null,\"file\":\"a.cu\",\"line\":3,\"count\":2,"
        "\"text\":\"\",\"fix\":\"wait.\",\"other\":{\"file\":\"a.cu\",\"line\":4}}],"
        "\"notes\":[{\"kind\":\"volatile-warp\",\"kernel\":null,\"file\":null,\"line\":null,"
        "\"count\":1,\"text\":\"\",\"fix\":null,\"other\":null}],"
        "\"failed_calls\":[],\"ignored\":{\"copy-direction\":1}";
    if (!strstr(json, expected)) fail_msg("%s", json);
    assert_string_equal(remarks, "; 1 note; 1 ignored (copy-direction)");
    free(json), free(remarks);
    check_result_free(&result);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_are_apart_and_counted_in_the_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
