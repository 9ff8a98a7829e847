# Usage: dabnn_test_uses(TARGET), for tests, which see all that the programs share.
function(dabnn_test_uses target)
  dabnn_uses(${target} base graph format reference arrays console)
  target_link_libraries(${target} PRIVATE dabnn)
endfunction()

add_executable(kernel_tests
  kernels/conv_test.cc kernels/registry_test.cc kernels/saved_registers.cc kernels/simple_kernels_test.cc)
dabnn_uses(kernel_tests kernels)

add_library(graph_maker STATIC runtime/reference.cc)
dabnn_test_uses(graph_maker)
target_link_libraries(graph_maker PUBLIC GTest::gtest_main)
target_include_directories(graph_maker PUBLIC .)
target_compile_options(graph_maker PUBLIC $<$<CONFIG:Release>:-O1>)

add_executable(runtime_tests
  runtime/api_test.cc runtime/conv_test.cc runtime/format_test.cc runtime/fusion_test.cc
  runtime/image_test.cc runtime/special_values_test.cc runtime/support_test.cc)
# These replace operator new, which would blind ASan in the others.
add_executable(memory_tests runtime/heap.cc runtime/limits_test.cc runtime/streams_test.cc)
add_executable(thread_tests runtime/threads_test.cc)

foreach(program kernel_tests runtime_tests memory_tests thread_tests)
  dabnn_test_uses(${program})
  target_link_libraries(${program} PRIVATE graph_maker)
  add_test(NAME ${program} COMMAND ${program})
endforeach()

# The same build must run on a CPU that has nothing beyond the baseline.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|x86_64)$" AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  find_program(DABNN_QEMU qemu-${CMAKE_SYSTEM_PROCESSOR} NO_CMAKE_FIND_ROOT_PATH)
  if(DABNN_QEMU)
    set(oldest_aarch64 cortex-a53)
    set(oldest_x86_64 core2duo)
    add_test(NAME runtime_tests_on_an_old_cpu
             COMMAND ${DABNN_QEMU} -cpu ${oldest_${CMAKE_SYSTEM_PROCESSOR}} $<TARGET_FILE:runtime_tests>)
  endif()
endif()

add_subdirectory(compatibility)
add_subdirectory(fuzz)
if(TARGET dabnn_jar)
  add_subdirectory(jni)
endif()
if(TARGET dabnn_skels)
  add_subdirectory(dsp)
endif()
