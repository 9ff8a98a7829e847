add_executable(benchmark_kernels kernels.cc)
dabnn_uses(benchmark_kernels base kernels)
target_link_libraries(benchmark_kernels PRIVATE benchmark::benchmark)

add_executable(benchmark_layers layers.cc)
dabnn_uses(benchmark_layers base graph format arrays console)
target_link_libraries(benchmark_layers PRIVATE dabnn benchmark::benchmark)

add_executable(benchmark_single_model single_model.cc)
dabnn_uses(benchmark_single_model base graph format arrays console)
target_link_libraries(benchmark_single_model PRIVATE dabnn benchmark::benchmark)

if(DABNN_BUILD_TESTS)
  # That they run, not how fast.
  foreach(program benchmark_kernels benchmark_layers)
    add_test(NAME ${program} COMMAND ${program} --benchmark_min_time=0.001)
  endforeach()
endif()
