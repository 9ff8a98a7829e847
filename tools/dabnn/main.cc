#include "command_line.h"
#include "commands.h"

namespace dabnn::command {
namespace {

int main(int argc, char** argv) {
  CLI::App app("Runs binary neural networks that onnx2bnn has converted.", "dabnn");
  app.set_version_flag("--version", version());
  app.require_subcommand(1);
  app.footer("Example: dabnn run net.dab --input x.npy --output y.npy");
  Options options;
  Status (*chosen)(const Options&) = nullptr;

  std::string sets;
  for (const std::string& name : instruction_sets()) sets += (sets.empty() ? "" : ", ") + name;
  const std::map<std::string, DspMode> dsp_modes{
      {"off", DspMode::kOff}, {"auto", DspMode::kAuto}, {"force", DspMode::kForce}};
  const auto set_dsp_mode = [&](const std::string& name) {
    options.session.dsp.mode = dsp_modes.at(name);
  };
  const auto add_skel_folder = [&](CLI::App& sub) {
    sub.add_option("--skel-folder", options.session.dsp.skel_folder,
                   "The folder with the DSP's libdabnn_*_skel.so");
  };
  options.session.log = [](const std::string& line) {
    std::cerr << "dabnn: warning: " << printable(line) << '\n';
  };
  const auto add_verb = [&](const std::string& name, Status (*verb)(const Options&),
                            const std::string& purpose, const std::string& example) {
    CLI::App* sub = app.add_subcommand(name, purpose);
    sub->callback([&chosen, verb] { chosen = verb; });
    sub->footer("Example: dabnn " + name + " net.dab " + example);
    sub->add_option("model", options.model, "The .dab file")->required();
    sub->add_option("--isa", options.loading.instruction_set,
                    "The best instruction set to use; here one of " + sets);
    if (verb != inspect) {
      sub->add_option("--threads", options.session.threads, "How many threads (default 1)")
          ->check(CLI::Range(1, 256));
      sub->add_option_function<std::string>("--dsp", set_dsp_mode,
                                            "Where dense layers run (default auto)")
          ->check(CLI::IsMember(dsp_modes));
      add_skel_folder(*sub);
    }
    if (verb == run || verb == eval) {
      sub->add_option("--input", options.inputs,
                      "[NAME=]FILE.npy, once for each input; it may stack samples")
          ->allow_extra_args(false)
          ->required();
    } else {
      sub->add_flag("--json", options.json, "Print JSON");
    }
    return sub;
  };
  add_verb("run", run, "Run a model on .npy files", "--input x.npy --output y.npy")
      ->add_option("--output", options.outputs, "[NAME=]FILE.npy, once for each output")
      ->allow_extra_args(false)
      ->required();
  add_verb("bench", bench, "Time loading, the first run, warm runs and each layer", "--threads 2")
      ->add_option("--runs", options.runs, "How many warm runs (default: half a second's worth)")
      ->check(CLI::Range(1, 1000000));
  add_verb("inspect", inspect, "List a model's inputs, outputs, layers and memory", "--json");
  add_verb("eval", eval, "Measure a classifier's top-1 accuracy",
           "--input images.npy --labels labels.npy")
      ->add_option("--labels", options.labels, "An .npy file with each sample's class")
      ->required();

  CLI::App* check =
      app.add_subcommand("doctor", "Show this CPU's kernels, and each step of reaching the DSP");
  check->callback([&chosen] { chosen = doctor; })->footer("Example: dabnn doctor --skel-folder .");
  add_skel_folder(*check);

  if (const auto status = parse_command_line(app, argc, argv)) return *status;
  return report_outcome("dabnn", [&] { return chosen(options); });
}

}  // namespace
}  // namespace dabnn::command

int main(int argc, char** argv) { return dabnn::command::main(argc, argv); }
