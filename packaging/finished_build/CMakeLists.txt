# For `make wheel`: a project that builds nothing, and installs what another build has made.
cmake_minimum_required(VERSION 3.18)
project(finished_build LANGUAGES NONE)
install(SCRIPT $ENV{WARPSIGHT_WHEEL_FROM}/cmake_install.cmake)
