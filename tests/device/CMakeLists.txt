# It reads the reports as they are made.
target_link_options(device.races PRIVATE LINKER:--wrap=defect_write)
