add_subdirectory(photos)
add_subdirectory(dabnn)
