add_library(stand_in_cuda SHARED stand_in_cuda.c)
target_include_directories(stand_in_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
