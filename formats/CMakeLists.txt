add_library(formats STATIC
            catalogue.c channels.c coding.c csv_write.c decode.c folder.c format.c frames_write.c
            input.c npy.c plain.c raw.c reader.c rulers.c seams.c series.c signatures.c spacing.c
            stripes.c support.c transpose.c widen.c writer.c tdms/frames.c tdms/metadata.c
            tdms/names.c tdms/read.c tdms/scales.c tdms/segments.c tdms/thermocouples.c)
target_include_directories(formats PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(formats PUBLIC sweepmill_static m)

# A format is built if its library is found, unless -DSWEEPMILL_<NAME>=OFF leaves it out.
function(add_format name header library)
  option(SWEEPMILL_${name} "Read or write ${name} files, if lib${library} is found" ON)
  find_path(${name}_HEADERS ${header} PATH_SUFFIXES hdf5/serial)
  find_library(${name}_LINKED ${library} PATH_SUFFIXES hdf5/serial)
  if(SWEEPMILL_${name} AND ${name}_HEADERS AND ${name}_LINKED)
    target_sources(formats PRIVATE ${ARGN})
    target_compile_definitions(formats PRIVATE HAVE_${name})
    target_include_directories(formats SYSTEM PRIVATE ${${name}_HEADERS})
    target_link_libraries(formats PRIVATE ${${name}_LINKED})
  elseif(SWEEPMILL_${name})
    set_property(GLOBAL APPEND PROPERTY left_out "${name} (lib${library})")
  endif()
endfunction()

add_format(ARCHIVE archive.h archive bundle.c npz.c)
add_format(CSV csv.h csv csv_cells.c csv_columns.c csv_head.c csv_read.c csv_survey.c csv_times.c
           csv_words.c lvm.c)
add_format(HDF5 hdf5.h hdf5 hdf5_catalogue.c hdf5_chunks.c hdf5_coding.c hdf5_holes.c hdf5_patch.c
           hdf5_read.c hdf5_rulers.c hdf5_support.c hdf5_write.c)
add_format(MAT matio.h matio mat.c)
add_format(SEGY segyio/segy.h segyio segy.c)
add_format(SIGMF jansson.h jansson sigmf.c sigmf_gaps.c sigmf_write.c)
add_format(TIFF tiffio.h tiff geotiff.c tiff_coding.c tiff_image.c tiff_mask.c tiff_pages.c
           tiff_read.c tiff_support.c tiff_write.c)
add_format(WAV sndfile.h sndfile riff.c wav.c wav_write.c)
get_target_property(found formats COMPILE_DEFINITIONS)
if(HAVE_ARCHIVE IN_LIST found AND HAVE_SIGMF IN_LIST found)
  target_sources(formats PRIVATE sigmf_archive.c)
endif()
add_subdirectory(pictures)

target_sources(formats PRIVATE axes.c csv_table.c quantity.c)
if(SWEEPMILL_HDF5 AND HDF5_HEADERS AND HDF5_LINKED)
  find_library(HDF5_SCALES_LINKED hdf5_hl PATH_SUFFIXES hdf5/serial REQUIRED)
  target_sources(formats PRIVATE hdf5_scales.c)
  target_link_libraries(formats PRIVATE ${HDF5_SCALES_LINKED})
endif()
