// The GPU code that the program has loaded, as it gave it to the driver. That is where a kernel's
// PTX is: the driver itself tells only of machine code.
#pragma once

#include "base/file.h"
#include "collector/kernels/kernel_launch.h"

// Before the program's first call.
void loaded_images_start(void);

// A number that no other image has had; 0 if the kernel's was not seen, or has been unloaded.
uint32_t loaded_image_of(const KernelLaunch *launch);
// See loaded_code_with_ptx.
Bytes loaded_image_with_ptx(uint32_t image, int gpu);
