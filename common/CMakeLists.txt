foreach(schema dab legacy)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/generated/${schema}_generated.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${DABNN_FLATC} --cpp --scoped-enums -o generated ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.fbs
    DEPENDS ${schema}.fbs)
  list(APPEND schema_headers ${header})
endforeach()

add_library(dabnn_common STATIC
  ${schema_headers}
  checksum.cc element_type.cc evaluate.cc file.cc graph.cc image_layout.cc legacy_reader.cc
  reader.cc shape.cc shape_rules.cc tensor_names.cc trusted_length.cc validate.cc writer.cc)
target_include_directories(dabnn_common PUBLIC .)
target_include_directories(dabnn_common SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(dabnn_common PUBLIC dabnn_headers PRIVATE dabnn_flatbuffers)
target_compile_definitions(dabnn_common PRIVATE _FILE_OFFSET_BITS=64)
