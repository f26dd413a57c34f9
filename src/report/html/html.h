// The parts of the data that writer_html.c puts in its page. Each writes members of an open object.
#pragma once

#include "base/json.h"
#include "report/report.h"

// "kernel", "file" and "line", as the JSON report gives them for a finding.
void html_write_place(const Profile *profile, Text kernel, const char *file, uint32_t line,
                      JsonWriter *json);
// "timeline". Returns the time that its times count from.
Time html_write_timeline(const Report *report, JsonWriter *json);
// "listings": the lines that have counts or findings, with the source around them; and "accesses".
void html_write_source(const Report *report, JsonWriter *json);
