add_library(dabnn STATIC
  arena.cc fusion.cc memory_plan.cc model.cc packing_plan.cc port_buffer.cc program.cc session.cc
  thread_pool.cc)
add_library(dabnn::dabnn ALIAS dabnn)
target_link_libraries(dabnn PUBLIC dabnn_headers PRIVATE dabnn_dsp dabnn_ops Threads::Threads)
target_compile_definitions(dabnn PRIVATE DABNN_VERSION="${PROJECT_VERSION}")
