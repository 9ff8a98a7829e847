// dabnn._native: the C++ API as it is. The package's Python makes it pleasant.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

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

// Lets other Python threads run for as long as it lasts.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() { take_back(state_); }

 private:
  // While Python exits, it ends a daemon thread that asks for the GIL with pthread_exit. That
  // unwinds the stack, which aborts the process on reaching a destructor or nanobind's catch-all.
  // So the thread sleeps here until the process ends, as Python itself makes it do from 3.14 on.
  [[gnu::noinline]] static void take_back(PyThreadState* state) {
    struct SleepIfUnwound {
      bool returned = false;
      ~SleepIfUnwound() {
        while (!returned) pause();
      }
    } guard;
    PyEval_RestoreThread(state);
    guard.returned = true;
  }

  PyThreadState* state_;
};

template <class Call>
auto without_the_gil(Call call) {
  const GilRelease released;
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

// One thread may use it at a time. The Python class holds the lock, which it can renew after a
// fork.
class Runner {
 public:
  using Inputs = std::vector<nb::ndarray<const float, nb::c_contig, nb::device::cpu>>;
  using Outputs = std::vector<nb::ndarray<nb::c_contig, nb::device::cpu>>;

  Runner(const Model& model, int threads)
      : model_(model),
        session_(make_or_raise([&] { return Session::create(model, {.threads = threads}); })) {}

  // Each array stacks `samples` tensors. Inputs are floats, and outputs have the model's own types.
  void run(const Inputs& inputs, const Outputs& outputs, std::size_t samples) {
    must(without_the_gil([&]() -> Status {
      std::vector<Input> given(inputs.size());
      std::vector<Output> wanted(outputs.size());
      for (std::size_t sample = 0; sample < samples; ++sample) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          const std::size_t count = inputs[i].size() / samples;
          given[i] = {inputs[i].data() + sample * count, count};
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) {
          const ElementType type = model_.outputs().at(i).type;
          const std::size_t bytes = outputs[i].nbytes() / samples;
          wanted[i] = {static_cast<char*>(outputs[i].data()) + sample * bytes,
                       bytes / element_size(type), type};
        }
        DABNN_RETURN_IF_ERROR(session_.run(given, wanted));
      }
      return {};
    }));
  }

 private:
  Model model_;
  Session session_;
};

Model load(const nb::bytes& file, const std::vector<std::string>& extra_outputs) {
  const std::string_view bytes(file.c_str(), file.size());
  const ModelOptions options{.extra_outputs = extra_outputs};
  return make_or_raise([&] { return Model::from_bytes(bytes.data(), bytes.size(), options); });
}

}  // namespace

NB_MODULE(_native, module) {
  // A daemon thread may still hold a session when Python exits.
  nb::set_leak_warnings(false);
  module.def("version", version).def("load", load);
  module.attr("MOST_FILE_BYTES") = Limits().file_bytes;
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
