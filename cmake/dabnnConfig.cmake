# Defines dabnn::dabnn, the static library, and dabnn::shared if that was built.
include(CMakeFindDependencyMacro)
# A C program needs the C++ linker for the static library too.
enable_language(CXX)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/dabnnTargets.cmake)
