module(gpu ws_base dep::cuda)
