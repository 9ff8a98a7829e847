# What every command-line program needs: flags, tables, JSON, and the files that people name.
dabnn_part(console
  SOURCES csv.cc fitting.cc image_flags.cc terminal.cc text_file.cc
  USES base graph)
target_compile_options(dabnn_console PRIVATE $<$<CONFIG:Release>:-O1>)
