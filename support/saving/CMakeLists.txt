# Writing a file whole or not at all, for the commands and the trainer.
dabnn_part(saving SOURCES output_file.cc USES base)
target_compile_options(dabnn_saving PRIVATE $<$<CONFIG:Release>:-O1>)
