add_executable(kernel_tests kernels/conv_test.cc kernels/registry_test.cc kernels/simple_kernels_test.cc)
target_link_libraries(kernel_tests PRIVATE dabnn_kernels GTest::gtest_main)

add_executable(runtime_tests
  runtime/api_test.cc runtime/conv_test.cc runtime/format_test.cc runtime/fusion_test.cc
  runtime/support_test.cc runtime/threads_test.cc runtime/reference.cc)
target_link_libraries(runtime_tests PRIVATE dabnn_support GTest::gtest_main)

# The public headers promise C++17.
add_executable(header_test header_test.cc)
set_target_properties(header_test PROPERTIES CXX_STANDARD 17)
target_link_libraries(header_test PRIVATE dabnn GTest::gtest_main)

foreach(program kernel_tests runtime_tests header_test)
  target_include_directories(${program} PRIVATE .)
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O1>)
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

add_subdirectory(fuzz)
if(TARGET dabnn_skels)
  add_subdirectory(dsp)
endif()
