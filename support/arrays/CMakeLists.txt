# NumPy's files, and how they become a model's inputs.
dabnn_part(arrays SOURCES npy.cc samples.cc USES base graph reference)
target_link_libraries(dabnn_arrays PRIVATE dabnn)
target_compile_options(dabnn_arrays PRIVATE $<$<CONFIG:Release>:-O2>)
