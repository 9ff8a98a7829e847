// dabnn._native: the C++ API as it is. The package's Python makes it pleasant.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "dabnn/dabnn.h"

namespace nb = nanobind;
using namespace dabnn;

namespace {

// A model's text need not be UTF-8.
nb::object text(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

nb::list texts(const std::vector<std::string>& all) {
  nb::list list;
  for (const std::string& each : all) list.append(text(each));
  return list;
}

void must(const Status& status) {
  if (status.ok()) return;
  const nb::object error =
      nb::module_::import_("dabnn._errors")
          .attr("from_status")(static_cast<int>(status.code()), text(status.message()));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

template <class Call>
auto without_the_gil(Call call) {
  const nb::gil_scoped_release released;
  return call();
}

template <class Make>
auto make_or_raise(Make make) {
  auto result = without_the_gil(make);
  must(result.status());
  return std::move(result).value();
}

nb::list describe_tensors(const std::vector<TensorInfo>& tensors) {
  nb::list list;
  for (const TensorInfo& tensor : tensors)
    list.append(nb::make_tuple(text(tensor.name), tensor.shape, element_type_name(tensor.type)));
  return list;
}

nb::list describe_layers(const Model& model) {
  nb::list list;
  for (const LayerInfo& layer : model.layers()) {
    list.append(nb::make_tuple(text(layer.name), layer.operation, layer.kernel, layer.binary,
                               layer.multiply_adds, nb::tuple(texts(layer.inputs)),
                               layer.calibrated_range));
  }
  return list;
}

nb::object describe_preprocessing(const Model& model) {
  const auto& how = model.preprocessing();
  if (!how) return nb::none();
  const auto triple = [](const auto& values) {
    return nb::make_tuple(values[0], values[1], values[2]);
  };
  return nb::make_tuple(triple(how->mean), triple(how->deviation), how->crop, how->stretch,
                        how->bgr);
}

class Runner {
 public:
  template <class T>
  using Arrays = std::vector<nb::ndarray<T, nb::c_contig, nb::device::cpu>>;

  Runner(const Model& model, int threads)
      : session_(make_or_raise([&] { return Session::create(model, {.threads = threads}); })) {}

  // Each array stacks `samples` tensors.
  void run(const Arrays<const float>& inputs, const Arrays<float>& outputs, std::size_t samples) {
    must(without_the_gil([&]() -> Status {
      const std::lock_guard lock(mutex_);
      for (std::size_t i = 0; i < samples; ++i) {
        DABNN_RETURN_IF_ERROR(
            session_.run(parts<Input>(inputs, i, samples), parts<Output>(outputs, i, samples)));
      }
      return {};
    }));
  }

 private:
  template <class Part, class T>
  static std::vector<Part> parts(const Arrays<T>& arrays, std::size_t index, std::size_t count) {
    std::vector<Part> all;
    all.reserve(arrays.size());
    for (const auto& array : arrays)
      all.emplace_back(array.data() + index * (array.size() / count), array.size() / count);
    return all;
  }

  Session session_;
  std::mutex mutex_;
};

Model load(const nb::bytes& source, bool is_path, const std::vector<std::string>& extra_outputs) {
  const std::string_view bytes(source.c_str(), source.size());
  const ModelOptions options{.extra_outputs = extra_outputs};
  return make_or_raise([&] {
    return is_path ? Model::from_file(std::string(bytes), options)
                   : Model::from_bytes(bytes.data(), bytes.size(), options);
  });
}

}  // namespace

NB_MODULE(_native, module) {
  // A daemon thread may still hold a session when Python exits.
  nb::set_leak_warnings(false);
  module.def("version", version).def("load", load);
  nb::class_<Model>(module, "Model")
      .def("inputs", [](const Model& model) { return describe_tensors(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe_tensors(model.outputs()); })
      .def("layers", describe_layers)
      .def("labels", [](const Model& model) { return texts(model.labels()); })
      .def("preprocessing", describe_preprocessing)
      .def("is_legacy", &Model::is_legacy);
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<const Model&, int>())
      .def("run", &Runner::run, nb::arg(), nb::arg().noconvert(), nb::arg());
}
