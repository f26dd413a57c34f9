"""Gathers through an index array with a CuPy raw kernel, so that its addresses depend on its data."""

import cupy

COUNT = 1 << 24
SOURCE = r"""
extern "C" __global__ void gather(float *out, const float *in, const int *places) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int place = places[i];
    float value = in[place]; // the mistake
    out[i] = value + 1;
}
"""


def main() -> None:
    gather = cupy.RawKernel(SOURCE, "gather")
    places = cupy.arange(COUNT, dtype=cupy.int32).reshape(4096, -1).T.ravel()
    values, out = cupy.arange(COUNT, dtype=cupy.float32), cupy.empty(COUNT, dtype=cupy.float32)
    for _ in range(200):
        gather((COUNT // 256,), (256,), (out, values, places))
    assert float(out[1]) == 4097


if __name__ == "__main__":
    main()
