// Many managed pages, each its own allocation. The host writes every one, a kernel adds to each in
// turn, and the host then reads every third. Two rounds. It prints the sum that it read.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void add_one(int *value) { ++*value; }

__global__ void fetch(cudaTextureObject_t texture, int *result) {
    *result = tex1Dfetch<int>(texture, 0);
}

// A kernel reads a page through a texture, which is not the host's doing.
static void read_through_texture(int *page) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {page, cudaCreateChannelDesc<int>(), sizeof *page};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    int *result;
    cudaMalloc(&result, sizeof *result);
    fetch<<<1, 1>>>(texture, result);
    cudaDeviceSynchronize();
}

__global__ void add_to_all(int **pages) { ++*pages[threadIdx.x]; }

// One kernel uses them all. The host reads the first after one wait, and nothing after the next.
static int read_after_first_wait(const std::vector<int *> &pages) {
    int **table;
    cudaMalloc(&table, pages.size() * sizeof *table);
    cudaMemcpy(table, pages.data(), pages.size() * sizeof *table, cudaMemcpyHostToDevice);
    add_to_all<<<1, pages.size()>>>(table);
    cudaStreamSynchronize(nullptr);
    int first = *pages[0];
    add_one<<<1, 1>>>(pages[1]);
    cudaDeviceSynchronize();
    return first - 1;
}

int main(int argc, char **argv) {
    std::vector<int *> pages(atoi(argv[1]));
    for (int *&page : pages) cudaMallocManaged(&page, 4096), *page = 0;
    if (argc > 2) return read_after_first_wait(pages);
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        for (int *page : pages) add_one<<<1, 1>>>(page), cudaDeviceSynchronize();
        for (size_t i = 0; i < pages.size(); i += 3) sum += *pages[i];
    }
    read_through_texture(pages[1]);
    printf("%d\n", sum);
}
