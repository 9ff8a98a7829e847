// Usage: classify MODEL.dab. Classifies a frame that shows two light bars.
#include <dabnn/dabnn.h>

#include <algorithm>
#include <iostream>

namespace {

dabnn::Status classify(const char* path) {
  DABNN_ASSIGN_OR_RETURN(const auto model, dabnn::Model::from_file(path));
  DABNN_ASSIGN_OR_RETURN(auto session, dabnn::Session::create(model));

  constexpr int kSide = 56;
  std::vector<std::uint8_t> pixels(std::size_t{kSide} * kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 18; x < 38; ++x) pixels[y * kSide + x] = y < 18 || x < 26 || x > 29 ? 200 : 0;
  }
  const dabnn::Frame frame{pixels.data(), pixels.size(), kSide, kSide, dabnn::PixelFormat::kGray};
  const dabnn::Preprocessing how = model.preprocessing().value_or(dabnn::Preprocessing());

  std::vector<float> input(model.inputs()[0].elements);
  std::vector<float> scores(model.outputs()[0].elements);
  DABNN_RETURN_IF_ERROR(dabnn::prepare_input(frame, how, model.inputs()[0], input));
  DABNN_RETURN_IF_ERROR(session.run(dabnn::Input(input), dabnn::Output(scores)));

  const std::size_t best = std::max_element(scores.begin(), scores.end()) - scores.begin();
  std::cout << "class " << best << '\n';
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const dabnn::Status status = classify(argc > 1 ? argv[1] : "model.dab");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
