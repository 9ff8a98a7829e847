dabnn_part(ops SOURCES
  binary_base.cc binary_matmul.cc bit_pool.cc channel_program.cc conv.cc conv_layout.cc
  convolver.cc dense_cut.cc feeder.cc filters.cc pool.cc pooler.cc simple_steps.cc tail.cc
  USES base graph reference kernels)
