# Whether a model's scores are probabilities, for the command and the GStreamer plugin.
dabnn_part(scores SOURCES score_meaning.cc USES base graph)
target_compile_options(dabnn_scores PRIVATE $<$<CONFIG:Release>:-O1>)
