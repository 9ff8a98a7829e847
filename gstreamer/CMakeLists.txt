# The plugin holds the runtime and the trainer, so that it is one file to install.
add_library(gstdabnn MODULE
  filter.cc glue.cc input_reader.cc plugin.cc tensor_caps.cc top_classes.cc trainer.cc
  training_stream.cc video_reader.cc)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gstdabnn PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_link_libraries(gstdabnn PRIVATE dabnn_train dabnn_gstreamer)
dabnn_uses(gstdabnn base graph format scores)
target_compile_definitions(gstdabnn PRIVATE DABNN_VERSION="${PROJECT_VERSION}")
# The time goes in the runtime and in GStreamer.
target_compile_options(gstdabnn PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_options(gstdabnn PRIVATE LINKER:--version-script=${exports},--gc-sections,--no-undefined)
