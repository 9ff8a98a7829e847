dabnn_part(c SOURCES errors.cc image.cc model.cc options.cc session.cc USES base)
