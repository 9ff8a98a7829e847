find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS module.cc)
target_link_libraries(_native PRIVATE dabnn)

# `convert` runs the package's own converter, whatever is on the path.
install(TARGETS _native onnx2bnn DESTINATION dabnn)
install(TARGETS dabnn_command onnx2bnn DESTINATION ${SKBUILD_SCRIPTS_DIR})
