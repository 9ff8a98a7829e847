add_subdirectory(arrays)
add_subdirectory(console)
# Below API 24, the NDK's <fstream> does not compile with this.
if(NOT ANDROID)
  target_compile_definitions(dabnn_arrays PUBLIC _FILE_OFFSET_BITS=64)
  target_compile_definitions(dabnn_console PUBLIC _FILE_OFFSET_BITS=64)
endif()
