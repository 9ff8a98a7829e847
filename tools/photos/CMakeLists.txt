dabnn_part(photos SOURCES exif.cc image_file.cc image_format.cc USES base)
target_link_libraries(dabnn_photos PRIVATE dabnn_stb)
target_compile_options(dabnn_photos PRIVATE -Wno-unused-function $<$<CONFIG:Release>:-O2>)
