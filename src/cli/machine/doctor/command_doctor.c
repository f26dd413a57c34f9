// `warpsight doctor`: why CUDA or profiling does not work here, and the remedy.
#include <stdarg.h>

#include "base/vec.h"
#include "cli/command.h"
#include "cli/machine/doctor/doctor.h"
#include "cli/machine/query.h"

static const char HELP[] =
    "Usage: warpsight doctor [OPTIONS]\n"
    "\n"
    "Checks the driver, the visible GPUs and their compute modes, the toolkits, nvcc's host "
    "compiler,\n"
    "CUPTI and the permission to read counters, and gives the remedy for each fault. Prints the\n"
    "-gencode flags for this machine. Changes nothing. Exits with 1 if it finds a problem.\n"
    "\n"
    "Options:\n"
    "  --gencode   print only the flags, as in: nvcc $(warpsight doctor --gencode) app.cu\n"
    "  --json      print JSON\n"
    "  -f          let --json FILE.json replace any file\n";

static const char *const HEALTH_NAMES[] = {"ok", "unknown", "warning", "problem"};
// With no GPU to build for: PTX that the software device and every GPU from Turing on can take.
static const char PORTABLE_FLAGS[] = "-gencode arch=compute_75,code=sm_75 "
                                     "-gencode arch=compute_75,code=compute_75";

static const char *format_text(Doctor *doctor, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    return arena_strdup(&doctor->arena, text);
}

void doctor_say(Doctor *doctor, const char *check, Health health, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diagnosis diagnosis = {check, health, format_text(doctor, format, arguments), NULL};
    va_end(arguments);
    arrput(doctor->diagnoses, diagnosis);
}

void doctor_advise(Doctor *doctor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    arrlast(doctor->diagnoses).remedy = format_text(doctor, format, arguments);
    va_end(arguments);
}

// For the GPUs that CUDA sees or, with all hidden, those that NVML does. NULL if there are none.
static const char *gencode_flags(Doctor *doctor) {
    Gpu *hidden = NULL;
    arreach(managed, doctor->managed) {
        Gpu gpu = {0};
        if (managed->handle && NVML(nvmlDeviceGetCudaComputeCapability, managed->handle, &gpu.major,
                                    &gpu.minor) == NVML_SUCCESS)
            arrput(hidden, gpu);
    }
    char **words = toolkit_gencode(doctor->gpus ? doctor->gpus : hidden);
    const char *flags = NULL;
    arreach(word, words) {
        flags = arena_printf(&doctor->arena, "%s%s%s", flags ? flags : "", flags ? " " : "", *word);
    }
    toolkit_gencode_free(words);
    arrfree(hidden);
    return flags;
}

static int count_of(const Doctor *doctor, Health health) {
    int count = 0;
    arreach(diagnosis, doctor->diagnoses) count += diagnosis->health == health;
    return count;
}

static void print_text(const Doctor *doctor, const char *flags) {
    arreach(diagnosis, doctor->diagnoses) {
        int indent = printf("%-9s%-15s", HEALTH_NAMES[diagnosis->health], diagnosis->check);
        query_print_wrapped(indent, diagnosis->text);
        if (diagnosis->remedy)
            query_print_wrapped(printf("%*s", indent, "Remedy: "), diagnosis->remedy);
    }
    printf("\n%s:\n  %s\n",
           flags != PORTABLE_FLAGS
               ? "Flags for this machine"
               : "With no GPU to ask, flags for the software device and any GPU from Turing on",
           flags);
    int problems = count_of(doctor, HEALTH_PROBLEM), warnings = count_of(doctor, HEALTH_WARNING);
    printf("\n%d problem%s, %d warning%s.\n", problems, problems == 1 ? "" : "s", warnings,
           warnings == 1 ? "" : "s");
}

static void print_json(const Doctor *doctor, const char *flags) {
    JsonWriter *json = query_json_begin(JSON_INDENTED);
    json_bool(json, "gpu_usable", doctor->status == GPU_USABLE);
    json_string(json, "gencode", flags);
    json_begin_array(json, "checks");
    arreach(diagnosis, doctor->diagnoses) {
        json_begin_object(json, NULL);
        json_string(json, "check", diagnosis->check);
        json_string(json, "status", HEALTH_NAMES[diagnosis->health]);
        query_json_text(json, "text", diagnosis->text);
        query_json_text(json, "remedy", diagnosis->remedy);
        json_end_object(json);
    }
    json_end_array(json);
    query_json_end(json);
}

static void examine(Doctor *doctor) {
    Error unused;
    driver_open(&doctor->driver_version, &unused);
    doctor->toolkits = toolkit_list();
    if (doctor->toolkits) doctor->toolkit_version = toolkit_version(doctor->toolkits->nvcc);
    doctor_check_driver(doctor);
    doctor_check_toolkit(doctor);
    doctor_check_profiling(doctor);
}

static int run(int argc, char **argv) {
    static const struct option options[] = {{"gencode", no_argument, NULL, 'g'}, {0}};
    Query query = {.argc = argc, .argv = argv, .options = options};
    bool flags_only = false;
    while (query_next_option(&query)) flags_only = true;
    int status = query_begin(&query);
    if (status) return status;

    Doctor doctor = {0};
    doctor.status = driver_gpus(&doctor.gpus, &doctor.why);
    Error unused;
    nvml_gpus(&doctor.managed, &unused);
    const char *flags = gencode_flags(&doctor);
    if (!flags) flags = PORTABLE_FLAGS;
    if (!flags_only) examine(&doctor);
    if (flags_only && !query.json)
        puts(flags);
    else
        (query.json ? print_json : print_text)(&doctor, flags);
    status = count_of(&doctor, HEALTH_PROBLEM) ? EXIT_FAILURE : EXIT_SUCCESS;
    arrfree(doctor.gpus);
    arrfree(doctor.managed);
    arrfree(doctor.diagnoses);
    toolkit_list_free(doctor.toolkits);
    arena_free(&doctor.arena);
    return query_end(status);
}

const Command command_doctor = {
    "doctor", "find why CUDA or profiling does not work here, and give the remedy", HELP, run};
