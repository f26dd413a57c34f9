// Collects what the doctor's checks have to say.
#include "cli/machine/doctor/doctor.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/vec.h"

static const char *format_text(Doctor *doctor, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    return arena_strdup(&doctor->arena, text);
}

void doctor_say(Doctor *doctor, const char *check, Health health, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    DoctorRemark diagnosis = {check, health, format_text(doctor, format, arguments), NULL};
    va_end(arguments);
    arrput(doctor->diagnoses, diagnosis);
}

void doctor_advise(Doctor *doctor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    arrlast(doctor->diagnoses).remedy = format_text(doctor, format, arguments);
    va_end(arguments);
}
