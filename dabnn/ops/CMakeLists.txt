add_library(dabnn_ops STATIC
  binary_base.cc binary_matmul.cc bit_pool.cc channel_program.cc conv.cc conv_layout.cc
  convolver.cc dense_cut.cc feeder.cc filters.cc pool.cc pooler.cc simple_steps.cc tail.cc)
target_include_directories(dabnn_ops PUBLIC .)
target_link_libraries(dabnn_ops PUBLIC dabnn_common dabnn_kernels)
