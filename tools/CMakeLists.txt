add_library(dabnn_support STATIC
  support/npy.cc support/output_file.cc support/samples.cc support/terminal.cc)
target_include_directories(dabnn_support PUBLIC support)
target_link_libraries(dabnn_support PUBLIC dabnn dabnn_common)

if(DABNN_BUILD_TOOLS)
  add_executable(dabnn_command
    dabnn/bench.cc dabnn/doctor.cc dabnn/eval.cc dabnn/inspect.cc dabnn/main.cc dabnn/run.cc)
  set_target_properties(dabnn_command PROPERTIES OUTPUT_NAME dabnn)
  target_link_libraries(dabnn_command PRIVATE dabnn_support dabnn_cli11 dabnn_json)
  # No time is spent in these, and optimizing their libraries' headers would double the build.
  target_compile_options(dabnn_command PRIVATE -O0)
endif()
