dabnn_part(runtime SOURCES
  arena.cc footprint.cc fusion.cc image.cc memory_plan.cc model.cc packing_plan.cc port_buffer.cc
  program.cc resampler.cc session.cc thread_pool.cc
  USES base graph format kernels ops dsp)
target_link_libraries(dabnn_runtime PRIVATE Threads::Threads)
target_compile_definitions(dabnn_runtime PRIVATE DABNN_VERSION="${PROJECT_VERSION}")
