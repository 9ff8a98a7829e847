dabnn_part(image SOURCES image.cc resampler.cc USES base graph runtime)
