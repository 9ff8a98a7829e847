# libdabnn-jni.so hides the C++ API, so this library has its own copy of the runtime.
set(runtime_jni ${PROJECT_SOURCE_DIR}/dabnn/jni)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(dabnn_train_jni SHARED trainer.cc ${runtime_jni}/support.cc $<TARGET_OBJECTS:dabnn_training>
            $<TARGET_OBJECTS:dabnn_saving>)
set_target_properties(dabnn_train_jni PROPERTIES
  OUTPUT_NAME dabnn-train-jni LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_include_directories(dabnn_train_jni PRIVATE ${runtime_jni})
target_compile_options(dabnn_train_jni PRIVATE $<$<CONFIG:Release>:-Os>)
target_link_libraries(dabnn_train_jni PRIVATE dabnn_train_headers dabnn_jni_headers dabnn)
target_link_options(dabnn_train_jni PRIVATE LINKER:--version-script=${exports} ${DABNN_JNI_LINK_OPTIONS})

if(NOT ANDROID)
  set(jar ${PROJECT_BINARY_DIR}/lib/dabnn-train.jar)
  file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS java/*.java)
  add_custom_command(
    OUTPUT ${jar} COMMAND ${runtime_jni}/build_jar.sh ${jar} ${CMAKE_CURRENT_SOURCE_DIR}/java
    DEPENDS ${runtime_jni}/build_jar.sh ${java_sources} VERBATIM)
  add_custom_target(dabnn_train_jar ALL DEPENDS ${jar})
endif()
