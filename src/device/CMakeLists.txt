module(device ws_soft ws_binary ws_gpu ws_record dep::cuda)
