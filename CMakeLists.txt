cmake_minimum_required(VERSION 3.18)
file(STRINGS include/sweepmill.h version_line REGEX "#define SWM_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(sweepmill VERSION ${version} LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Every stage rounds to its own type, so the compiler must not fuse a multiply with an add.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -ffp-contract=off)

find_package(Threads REQUIRED)

# A room of the library is compiled once, for both the shared and the static library.
function(add_room name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  set_property(GLOBAL APPEND PROPERTY room_objects $<TARGET_OBJECTS:${name}>)
endfunction()

add_room(system src/system/linux.c src/system/cgroups.c)
file(GLOB core_sources CONFIGURE_DEPENDS
     src/base/*.c src/operators/*.c src/stages/*.c src/plan/*.c src/exec/*.c src/stream/*.c
     src/api/*.c)
add_room(core ${core_sources})
add_subdirectory(src/cpu)
add_subdirectory(src/cuda)

get_property(room_objects GLOBAL PROPERTY room_objects)
add_library(sweepmill_shared SHARED ${room_objects})
add_library(sweepmill_static STATIC ${room_objects})
foreach(library sweepmill_shared sweepmill_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME sweepmill)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()
# The formats and the command reach the system through the library's lowest room.
target_include_directories(sweepmill_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
# Programs built against one release run with every later one.
set_target_properties(sweepmill_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(formats)
add_subdirectory(cli)
if(SKBUILD)
  add_subdirectory(python)
endif()
add_subdirectory(examples)
add_executable(simulate EXCLUDE_FROM_ALL tools/simulate.c)
target_link_libraries(simulate PRIVATE m)
include(cmake/install.cmake)

option(SWEEPMILL_TESTS "Build the tests, which need cmocka" OFF)
if(SWEEPMILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
