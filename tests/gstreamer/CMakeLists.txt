find_program(DABNN_GST_LAUNCH gst-launch-1.0)
pkg_get_variable(plugins gstreamer-1.0 pluginsdir)
if(NOT DABNN_GST_LAUNCH OR NOT EXISTS ${plugins}/libgstapp.so OR NOT EXISTS ${plugins}/libgstpng.so)
  message(WARNING "The plugin's tests need more of GStreamer. On Debian: apt-get install "
                  "gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good")
  return()
endif()

add_executable(gstreamer_tests filter_test.cc pipeline.cc trainer_test.cc)
dabnn_test_uses(gstreamer_tests)
target_link_libraries(gstreamer_tests PRIVATE dabnn_gstreamer graph_maker)
target_compile_options(gstreamer_tests PRIVATE -O0)
add_dependencies(gstreamer_tests gstdabnn)
add_test(NAME gstreamer_tests COMMAND gstreamer_tests)
set(tests gstreamer_tests)

if(TARGET onnx2bnn)
  set(example ${PROJECT_SOURCE_DIR}/examples/fashion_mnist)
  add_test(NAME gstreamer_example_model
           COMMAND onnx2bnn ${example}/model.onnx net.dab --divide-by 1 --label-names ${example}/label_names.txt)
  add_test(NAME gstreamer_example
           COMMAND ${DABNN_GST_LAUNCH} --no-fault -m filesrc location=${example}/sample.png ! pngdec
                   ! videoconvert ! dabnnfilter model=net.dab ! fakesink)
  set_tests_properties(gstreamer_example_model PROPERTIES FIXTURES_SETUP example_model)
  set_tests_properties(gstreamer_example PROPERTIES
    FIXTURES_REQUIRED example_model PASS_REGULAR_EXPRESSION "\"Ankle boot\".*Got EOS")
  list(APPEND tests gstreamer_example)
endif()

# A critical warning from GLib is a failure, and the user's own registry is left alone.
set(environment GST_PLUGIN_PATH=${PROJECT_BINARY_DIR}/lib GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin
                G_DEBUG=fatal-criticals)
set_tests_properties(${tests} PROPERTIES LABELS gstreamer TIMEOUT 120 ENVIRONMENT "${environment}")
