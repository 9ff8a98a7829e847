# Builds for this machine with clang and the sanitizers in DABNN_SANITIZERS. Any finding is fatal.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES DABNN_SANITIZERS)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_FLAGS_INIT "-O1 -gline-tables-only -fsanitize=${DABNN_SANITIZERS} -fno-sanitize-recover=all")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -D_GLIBCXX_ASSERTIONS")
set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
