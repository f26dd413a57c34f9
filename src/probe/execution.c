// Measures arithmetic, and the gain from overlapping kernels with copies.
#include <math.h>

#include "probe/probe.h"
#include "probe/workloads.h"

typedef struct {
    cudaError_t (*kernel)(void *out, int blocks, int rounds);
    void *out;
    int blocks, rounds;
} Peak;

static cudaError_t run_peak(const void *context) {
    const Peak *peak = context;
    return peak->kernel(peak->out, peak->blocks, peak->rounds);
}

// Cards differ a thousandfold, so the work grows until it takes long enough to time.
static double peak_rate(Peak peak) {
    MUST(run_peak(&peak));
    while (peak.rounds < 1 << 20 && probe_time_once(run_peak, &peak) < 0.005) peak.rounds *= 2;
    return (double)peak.blocks * PEAK_THREADS * peak.rounds * PEAK_OPERATIONS_PER_ROUND /
           probe_time(run_peak, &peak);
}

void measure_peaks(const Card *card) {
    int blocks = 48 * probe_attribute(card, cudaDevAttrMultiProcessorCount);
    double floats = peak_rate((Peak){workload_peak_float, card->to, blocks, 1});
    double doubles = peak_rate((Peak){workload_peak_double, card->to, blocks, 1});
    probe_print("fp32", 0, floats);
    probe_print("fp64", 0, doubles);
    probe_constant("float_flop_rate", floats);
    probe_constant("double_flop_rate", doubles);
}

enum { MOST_OVERLAP_BYTES = 256 << 20, OVERLAP_CHUNKS = 32 };

typedef struct {
    const Card *card;
    float *host;
    size_t bytes, count;
    int steps;
    wsk_pipeline *pipeline;
} Overlap;

static cudaError_t upload_whole_array(const void *context) {
    const Overlap *job = context;
    return cudaMemcpyAsync(job->card->to, job->host, job->bytes, cudaMemcpyHostToDevice, 0);
}

static cudaError_t compute_whole_array(const void *context) {
    const Overlap *job = context;
    return workload_iterate(job->card->to, job->card->to, job->count, job->steps, 0);
}

static cudaError_t download_whole_array(const void *context) {
    const Overlap *job = context;
    return cudaMemcpyAsync(job->host, job->card->from, job->bytes, cudaMemcpyDeviceToHost, 0);
}

static cudaError_t compute_chunk(const wsk_chunk *chunk, void *steps) {
    return workload_iterate(chunk->out, chunk->in, chunk->count, *(int *)steps, chunk->stream);
}

static cudaError_t run_pipeline(const void *context) {
    const Overlap *job = context;
    int steps = job->steps;
    return wsk_pipeline_run(job->pipeline, job->host, job->host, job->count, compute_chunk, &steps);
}

// The kernel is made to take as long as the upload, where overlap can gain most.
void measure_overlap(const Card *card) {
    size_t bytes = card->bytes < MOST_OVERLAP_BYTES ? card->bytes : MOST_OVERLAP_BYTES;
    Overlap job = {.card = card, .bytes = bytes, .count = bytes / sizeof(float), .steps = 1024};
    MUST(cudaMallocHost((void **)&job.host, bytes));
    double down = probe_time(download_whole_array, &job), up = probe_time(upload_whole_array, &job);
    job.steps = (int)fmin(job.steps * up / probe_time(compute_whole_array, &job), 1 << 20) + 1;
    double kernel = probe_time(compute_whole_array, &job), serial = up + kernel + down;
    double copies =
        probe_attribute(card, cudaDevAttrAsyncEngineCount) > 1 ? fmax(up, down) : up + down;
    probe_print("overlap_limit", 0, serial / fmax(copies, kernel));
    for (int streams = 1; streams <= 16; streams *= 2) {
        wsk_pipeline_options options = {.in_element_bytes = sizeof(float),
                                        .out_element_bytes = sizeof(float),
                                        .chunk_elements = job.count / OVERLAP_CHUNKS,
                                        .streams_per_device = streams,
                                        .device_count = 1,
                                        .devices = &card->device};
        MUST(wsk_pipeline_create(&job.pipeline, &options));
        probe_print("overlap", streams, serial / probe_time(run_pipeline, &job));
        MUST(wsk_pipeline_destroy(job.pipeline));
    }
    MUST(cudaFreeHost(job.host));
}
