file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
dabnn_part(ops SOURCES ${sources} USES base graph reference kernels)
