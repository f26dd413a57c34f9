// `warpsight doctor`: why CUDA or profiling does not work here, and the remedy.
#include "base/vec.h"
#include "cli/command.h"
#include "cli/machine/doctor/doctor.h"
#include "cli/machine/query.h"

extern const Command command_doctor;

static const char ABOUT[] =
    "Checks the driver, the visible GPUs and their compute modes, the toolkits, nvcc's host "
    "compiler,\n"
    "CUPTI and the permission to read counters, and gives the remedy for each fault. Prints the\n"
    "-gencode flags for this machine. Changes nothing. Exits with 1 if it finds a problem.\n";

static const char *const HEALTH_NAMES[] = {"ok", "unknown", "warning", "problem"};
// With no GPU to build for: PTX that the software device and every GPU from Turing on can take.
static const char PORTABLE_FLAGS[] = "-gencode arch=compute_75,code=sm_75 "
                                     "-gencode arch=compute_75,code=compute_75";

typedef struct {
    bool flags_only;
    Destination *json;
} DoctorOptions;

static const Option OPTIONS[] = {
    {"gencode", 0, NULL, option_set_switch, offsetof(DoctorOptions, flags_only),
     .help = "print only the flags, as in: nvcc $(warpsight doctor --gencode) app.cu"},
    QUERY_OPTIONS(offsetof(DoctorOptions, json), "print JSON"),
};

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

static int count_remarks(const Doctor *doctor, Health health) {
    int count = 0;
    arreach(diagnosis, doctor->diagnoses) count += diagnosis->health == health;
    return count;
}

static void print_remarks_text(const Doctor *doctor, const char *flags) {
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
    int problems = count_remarks(doctor, HEALTH_PROBLEM),
        warnings = count_remarks(doctor, HEALTH_WARNING);
    printf("\n%d problem%s, %d warning%s.\n", problems, problems == 1 ? "" : "s", warnings,
           warnings == 1 ? "" : "s");
}

static void print_remarks_json(const Doctor *doctor, const char *flags) {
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

static void run_all_checks(Doctor *doctor) {
    Error unused;
    driver_open(&doctor->driver_version, &unused);
    doctor->toolkits = toolkit_list();
    doctor->toolkit_version =
        doctor->toolkits ? toolkit_version(doctor->toolkits->nvcc) : UNKNOWN(int);
    doctor_check_driver(doctor);
    doctor_check_toolkit(doctor);
    doctor_check_profiling(doctor);
}

static int diagnose_machine(bool flags_only, bool json) {
    Doctor doctor = {0};
    doctor.status = driver_gpus(&doctor.gpus, &doctor.why);
    Error unused;
    nvml_gpus(&doctor.managed, &unused);
    const char *flags = gencode_flags(&doctor);
    if (!flags) flags = PORTABLE_FLAGS;
    if (!flags_only) run_all_checks(&doctor);
    if (flags_only && !json)
        puts(flags);
    else
        (json ? print_remarks_json : print_remarks_text)(&doctor, flags);
    int status = count_remarks(&doctor, HEALTH_PROBLEM) ? EXIT_FAILURE : EXIT_SUCCESS;
    arrfree(doctor.gpus);
    arrfree(doctor.managed);
    arrfree(doctor.diagnoses);
    toolkit_list_free(doctor.toolkits);
    arena_free(&doctor.arena);
    return status;
}

static int run_doctor(int argc, char **argv) {
    DoctorOptions options = {0};
    int status;
    if (command_read_options(&command_doctor, argc, argv, &options, &status) &&
        query_begin(options.json, false, &status))
        status = query_end(diagnose_machine(options.flags_only, options.json != NULL));
    arrfree(options.json);
    return status;
}

const Command command_doctor = {
    .syntax = {.command = "doctor", .options = OPTIONS},
    .summary = "find why CUDA or profiling does not work here, and give the remedy",
    .about = ABOUT,
    .run = run_doctor,
};
