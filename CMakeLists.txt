cmake_minimum_required(VERSION 3.25)
project(dabnn VERSION 0.1.0 LANGUAGES C CXX)

set(DABNN_NATIVE_TOP_LEVEL OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  set(DABNN_NATIVE_TOP_LEVEL ON)
endif()
option(DABNN_BUILD_CONVERTER "Build onnx2bnn" ${DABNN_NATIVE_TOP_LEVEL})
option(DABNN_BUILD_TOOLS "Build the dabnn command" ${PROJECT_IS_TOP_LEVEL})
option(DABNN_BUILD_TESTS "Build the tests" OFF)
option(DABNN_BUILD_BENCHMARKS "Build the Google Benchmark programs" OFF)
option(DABNN_BUILD_SKEL "Build the Hexagon DSP's library" OFF)
option(DABNN_SKEL_ONLY "Build that library and nothing else" OFF)
option(DABNN_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(DABNN_BUILD_SKEL OR DABNN_SKEL_ONLY)
  add_subdirectory(dabnn/dsp/skel)
endif()
if(DABNN_SKEL_ONLY)
  return()
endif()

include(third_party/dependencies.cmake)

# A multiply and an add fuse only where the code says so. Otherwise a value's rounding could
# depend on which tile it fell in, and so on the number of threads.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-Wno-psabi>"
  # GCC 12 raises this inside std::string, wrongly.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>"
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno>"
  "$<$<BOOL:${DABNN_WERROR}>:-Werror>")

add_library(dabnn_headers INTERFACE)
target_include_directories(dabnn_headers INTERFACE dabnn/include)
target_compile_features(dabnn_headers INTERFACE cxx_std_17)

add_subdirectory(common)
add_subdirectory(dabnn/kernels)
add_subdirectory(dabnn/ops)
add_subdirectory(dabnn/dsp)
add_subdirectory(dabnn/runtime)
if(DABNN_BUILD_TOOLS OR DABNN_BUILD_CONVERTER OR DABNN_BUILD_TESTS)
  add_subdirectory(tools)
endif()
if(DABNN_BUILD_CONVERTER)
  add_subdirectory(onnx2bnn)
endif()
if(DABNN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(DABNN_BUILD_BENCHMARKS)
  add_subdirectory(benchmark)
endif()
