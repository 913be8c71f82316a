file(GLOB runner_sources CONFIGURE_DEPENDS *.c operators/*.c sinks/*.c)
add_room(cpu ${runner_sources})
target_compile_options(cpu PRIVATE -fno-math-errno -fno-trapping-math -fno-strict-aliasing)

# The loops, once for each instruction set. They work on whatever lies past the end of a tile, so
# integers must wrap. Their pragmas need no OpenMP runtime. They are aligned, since a short loop that
# straddles two cache lines is slower.
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.c)
function(add_instruction_set name)
  add_room(cpu_${name} ${kernel_sources})
  target_compile_definitions(cpu_${name} PRIVATE SWM_INSTRUCTION_SET=${name})
  target_compile_options(cpu_${name} PRIVATE ${ARGN} $<$<NOT:$<CONFIG:Debug>>:-O2> -fopenmp-simd
    -falign-loops=64 -fwrapv -fno-math-errno -fno-trapping-math -fno-strict-aliasing
    $<$<C_COMPILER_ID:GNU>:-fpeel-loops -fno-tree-loop-distribute-patterns>)
endfunction()

# A transform or a filter is one stage, so it may round as it likes within.
set_source_files_properties(kernels/fourier_f32.c kernels/fourier_f64.c kernels/scans.c
                            kernels/filters.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# Packing the two states of one filter into a vector would put shuffles into each step's wait.
set_property(SOURCE kernels/scans.c APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma
                      -mprefer-vector-width=512)
endif()
