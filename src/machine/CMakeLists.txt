module(machine ws_gpu dep::cuda)
