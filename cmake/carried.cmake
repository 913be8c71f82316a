# Links into the command the libraries that tools/build-libraries made, with all that they need.
file(GLOB carried CONFIGURE_DEPENDS ${SWEEPMILL_OWN_LIBRARIES}/lib/*.a)
if(WIN32)
  list(APPEND carried -lshlwapi -lgdi32 -lmsimg32 -lbcrypt -lpthread)
else()
  list(APPEND carried -Wl,--gc-sections -lpthread -ldl -lm)
endif()
list(JOIN carried "\" \"" carried)
target_link_libraries(formats PRIVATE "-Wl,--start-group \"${carried}\" -Wl,--end-group")
target_compile_definitions(formats PRIVATE LIBARCHIVE_STATIC CAIRO_WIN32_STATIC_BUILD)

if(SKBUILD)
  install(DIRECTORY ${SWEEPMILL_OWN_LIBRARIES}/licenses/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/carried
          COMPONENT python)
endif()
