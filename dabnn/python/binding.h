// What the files of dabnn._native share: text, errors, and working without the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include "dabnn/status.h"

namespace nb = nanobind;

namespace dabnn::python {

using FloatArrays = std::vector<nb::ndarray<const float, nb::c_contig, nb::device::cpu>>;

// A model's text need not be UTF-8.
inline nb::object text(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

inline void must(const Status& status) {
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

  // Runs the handlers of signals that have come. If one raises, its exception is left pending.
  bool signal_raised() {
    take_back(state_);
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }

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
auto without_the_gil(const Call& call) {
  const GilRelease released;
  return call();
}

template <class Make>
auto make_or_raise(const Make& make) {
  auto result = without_the_gil(make);
  must(result.status());
  return std::move(result).value();
}

void bind_trainer(nb::module_& module);

}  // namespace dabnn::python
