#include "classifier.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "errors.h"
#include "image_file.h"
#include "image_layout.h"
#include "terminal.h"

namespace dabnn::command {

Classifier::Classifier(const Model& model, Session session)
    : model_(model),
      session_(std::move(session)),
      outputs_(model),
      has_scores_(is_list_of_scores(model.outputs()[0])) {}

Result<std::unique_ptr<Classifier>> Classifier::load(const Options& options) {
  DABNN_ASSIGN_OR_RETURN(const Model model, Model::from_file(options.model, options.loading));
  DABNN_ASSIGN_OR_RETURN(Session session, Session::create(model, options.session));
  std::unique_ptr<Classifier> classifier(new Classifier(model, std::move(session)));
  DABNN_ASSIGN_OR_RETURN(classifier->labels_, options.image.labels(model.labels()));
  DABNN_ASSIGN_OR_RETURN(classifier->preprocessing_,
                         options.image.preprocessing(model.preprocessing()));
  const TensorInfo& output = model.outputs()[0];
  // An ArgMax gives one whole number, and a TopK a list of them, in ONNX's type for indices.
  const bool gives_classes = output.elements == 1
                                 ? output.type != ElementType::kFloat32
                                 : output.type == ElementType::kInt64 && classifier->has_scores_;
  if (gives_classes) {
    classifier->has_scores_ = false;
    return classifier;
  }
  if (!classifier->has_scores_) {
    return invalid_argument("output ", in_quotes(output.name), " has shape ", output.shape,
                            ", which is not one score for each class");
  }
  const std::size_t names = classifier->labels_.size();
  if (names != 0 && names != output.elements)
    return invalid_argument("there are ", names, " label names for ", output.elements, " classes");
  return classifier;
}

std::optional<std::size_t> Classifier::class_count() const {
  if (has_scores_) return scores().size();
  return labels_.empty() ? std::nullopt : std::optional(labels_.size());
}

Status Classifier::run(const std::vector<Input>& inputs) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  DABNN_RETURN_IF_ERROR(session_.run(inputs, outputs_.buffers));
  inference_seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
  return {};
}

Status Classifier::run(const Frame& frame) {
  if (model_.inputs().size() != 1)
    return invalid_argument("the model has ", model_.inputs().size(), " inputs, not one image");
  const TensorInfo& input = model_.inputs()[0];
  DABNN_RETURN_IF_ERROR(image_layout_of(input.name, input.shape).status());
  if (!preprocessing_ && input.type != ElementType::kUInt8) {
    warn("dabnn",
         "the model stores no preprocessing, so it gets pixels from 0 to 255. If training used "
         "others, give --divide-by, --mean and --std to onnx2bnn or here");
  }
  if (!preprocessing_) preprocessing_.emplace();
  image_.resize(input.elements);
  DABNN_RETURN_IF_ERROR(prepare_input(frame, *preprocessing_, input, Output(image_)));
  return run({Input(image_)});
}

Status Classifier::run_image_file(const std::string& path) {
  DABNN_ASSIGN_OR_RETURN(const DecodedImage image, read_image(path));
  return run(image.frame);
}

std::vector<std::size_t> Classifier::best(std::size_t count) const {
  const std::vector<float>& values = scores();
  count = std::min(count, values.size());
  std::vector<std::size_t> classes(values.size());
  if (has_scores_) {
    std::iota(classes.begin(), classes.end(), 0);
    const auto rank = [&](std::size_t i) {
      return std::tuple(std::isnan(values[i]), std::isnan(values[i]) ? 0 : -values[i], i);
    };
    std::ranges::partial_sort(classes, classes.begin() + static_cast<std::ptrdiff_t>(count), {},
                              rank);
  } else {
    std::ranges::transform(values, classes.begin(), [](float x) {
      return x >= 0 && x < kMaxElements ? static_cast<std::size_t>(x) : SIZE_MAX;
    });
  }
  classes.resize(count);
  return classes;
}

double Classifier::log_probability(std::size_t index) const {
  const std::vector<float>& values = scores();
  const auto [least, most] = std::ranges::minmax(values);
  // After a Softmax the scores are probabilities already. A LogSoftmax's can be taken as logits.
  const auto is_softmax = [](const LayerInfo& layer) { return layer.operation == "Softmax"; };
  if (least >= 0 && std::abs(std::accumulate(values.begin(), values.end(), 0.0) - 1) < 1e-3 &&
      std::ranges::any_of(model_.layers(), is_softmax)) {
    return std::log(std::max(values[index], std::numeric_limits<float>::denorm_min()));
  }
  double total = 0;
  for (const float x : values) total += std::exp(double{x} - most);
  return double{values[index]} - most - std::log(total);
}

}  // namespace dabnn::command
