add_library(dabnn_runtime STATIC
  arena.cc footprint.cc fusion.cc image.cc memory_plan.cc model.cc packing_plan.cc port_buffer.cc
  program.cc resampler.cc session.cc thread_pool.cc)
target_link_libraries(dabnn_runtime PUBLIC dabnn_headers PRIVATE dabnn_dsp dabnn_ops Threads::Threads)
target_compile_definitions(dabnn_runtime PRIVATE DABNN_VERSION="${PROJECT_VERSION}")
