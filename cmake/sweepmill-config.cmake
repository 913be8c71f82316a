# Gives the targets sweepmill::sweepmill and sweepmill::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/sweepmill-targets.cmake)
