dabnn_part(base SOURCES checksum.cc errors.cc file.cc)
target_compile_definitions(dabnn_base PRIVATE _FILE_OFFSET_BITS=64)
