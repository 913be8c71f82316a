# The wheel holds the extension, with the library inside it, and the command.
file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
if(SWEEPMILL_WINDOWS_PYTHON)
  # CMake can find only a Python that it can run, so `make windows` names the folder of one.
  add_library(_core MODULE ${extension_sources})
  set_target_properties(_core PROPERTIES PREFIX "" SUFFIX .pyd)
  target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030B0000 MS_WIN64)
  target_include_directories(_core SYSTEM PRIVATE ${SWEEPMILL_WINDOWS_PYTHON}/include)
  target_link_libraries(_core PRIVATE ${SWEEPMILL_WINDOWS_PYTHON}/libs/python3.lib)
else()
  # A free-threaded Python has no stable ABI, and then the second component is empty.
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  if(SKBUILD_SABI_COMPONENT)
    set(stable_abi USE_SABI 3.11)
  endif()
  Python_add_library(_core MODULE ${stable_abi} WITH_SOABI ${extension_sources})
endif()
target_link_libraries(_core PRIVATE sweepmill_static)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

add_custom_target(python_package DEPENDS _core sweepmill_command)
install(TARGETS _core LIBRARY DESTINATION sweepmill COMPONENT python)
install(PROGRAMS $<TARGET_FILE:sweepmill_command> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
