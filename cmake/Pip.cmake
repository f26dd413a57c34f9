# For a build that pip starts: names the system's packages that are missing, and takes the toolkit
# from the wheels that pip has fetched.

execute_process(COMMAND ${CMAKE_SOURCE_DIR}/scripts/setup --list OUTPUT_VARIABLE missing)
# No test is built, and OpenBLAS is opened only by a program that multiplies with cuBLAS.
string(REGEX REPLACE " (libcmocka-dev|libopenblas0)" "" missing "${missing}")
if(missing)
  message(FATAL_ERROR "Building warpsight needs packages that this system lacks. On Debian or Ubuntu, run\n"
                      "  sudo apt-get install${missing}\nand then pip again.")
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -B -c "import launcher; print(launcher.wheel_toolkit(), end='')"
                WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/python/warpsight OUTPUT_VARIABLE wheel_toolkit)
set(CUDA_ROOT "${wheel_toolkit}" CACHE PATH "The CUDA toolkit to build against")
