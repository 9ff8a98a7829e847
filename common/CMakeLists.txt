add_subdirectory(base)
add_subdirectory(graph)
add_subdirectory(format)
add_subdirectory(reference)
