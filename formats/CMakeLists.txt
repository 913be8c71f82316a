add_library(formats STATIC csv_write.c format.c npy.c plain.c raw.c reader.c series.c support.c
                           transpose.c writer.c)
target_include_directories(formats PUBLIC ${PROJECT_SOURCE_DIR}/include
                                   INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(formats PUBLIC sweepmill_static m)
