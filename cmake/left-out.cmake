# Says which formats lack their library.
option(SWEEPMILL_ALL_FORMATS "Fail unless the library of every format is found" OFF)
get_property(left_out GLOBAL PROPERTY left_out)
if(NOT left_out)
  return()
endif()
list(JOIN left_out ", " left_out)
if(SWEEPMILL_ALL_FORMATS)
  message(FATAL_ERROR "The headers of these formats' libraries were not found: ${left_out}")
endif()
string(CONCAT advice "The command sweepmill is built without: ${left_out}. To get them, install those "
              "libraries with their headers and build again, or install a wheel of Sweepmill.")
message(WARNING "${advice}")
# pip hides all that a successful build prints.
if(SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  execute_process(COMMAND ${CMAKE_COMMAND} -E echo "\nWARNING: ${advice}" OUTPUT_FILE /dev/tty ERROR_QUIET)
endif()
