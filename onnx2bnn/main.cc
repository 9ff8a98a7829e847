#include <glog/logging.h>

#include <charconv>
#include <filesystem>

#include "command_line.h"
#include "convert.h"
#include "dabnn/model.h"
#include "errors.h"
#include "file.h"
#include "import/importer.h"
#include "output_file.h"
#include "report.h"

namespace dabnn::converter {
namespace {

// Reads "NAME=1,3,224,224". The name may itself hold an equals sign, or be left out.
void add_input_shape(const std::string& argument, Options& options) {
  const std::size_t sizes_at = argument.rfind('=') + 1;  // 0 if there is none
  Shape shape;
  for (const std::string& word : CLI::detail::split(argument.substr(sizes_at), ',')) {
    const std::string digits = CLI::detail::trim_copy(word);
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), shape.emplace_back());
    if (error != std::errc() || *end != 0 || shape.back() < 1) {
      throw CLI::ValidationError("--input-shape",
                                 in_quotes(argument) + " should look like image=1,3,224,224");
    }
  }
  options.input_shapes[argument.substr(0, std::max<std::size_t>(sizes_at, 1) - 1)] = shape;
}

Status convert_file(const std::string& source, const std::string& target, const Options& options) {
  if (same_file(source, target))
    return invalid_argument("the output would overwrite the ONNX file ", source);
  DABNN_ASSIGN_OR_RETURN(const auto onnx, read_file(source, INT32_MAX));
  const auto conversion = convert(onnx, std::filesystem::absolute(source).parent_path(), options);
  if (!conversion.ok()) {
    const Status& failure = conversion.status();
    return failure.code() == StatusCode::kUnsupported ? failure : within(source, failure);
  }
  OutputFile file(target);
  DABNN_RETURN_IF_ERROR(file.write(conversion->bytes));
  DABNN_RETURN_IF_ERROR(file.commit());
  std::cout << format_report(conversion.value()) << std::flush;
  for (const std::string& warning : find_warnings(conversion->graph))
    std::cerr << "onnx2bnn: warning: " << printable(warning) << '\n';
  return {};
}

int main(int argc, char** argv) {
  CLI::App app("Converts an ONNX model into a .dab file, packing its binary layers.", "onnx2bnn");
  app.set_version_flag("--version", version());
  app.footer("Example: onnx2bnn net.onnx net.dab --input-shape image=1,3,224,224");
  std::string source;
  std::string target;
  Options options;
  app.add_option("onnx", source, "The ONNX model")->required();
  app.add_option("dab", target, "The file to write")->required();
  const auto add_input_shapes = [&](const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) add_input_shape(argument, options);
  };
  app.add_option_function<std::vector<std::string>>(
         "--input-shape", add_input_shapes, "NAME=1,3,224,224: set an input's dynamic sizes")
      ->allow_extra_args(false);
  app.add_option("--output", options.extra_outputs, "Keep this inner tensor as one more output")
      ->allow_extra_args(false);
  app.add_option("--int8", options.int8_samples,
                 "[NAME=]SAMPLES.npy, once for each input: quantize the layers that aren't binary, "
                 "which changes the answers a little")
      ->allow_extra_args(false);
  app.add_flag_callback("--verbose", [] { FLAGS_v = 1; }, "Log each pass");
  const auto list_operators = [] {
    for (const std::string& name : supported_operators()) std::cout << name << '\n';
    throw CLI::Success();
  };
  app.add_flag_callback("--list-operators", list_operators, "List the ONNX operators that convert");
  if (const auto status = parse_command_line(app, argc, argv)) return *status;

  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  return report_outcome("onnx2bnn", [&] { return convert_file(source, target, options); });
}

}  // namespace
}  // namespace dabnn::converter

int main(int argc, char** argv) { return dabnn::converter::main(argc, argv); }
