// Uses each call of dabnn.h, as C++17. It runs in tests/compatibility.
#include <dabnn/dabnn.h>

#include <algorithm>
#include <cstdio>

#include "expect.h"

namespace {

using namespace dabnn;

void describe(const Model& model) {
  const TensorInfo& input = model.inputs().at(0);
  EXPECT(input.name == "image" && input.type == element_type_of<float>());
  EXPECT(input.shape == (std::vector<std::int64_t>{1, 3, 8, 12}) && input.elements == 288);
  EXPECT(element_type_name(input.type) == std::string("float32") && element_size(input.type) == 4);
  EXPECT(model.outputs().at(1).name == "block" && model.labels().at(2) == "猫");
  EXPECT(std::count(model.tensor_names().begin(), model.tensor_names().end(), "stem") == 1);
  const auto layer = std::find_if(model.layers().begin(), model.layers().end(),
                                  [](const LayerInfo& each) { return each.binary; });
  EXPECT(!layer->name.empty() && !layer->operation.empty() && !layer->kernel.empty());
  EXPECT(layer->note.empty() && !layer->calibrated_range && layer->inputs.at(0) == "stem");
  EXPECT(layer->output_shape.back() == 16 && layer->multiply_adds == 221184);
  EXPECT(!model.is_legacy() && model.file_bytes() > 0);
  EXPECT(model.arena_bytes() + model.scratch_bytes_per_thread() > 0);
}

Status classify() {
  ModelOptions loading;
  loading.instruction_set = instruction_sets().front();
  loading.extra_outputs = {"block"};
  loading.limits = {1 << 20, 1 << 20, 6, 1 << 24, 100, 1 << 24, 1 << 20};
  DABNN_ASSIGN_OR_RETURN(const Model model, Model::from_file("format1/classifier.dab", loading));
  describe(model);

  const std::uint8_t pixel[] = {140, 160, 240};
  const Frame frame{pixel, 3, 1, 1, PixelFormat::kRgb, 3, 90, true, Region{0, 0, 1, 1}};
  const Preprocessing how = model.preprocessing().value_or(Preprocessing());
  EXPECT(how.mean[0] == 120 && how.deviation[2] == 40 && how.crop < 1 && how.stretch && how.bgr);
  std::vector<float> image(288);
  DABNN_RETURN_IF_ERROR(prepare_input(frame, how, model.inputs()[0], image, loading.limits));
  EXPECT(image.front() == 2 && image.back() == 1);

  SessionOptions options;
  options.threads = 2;
  options.profile = true;
  options.dsp = {DspMode::kOff, "", ""};
  options.log = [](const std::string& line) { std::puts(line.c_str()); };
  DABNN_ASSIGN_OR_RETURN(Session session, Session::create(model, options));
  std::vector<float> scores(4);
  std::vector<float> block(1536);
  const Output outputs[] = {scores, {block.data(), block.size(), ElementType::kFloat32}};
  DABNN_RETURN_IF_ERROR(session.run(Input(image.data(), image.size()), {outputs, 2}));
  EXPECT(scores[0] != scores[1] && session.layer_seconds().size() == model.layers().size());
  const DspReport& report = session.dsp_report();
  EXPECT(report.startup_seconds == 0 && report.call_seconds == 0 && report.decisions.empty());
  const DensePlacement& dense = report.dense_layers.at(0);
  EXPECT(model.layers().at(dense.layer).binary && !dense.on_dsp && !dense.reason.empty());
  EXPECT(dense.cpu_seconds == 0 && dense.dsp_seconds == 0);
  return {};
}

}  // namespace

int main() {
  EXPECT(std::string(version()).find('.') != std::string::npos);
  EXPECT(classify().ok());
  const Result<Model> damaged = Model::from_bytes("DABN", 4);
  EXPECT(!damaged.ok() && damaged.status().code() == StatusCode::kInvalidModel);
  EXPECT(!Model::from_descriptor(-1, 0, 1).status().message().empty());
  const DspCheck last = check_dsp("").back();
  EXPECT(!last.step.empty() && (last.ok || !last.detail.empty()));
}
