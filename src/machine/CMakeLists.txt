module(machine ws_gpu dep::cuda ${CMAKE_DL_LIBS})
target_include_directories(ws_machine SYSTEM PUBLIC include)
