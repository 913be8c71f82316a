# The toolchain of `make wheel`: this machine's GCC, with the headers and libraries of glibc 2.28.
get_filename_component(build ${CMAKE_CURRENT_LIST_DIR}/../build ABSOLUTE)
set(CMAKE_SYSROOT ${build}/glibc/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot)
set(CMAKE_C_COMPILER gcc)
# GCC would otherwise take the machine's own glibc first.
set(CMAKE_C_FLAGS_INIT -B${CMAKE_SYSROOT}/usr/lib64)

set(CMAKE_FIND_ROOT_PATH ${build}/libraries/linux)
include(${CMAKE_CURRENT_LIST_DIR}/own-libraries.cmake)
