# Each is built only for a program that uses it.
foreach(part arrays console saving scores)
  add_subdirectory(${part} EXCLUDE_FROM_ALL)
endforeach()
# Below API 24, the NDK's <fstream> does not compile with this.
if(NOT ANDROID)
  foreach(part arrays console saving)
    target_compile_definitions(dabnn_${part} PUBLIC _FILE_OFFSET_BITS=64)
  endforeach()
endif()
