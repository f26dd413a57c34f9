// The readers of ELF files, archives, fat binaries and cubins. The seeds decide which.
#include "binary/cubin.h"
#include "binary/cubin_ptx.h"
#include "binary/gpu_code.h"
#include "binary/kernel_sass.h"
#include "binary/line_table.h"
#include "binary/ptx_inputs.h"
#include "binary/stripped_runtime.h"
#include "fuzz.h"

static void read_cubin(const Elf *elf) {
    Error error;
    Target target;
    CubinKernel *kernels = NULL;
    cubin_target(elf->bytes, &target, &error);
    cubin_maps_to_ptx(elf->bytes, "ret;\n");
    cubin_kernels(elf->bytes, &kernels, &error);
    arreach(kernel, kernels) {
        LineRow *rows = line_table_read(elf, LINES_OF_SOURCE, kernel->name);
        arreach(row, rows) {
            fuzz_touch_text(row->directory);
            fuzz_touch_text(row->file);
        }
        line_table_find(rows, 16);
        arrfree(rows);
        SassInstruction *sass = kernel_sass_read(elf->bytes, kernel->name);
        arrfree(sass);
    }
    arrfree(kernels);
}

static void read_elf(Bytes bytes) {
    Elf elf;
    Error error;
    if (!elf_is(bytes) || !elf_open(&elf, bytes, &error)) return;
    for (size_t i = 0; i < elf.section_count; i++) {
        ElfSection section = elf_section(&elf, i);
        fuzz_touch_text(section.name);
        if (section.data.size) fuzz_touch(section.data.data + section.data.size - 1, 1);
    }
    ElfSymbols tables[] = {elf_symbols(&elf, SHT_SYMTAB), elf_symbols(&elf, SHT_DYNSYM)};
    for (int t = 0; t < 2; t++)
        for (size_t i = 0; i < tables[t].count; i++)
            fuzz_touch_text(elf_symbol(&tables[t], i).name);
    const char **needed = elf_needed(&elf);
    arreach(name, needed) fuzz_touch_text(*name);
    arrfree(needed);
    NamedAddress *functions = stripped_runtime_functions(&elf);
    arreach(function, functions) fuzz_touch_text(function->name);
    arrfree(functions);
    if (cubin_is(bytes)) read_cubin(&elf);
}

static void read_link_input(Bytes bytes) {
    PtxInput input = ptx_of_link_input(bytes, 90, false);
    Bytes carrier = cubin_with_ptx(cubin_is(bytes) ? bytes : (Bytes){0}, input.texts);
    fuzz_touch(carrier.data, carrier.size);
    free((void *)carrier.data);
    arreach(text, input.texts) ptx_heading(*text), free(*text);
    arrfree(input.texts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    GpuCode code;
    read_elf((Bytes){data, size});
    read_link_input((Bytes){data, size});
    if (!gpu_code_read(&code, (Bytes){data, size}, &error)) return 0;
    arreach(module, code.modules) {
        image_choose(module->images, CODE_PTX, 90);
        arreach(image, module->images) {
            uint8_t *unpacked = image_unpack(image, &error);
            if (unpacked) read_elf((Bytes){unpacked, image->size});
            free(unpacked);
        }
    }
    Target *targets = gpu_code_targets(&code, CODE_SASS);
    arrfree(targets);
    gpu_code_close(&code);
    return 0;
}
