# What `make install` and `make package` hold. No installed file names the prefix, so the tree can
# be moved.

set(packaging ${CMAKE_SOURCE_DIR}/packaging)
set(staged ${CMAKE_BINARY_DIR}/packaging)

# ---- The program ----

install(TARGETS warpsight RUNTIME DESTINATION bin)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} DESTINATION lib USE_SOURCE_PERMISSIONS)
install(SCRIPT ${packaging}/nvprof_name.cmake)
configure_file(${packaging}/warpsight_removed_names.h include/warpsight_removed_names.h COPYONLY)
install(FILES ${packaging}/warpsight_removed_names.h DESTINATION include)
install(DIRECTORY examples DESTINATION share/warpsight)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/warpsight OPTIONAL)
# The pages link to the examples.
install(DIRECTORY docs examples DESTINATION share/doc/warpsight OPTIONAL)
# The notices of the libraries that are linked in or copied.
foreach(library yajl ncurses zydis dw)
  get_filename_component(notice /usr/share/doc/lib${library}-dev/copyright REALPATH)
  install(FILES ${notice} DESTINATION share/doc/warpsight RENAME LICENSE.${library} OPTIONAL)
endforeach()
# That of elfutils only points to these.
foreach(licence LGPL-3 GPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION share/doc/warpsight
          RENAME LICENSE.dw.${licence} OPTIONAL)
endforeach()

# The toolkit that scripts/setup fetched would go with the checkout, so `make install` takes a copy.
# Packages do not: nvcc may not be passed on.
set(users_toolkit ${CUDA_TARGET_ROOT})
if(CUDA_ROOT MATCHES "/build/cuda$")
  install(DIRECTORY ${CUDA_ROOT} DESTINATION ${WARPSIGHT_PRIVATE_DIR} USE_SOURCE_PERMISSIONS
          COMPONENT toolkit)
  set(users_toolkit /usr/local/cuda)
endif()
# So that CUPTI is found in that copy, and elfutils in ours.
set(private $ORIGIN/../${WARPSIGHT_PRIVATE_DIR})
set_target_properties(warpsight PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "${private}/cuda/lib;${private}/elfutils")
set_target_properties(warpsight-collector PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH $ORIGIN/cuda/lib)

# ---- The manual page and the completions, made from --help ----

find_program(PYTHON python3 REQUIRED)
add_executable(metric-names ${packaging}/metric_names.c)
target_link_libraries(metric-names ws_metrics)
file(GLOB generators CONFIGURE_DEPENDS ${packaging}/*.py ${packaging}/templates/*)
add_custom_command(OUTPUT ${staged}/warpsight.1 ${staged}/warpsight.bash ${staged}/_warpsight
                   COMMAND ${PYTHON} -B ${packaging}/generate.py $<TARGET_FILE:warpsight>
                           $<TARGET_FILE:metric-names> ${staged}
                   DEPENDS warpsight metric-names ${generators} VERBATIM)
add_custom_target(manual ALL DEPENDS ${staged}/warpsight.1)
install(FILES ${staged}/warpsight.1 DESTINATION share/man/man1)
install(FILES ${staged}/warpsight.bash DESTINATION share/bash-completion/completions RENAME warpsight)
install(FILES ${staged}/_warpsight DESTINATION share/zsh/site-functions)

# ---- How other builds find the kernel library ----

include(CMakePackageConfigHelpers)
configure_file(${packaging}/warpsight-kernels.pc.in ${staged}/warpsight-kernels.pc @ONLY)
configure_file(${packaging}/warpsight-config.cmake.in ${staged}/warpsight-config.cmake @ONLY)
write_basic_package_version_file(${staged}/warpsight-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/warpsight-kernels.pc DESTINATION lib/pkgconfig)
install(FILES ${staged}/warpsight-config.cmake ${staged}/warpsight-config-version.cmake
        DESTINATION lib/cmake/warpsight)

# ---- Packages ----

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${CMAKE_BINARY_DIR};warpsight;Unspecified;/")
set(CPACK_PACKAGE_DIRECTORY ${CMAKE_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME warpsight-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The warpsight project")
set(CPACK_PACKAGE_DESCRIPTION
    "A CUDA profiler that takes nvprof's options, names each mistake with its source
line, cost and fix, and also runs programs with no GPU, on a software device.")
set(CPACK_PROJECT_CONFIG_FILE ${packaging}/cpack_generator.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0) # opened at run time
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/postinst ${packaging}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
