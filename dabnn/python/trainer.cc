// dabnn._native.Trainer. It never calls Python code back: `Trainer.train` asks for one epoch at a
// time.
#include "dabnn/trainer.h"

#include <atomic>
#include <chrono>

#include "binding.h"

namespace dabnn::python {
namespace {

std::string raw(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// One thread may use it at a time, but for `cancelled`.
struct BoundTrainer {
  BoundTrainer(const nb::bytes& source, bool is_path, const std::vector<std::string>& labels,
               const std::string& from_layer, int threads, std::uint64_t memory_bytes)
      : trainer(make_or_raise([&, given = raw(source)] {
          const TrainerOptions options{labels, from_layer, memory_bytes, {}, {}, {}, {threads}};
          return is_path ? Trainer::from_file(given, options)
                         : Trainer::from_bytes(given.data(), given.size(), options);
        })) {}

  void add(const FloatArrays& arrays, std::size_t label, bool validation) {
    std::vector<Input> inputs;
    for (const auto& array : arrays) inputs.emplace_back(array.data(), array.size());
    const SampleUse use = validation ? SampleUse::kValidation : SampleUse::kTraining;
    must(without_the_gil([&] { return trainer.add(inputs, label, use); }));
  }

  // Gives None if it is cancelled.
  nb::object run_epoch(std::uint64_t seed, double validation_share, bool resume) {
    using Clock = std::chrono::steady_clock;
    // Taking the GIL can mean a wait of several milliseconds, so Ctrl-C is looked for less often.
    constexpr auto kBetweenLooks = std::chrono::milliseconds(100);
    bool interrupted = false;
    const Result<TrainingReport> report = [&] {
      GilRelease released;
      auto next_look = Clock::now() + kBetweenLooks;
      const auto is_cancelled = [&] {
        if (Clock::now() >= next_look) {
          interrupted = released.signal_raised();
          next_look = Clock::now() + kBetweenLooks;
        }
        return interrupted || cancelled;
      };
      return trainer.train({1, seed, validation_share, resume, {}, is_cancelled});
    }();
    if (interrupted) throw nb::python_error();
    must(report.status());
    if (report->cancelled) return nb::none();
    const Epoch& e = report->epochs[0];
    return nb::make_tuple(e.number, e.loss, e.accuracy, e.validation_loss, e.validation_accuracy);
  }

  Trainer trainer;
  std::atomic<bool> cancelled = false;
};

}  // namespace

void bind_trainer(nb::module_& module) {
  using Self = BoundTrainer&;
  module.attr("TRAINER_MEMORY_BYTES") = TrainerOptions().memory_bytes;
  nb::class_<BoundTrainer>(module, "Trainer")
      .def(nb::init<const nb::bytes&, bool, const std::vector<std::string>&, const std::string&,
                    int, std::uint64_t>())
      .def("backbone", [](Self self) { return self.trainer.backbone(); })
      .def("head",
           [](Self self) {
             return nb::make_tuple(text(self.trainer.head().layer), self.trainer.head().features);
           })
      .def("sample_count", [](Self self) { return self.trainer.sample_count(); })
      .def("memory_bytes", [](Self self) { return self.trainer.memory_bytes(); })
      .def("add", &BoundTrainer::add)
      .def("clear_samples", [](Self self) { must(self.trainer.clear_samples()); })
      .def("run_epoch", &BoundTrainer::run_epoch)
      .def("set_cancelled", [](Self self, bool cancelled) { self.cancelled = cancelled; })
      .def("to_bytes",
           [](Self self) {
             const auto file = make_or_raise([&] { return self.trainer.to_bytes(); });
             return nb::bytes(file.data(), file.size());
           })
      .def("save", [](Self self, const nb::bytes& path) {
        must(without_the_gil([&, given = raw(path)] { return self.trainer.save(given); }));
      });
}

}  // namespace dabnn::python
