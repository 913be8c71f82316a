# What a build for Windows adds, whether with MinGW-w64 on Linux or in MSYS2.
if(MSVC)
  message(FATAL_ERROR "MSVC lacks the vector types that the kernels use. Build with MinGW-w64; "
                      "MSVC's programs can then link sweepmill.lib.")
endif()
enable_language(RC)
file(GLOB system_sources CONFIGURE_DEPENDS src/system/windows*.c)

add_compile_definitions(_WIN32_WINNT=0x0A00 __USE_MINGW_ANSI_STDIO=1)
add_compile_options($<$<COMPILE_LANGUAGE:C>:-include${PROJECT_SOURCE_DIR}/src/system/windows_libc.h>)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # GCC would check formats against Microsoft's printf, which is not the one in use, and it takes
  # the branches of MinGW's isnan and its kin for conversions. The build for Linux checks both.
  add_compile_options(-Wno-format -Wno-float-conversion)
  # GCC cannot align the stack for AVX here, and yet spills with aligned moves. Needs binutils 2.38.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()
# The libraries need no DLL of MinGW's. In MSYS2, a program uses the DLLs of the formats.
string(APPEND CMAKE_SHARED_LINKER_FLAGS " -static")
string(APPEND CMAKE_MODULE_LINKER_FLAGS " -static")
if(SWEEPMILL_OWN_LIBRARIES)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -static")
endif()
# As much stack as on Linux.
string(APPEND CMAKE_EXE_LINKER_FLAGS " -Wl,--stack,8388608")

# MinGW's mathematics runs on the x87: it is slow, its fma rounds twice, and its results differ from
# thread to thread. So these come from Windows' own library, which has no sincos.
set(functions acos asin atan atan2 ceil cos exp exp2 expm1 floor fma fmax fmin fmod log log10 log1p
              log2 nearbyint pow remainder rint round sin sqrt tan tanh trunc)
list(TRANSFORM functions APPEND f OUTPUT_VARIABLE float_functions)
string(JOIN "\n" functions ${functions} ${float_functions} hypot ldexp)
file(CONFIGURE OUTPUT math.def CONTENT "LIBRARY api-ms-win-crt-math-l1-1-0.dll\nEXPORTS\n${functions}\n")
set(math_library ${PROJECT_BINARY_DIR}/libsweepmill_math.a)
if(${PROJECT_BINARY_DIR}/math.def IS_NEWER_THAN ${math_library})
  execute_process(COMMAND ${CMAKE_DLLTOOL} -d math.def -l ${math_library}
                  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
set(system_libraries $<BUILD_INTERFACE:${math_library}>
                     $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/libsweepmill_math.a>)
add_compile_options(-fno-builtin-cos -fno-builtin-cosf)

function(finish_for_windows)
  set(header ${PROJECT_SOURCE_DIR}/include/sweepmill.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nSWM_API [^(]*" exports "${text}")
  list(TRANSFORM exports REPLACE ".*[ *\n]" "")
  list(JOIN exports "\n" exports)
  file(CONFIGURE OUTPUT sweepmill.def CONTENT "EXPORTS\n${exports}\n")
  target_sources(sweepmill_shared PRIVATE ${PROJECT_BINARY_DIR}/sweepmill.def)
  set_target_properties(sweepmill_shared PROPERTIES PREFIX "")
  # The import library, also under the name that MSVC looks for.
  add_custom_command(TARGET sweepmill_shared POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy
                     $<TARGET_LINKER_FILE:sweepmill_shared> ${PROJECT_BINARY_DIR}/sweepmill.lib)

  file(CONFIGURE OUTPUT command.rc CONTENT "1 24 \"${PROJECT_SOURCE_DIR}/cmake/command.manifest\"\n")
  add_library(manifest OBJECT ${PROJECT_BINARY_DIR}/command.rc)
  set_target_properties(manifest PROPERTIES COMPILE_OPTIONS "")
  target_link_libraries(sweepmill_command PRIVATE manifest)
endfunction()
