add_subdirectory(kernels)
add_subdirectory(ops)
add_subdirectory(dsp)
add_subdirectory(runtime)

add_library(dabnn_c STATIC c/errors.cc c/image.cc c/model.cc c/options.cc c/session.cc)
add_library(dabnn_legacy STATIC legacy/mat.cc legacy/mat_stream.cc legacy/net.cc)
target_link_libraries(dabnn_c PRIVATE dabnn_runtime dabnn_common)
target_link_libraries(dabnn_legacy PRIVATE dabnn_runtime dabnn_common)

# Each part is a target of its own, so that a wrong include doesn't build. Users get them as one.
set(parts dabnn_common dabnn_kernels dabnn_ops dabnn_dsp dabnn_runtime dabnn_c dabnn_legacy)
list(TRANSFORM parts REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)

function(dabnn_library name kind)
  add_library(${name} ${kind} ${objects})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME dabnn LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(${name} PUBLIC dabnn_headers PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

dabnn_library(dabnn STATIC)
add_library(dabnn::dabnn ALIAS dabnn)

if(DABNN_BUILD_SHARED)
  dabnn_library(dabnn_shared SHARED)
  add_library(dabnn::shared ALIAS dabnn_shared)
  # The C++ structures may grow with each minor version.
  set_target_properties(dabnn_shared PROPERTIES EXPORT_NAME shared VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(dabnn_shared PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

if(DABNN_BUILD_JNI)
  add_subdirectory(jni)
endif()
