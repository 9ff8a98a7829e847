add_executable(benchmark_kernels kernels.cc)
target_link_libraries(benchmark_kernels PRIVATE dabnn_kernels benchmark::benchmark)

add_executable(benchmark_layers layers.cc)
target_link_libraries(benchmark_layers PRIVATE dabnn_support benchmark::benchmark)

add_executable(benchmark_single_model single_model.cc)
target_link_libraries(benchmark_single_model PRIVATE dabnn_support benchmark::benchmark)

if(DABNN_BUILD_TESTS)
  # That they run, not how fast.
  foreach(program benchmark_kernels benchmark_layers)
    add_test(NAME ${program} COMMAND ${program} --benchmark_min_time=0.001)
  endforeach()
endif()
