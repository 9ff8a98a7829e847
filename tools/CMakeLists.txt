add_library(dabnn_support STATIC
  support/image_flags.cc support/npy.cc support/output_file.cc support/samples.cc
  support/terminal.cc support/text_file.cc)
target_include_directories(dabnn_support PUBLIC support)
target_link_libraries(dabnn_support PUBLIC dabnn dabnn_common)
# Below API 24, the NDK's <fstream> does not compile with this.
if(NOT ANDROID)
  target_compile_definitions(dabnn_support PUBLIC _FILE_OFFSET_BITS=64)
endif()

if(DABNN_BUILD_TOOLS)
  add_library(dabnn_images STATIC support/exif.cc support/image_file.cc)
  target_link_libraries(dabnn_images PUBLIC dabnn_support PRIVATE dabnn_stb)
  target_compile_options(dabnn_images PRIVATE -Wno-unused-function $<$<CONFIG:Release>:-O2>)

  add_executable(dabnn_command
    dabnn/bench.cc dabnn/class_names.cc dabnn/classifier.cc dabnn/classify.cc
    dabnn/data_set_arrays.cc dabnn/data_set_folders.cc dabnn/data_set_list.cc dabnn/doctor.cc
    dabnn/eval.cc dabnn/inspect.cc dabnn/main.cc dabnn/run.cc)
  set_target_properties(dabnn_command PROPERTIES OUTPUT_NAME dabnn)
  target_link_libraries(dabnn_command PRIVATE dabnn_images dabnn_kernels dabnn_cli11 dabnn_json)
  # No time is spent in these, and optimizing their libraries' headers would double the build.
  set_source_files_properties(
    dabnn/bench.cc dabnn/classify.cc dabnn/eval.cc dabnn/inspect.cc dabnn/main.cc
    PROPERTIES COMPILE_OPTIONS -O0)
  target_compile_options(dabnn_command PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
