// Times a cuBLAS call: a fixed cost, and the longer of its arithmetic and its memory traffic.
#include "device/blas/roofline.h"

#include <math.h>

#include "base/vec.h"
#include "device/platform.h"

// From `bench/blas_times.c constants`, on an H200 with cuBLAS 13.1: the time of a product of 64
// cubed, and the share of the card's rate that one of 8,192 cubed reaches.
typedef struct {
    double least_ns, efficiency;
} ProductCost;

static const ProductCost real_products[] = {
    [BLAS_FP32] = {3190, 0.77},      [BLAS_TF32] = {4330, 0.79}, [BLAS_FP16] = {2170, 0.74},
    [BLAS_FP16_SUMS] = {2170, 0.74}, [BLAS_BF16] = {2170, 0.75}, [BLAS_INT8] = {2440, 0.74},
    [BLAS_FP64] = {2440, 0.93}};
static const ProductCost complex_floats = {5810, 0.83};
// From the same run: the times of calls on 1,024 elements.
static const double least_ns[] = {
    [BLAS_PRODUCT] = 1600, [BLAS_SUM] = 1080, [BLAS_DOT] = 2570, [BLAS_NORM] = 7170};

// Operations a second, of which a multiply-add is two.
static double peak_rate_of(BlasArithmetic arithmetic) {
    const GpuCosts *costs = card_costs();
    int sm = model_sm_number(platform.model);
    double per_lane = 2 * costs->clock_hz * platform.model->sm_count;
    double halves = sm == 90 ? costs->sm_warpgroup_lanes : 0; // by wgmma
    switch (sm < 80 && arithmetic == BLAS_BF16 ? BLAS_FP32 : arithmetic) {
    case BLAS_FP32: return costs->float_flop_rate;
    case BLAS_TF32: return per_lane * fmax(halves / 2, costs->sm_tensor_tf32_lanes);
    case BLAS_FP16_SUMS: return per_lane * fmax(halves, costs->sm_tensor_half_lanes);
    case BLAS_INT8: return per_lane * fmax(halves * 2, costs->sm_tensor_integer_lanes);
    case BLAS_FP64: return fmax(costs->double_flop_rate, per_lane * costs->sm_tensor_double_lanes);
    default: return per_lane * fmax(halves, costs->sm_tensor_float_lanes);
    }
}

// The longest of the times of L2, of device memory and of the link.
static double traffic_ns(int device, const BlasTraffic *traffic) {
    const GpuCosts *costs = card_costs();
    double all = 0, l2_ns = 0, dram_ns = 0, link_ns = 0;
    arreach(each, traffic) all += (double)each->bytes;
    double fits = kernel_cost_share_fitting_l2(all);
    arreach(each, traffic) {
        double bytes = (double)each->bytes;
        if (each->memory == MEMORY_PINNED) {
            link_ns += bytes_ns(bytes, costs->host_read_byte_rate);
            continue;
        }
        double held = kernel_cost_note_transfer(device, each->range.address, each->range.bytes);
        l2_ns += bytes_ns(bytes / L2_SECTOR_BYTES, each->is_written ? costs->l2_write_sector_rate
                                                                    : costs->l2_read_sector_rate);
        dram_ns += each->is_written
                       ? bytes_ns(bytes * (1 - fits), costs->dram_write_byte_rate)
                       : bytes_ns(bytes * (1 - fmin(held, fits)), costs->dram_read_byte_rate);
    }
    return fmax(fmax(l2_ns, dram_ns), link_ns);
}

KernelTime blas_roofline(const BlasWork *work, int device, BlasTraffic *traffic) {
    const BlasMatrix *c = &work->operands[BLAS_C];
    double fixed = least_ns[work->operation], busy = traffic_ns(device, traffic);
    arrfree(traffic);
    if (work->operation == BLAS_PRODUCT) {
        int parts = element_type(c->type).parts;
        ProductCost cost = parts == 2 && work->arithmetic == BLAS_FP32
                               ? complex_floats
                               : real_products[work->arithmetic];
        double operations = 2.0 * parts * parts * (double)c->rows * (double)c->columns *
                            (double)work->operands[BLAS_A].columns * (double)work->batches;
        busy = fmax(busy, 1e9 * operations / (cost.efficiency * peak_rate_of(work->arithmetic)));
        if (c->columns > 1) fixed = cost.least_ns;
    }
    double ns = fixed + busy;
    return (KernelTime){llround(ns), busy / ns, busy / ns};
}
