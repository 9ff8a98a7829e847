dabnn_part(reference SOURCES evaluate.cc USES base graph)
