// Writes the reasons for stalls, for the JSON report and the page's source view.
#include "report/json/stalls.h"

void json_put_stalls(JsonWriter *json, StallShare *stalls) {
    json_begin_array(json, "stalls");
    arreach(stall, stalls) {
        json_begin_object(json, NULL);
        json_string(json, "metric", stall->metric);
        json_string(json, "cause", stall->cause);
        json_string(json, "advice", stall->advice);
        json_number(json, "percent", stall->percent);
        json_string(json, "source", source_name(stall->source));
        json_end_object(json);
    }
    json_end_array(json);
    arrfree(stalls);
}
