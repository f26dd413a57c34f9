module(binary ws_gpu dep::zstd dep::lz4)
