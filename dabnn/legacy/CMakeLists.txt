dabnn_part(legacy SOURCES mat.cc mat_stream.cc net.cc USES base graph format reference)
# It is an object of its own, so that only programs that print a Mat link iostreams.
set_source_files_properties(mat_stream.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
