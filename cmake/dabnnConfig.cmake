# Defines dabnn::dabnn, the static library, and dabnn::shared if that was built. dabnn::train and
# dabnn::train_shared add the trainer to each.
include(CMakeFindDependencyMacro)
# A C program needs the C++ linker for the static library too.
enable_language(CXX)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/dabnnTargets.cmake)
