set(schema_header ${CMAKE_CURRENT_BINARY_DIR}/generated/dab_generated.h)
add_custom_command(
  OUTPUT ${schema_header}
  COMMAND ${DABNN_FLATC} --cpp --scoped-enums -o generated ${CMAKE_CURRENT_SOURCE_DIR}/dab.fbs
  DEPENDS dab.fbs)

add_library(dabnn_common STATIC
  ${schema_header}
  checksum.cc element_type.cc evaluate.cc file.cc graph.cc reader.cc shape.cc shape_rules.cc
  validate.cc writer.cc)
target_include_directories(dabnn_common PUBLIC .)
target_include_directories(dabnn_common SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(dabnn_common PUBLIC dabnn_headers PRIVATE dabnn_flatbuffers)
target_compile_definitions(dabnn_common PRIVATE _FILE_OFFSET_BITS=64)
