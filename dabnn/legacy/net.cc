#include "dabnn/net.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "dabnn/dabnn.h"
#include "errors.h"
#include "evaluate.h"
#include "file.h"
#include "format.h"

namespace bnn {
namespace {

using namespace dabnn;

template <class T>
T or_throw(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().message());
  return std::move(result).value();
}

void transpose(const Shape& shape, const Shape& order, const float* from, float* to) {
  const Shape turned = permuted(shape, order);
  evaluate<float>(Transpose{order}, {{&shape, 1}, {&from, 1}, turned, to});
}

// A model that gives some inner tensors too, and the memory to run it.
struct Plan {
  Plan(const std::vector<std::uint8_t>& file, ModelOptions wanted)
      : options(std::move(wanted)),
        model(or_throw(Model::from_bytes(file.data(), file.size(), options))),
        session(or_throw(Session::create(model, {.profile = true, .dsp = {DspMode::kOff}}))) {
    for (const TensorInfo& output : model.outputs()) values.emplace_back(output.elements);
    buffers.assign(values.begin(), values.end());
  }

  ModelOptions options;
  Model model;
  Session session;
  std::vector<std::vector<float>> values;
  std::vector<Output> buffers;
};

}  // namespace

class Net::State {
 public:
  State(std::vector<std::uint8_t> file, bool optimize)
      : file_(std::move(file)), plan_(file_, {.instruction_set = optimize ? "" : "portable"}) {
    if (model().inputs().size() != 1)
      throw std::runtime_error("bnn::Net needs a model of one input");
    input_.resize(model().inputs()[0].elements);
  }

  const Model& model() const { return plan_.model; }
  const Session& session() const { return plan_.session; }

  // The input is kept, since a later get_blob may need it again.
  void run(const float* input) {
    const Shape& shape = model().inputs()[0].shape;
    if (is_channels_first(shape)) {
      transpose(permuted(shape, {0, 2, 3, 1}), {0, 3, 1, 2}, input, input_.data());
    } else {
      std::copy_n(input, input_.size(), input_.begin());
    }
    has_run_ = true;
    compute();
  }

  std::shared_ptr<Mat> blob(const std::string& name) {
    if (const auto found = blobs_.find(name); found != blobs_.end()) return found->second;
    if (index_of(name) == model().outputs().size()) keep(name);
    Shape shape = model().outputs()[index_of(name)].shape;
    if (is_channels_first(shape)) shape = permuted(shape, {0, 2, 3, 1});
    if (shape.size() > 4) throw std::runtime_error(in_quotes(name) + " has more than four axes");
    shape = with_rank(shape, 4);
    const auto mat = blobs_[name] =
        std::make_shared<Mat>(shape[0], shape[1], shape[2], shape[3], name);
    publish(name, *mat);
    return mat;
  }

 private:
  // The original's converter took every model as NCHW, and its API made that NHWC.
  bool is_channels_first(const Shape& shape) const {
    return shape.size() == 4 && !model().is_legacy();
  }

  std::size_t index_of(const std::string& name) const {
    return std::ranges::find(model().outputs(), name, &TensorInfo::name) -
           model().outputs().begin();
  }

  void keep(const std::string& name) {
    if (name != model().inputs()[0].name && std::ranges::count(model().tensor_names(), name) == 0) {
      throw std::out_of_range(text(
          "the model has no blob ", in_quotes(name),
          model().is_legacy() ? "" : "; if it was folded away, keep it with onnx2bnn --output"));
    }
    ModelOptions options = plan_.options;
    options.extra_outputs.push_back(name);
    plan_ = Plan(file_, std::move(options));
    if (has_run_) compute();
  }

  void compute() {
    const Status status = plan_.session.run(Input(input_), plan_.buffers);
    if (!status.ok()) throw std::runtime_error(status.message());
    for (const auto& [name, mat] : blobs_) publish(name, *mat);
  }

  void publish(const std::string& name, Mat& mat) const {
    const Shape& shape = model().outputs()[index_of(name)].shape;
    const std::vector<float>& values = plan_.values[index_of(name)];
    if (is_channels_first(shape)) return transpose(shape, {0, 2, 3, 1}, values.data(), &mat[0]);
    std::ranges::copy(values, &mat[0]);
  }

  std::vector<std::uint8_t> file_;
  Plan plan_;
  std::vector<float> input_;
  bool has_run_ = false;
  std::map<std::string, std::shared_ptr<Mat>> blobs_;
};

Net::Net() = default;
Net::~Net() = default;

std::shared_ptr<Net> Net::create() { return std::shared_ptr<Net>(new Net); }

Net::State& Net::state() const {
  if (state_ == nullptr) throw std::runtime_error("the net has read no model yet");
  return *state_;
}

void Net::read(const std::string& path) {
  auto file = read_file(path, kMaxFileBytes);
  if (!file.ok()) throw std::invalid_argument(file.status().message());
  state_ = std::make_unique<State>(std::move(file).value(), optimize);
}

void Net::read_buf(const void* data, std::size_t size) {
  if (data == nullptr) throw std::invalid_argument("the model's bytes are null");
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  state_ = std::make_unique<State>(std::vector(bytes, bytes + size), optimize);
}

void Net::read_buf(const void* data) {
  read_buf(data, data == nullptr ? 0 : trusted_length(static_cast<const std::uint8_t*>(data)));
}

void Net::run(const void* input) {
  if (input == nullptr) throw std::invalid_argument("the input is null");
  state().run(static_cast<const float*>(input));
}

void Net::run(const float* input, std::size_t count) {
  const std::size_t needed = state().model().inputs()[0].elements;
  if (count != needed)
    throw std::invalid_argument(text("the input needs ", needed, " values, but has ", count));
  run(input);
}

std::shared_ptr<Mat> Net::get_blob(const std::string& name) { return state().blob(name); }

void Net::print_time() const {
  const std::vector<LayerInfo>& layers = state().model().layers();
  for (std::size_t i = 0; i < layers.size(); ++i) {
    std::printf("%zu %s: %g ms\n", i, layers[i].operation.c_str(),
                1000 * state().session().layer_seconds()[i]);
  }
}

}  // namespace bnn
