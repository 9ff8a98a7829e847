#include "offloader.h"

namespace dabnn::dsp {

constexpr std::size_t kNotDense = SIZE_MAX;

Offloader::Offloader(const std::vector<std::unique_ptr<const Step>>& steps,
                     std::unique_ptr<Accelerator> device, Log log)
    : device_(std::move(device)), index_of_layer_(steps.size(), kNotDense), log_(std::move(log)) {
  for (std::size_t layer = 0; layer < steps.size(); ++layer) {
    if (steps[layer]->dense_work() == nullptr) continue;
    index_of_layer_[layer] = dense_.size();
    dense_.push_back({steps[layer].get(), nullptr});
    report_.dense_layers.push_back({layer});
  }
}

void Offloader::move_to_device(std::size_t index, const std::string& reason) {
  report_.dense_layers[index].on_dsp = true;
  report_.dense_layers[index].reason = reason;
  const DenseWork& work = *step(index).dense_work();
  dense_[index].constants = work.constants();
  if (const Outcome fault = device_->upload(work, dense_[index].uploaded)) handle(index, *fault);
}

void Offloader::keep_on_cpu(std::size_t index, const std::string& reason) {
  dense_[index].uploaded.reset();
  report_.dense_layers[index].on_dsp = false;
  report_.dense_layers[index].reason = reason;
}

void Offloader::close(const std::string& reason) {
  for (Dense& dense : dense_) dense.uploaded.reset();
  device_.reset();
  restarted_ = false;
  for (std::size_t i = 0; i < size(); ++i) {
    const DensePlacement& placement = report_.dense_layers[i];
    if (placement.on_dsp || placement.reason.empty()) keep_on_cpu(i, reason);
  }
}

void Offloader::abandon() noexcept {
  [[maybe_unused]] const void* parents = device_.release();
  restarted_ = false;
  for (std::size_t i = 0; i < size(); ++i) {
    parents = dense_[i].uploaded.release();
    DensePlacement& placement = report_.dense_layers[i];
    // A reason this short needs no memory.
    if (std::exchange(placement.on_dsp, false)) placement.reason = "forked";
  }
}

void Offloader::handle(std::size_t index, const Fault& fault) {
  faulted_ = true;
  if (log_) log_(fault.message);
  if (fault.kind == Fault::Kind::kNoMemory) {
    keep_on_cpu(index, fault.message);
  } else if (fault.kind == Fault::Kind::kRestarted && may_reopen_) {
    restarted_ = true;
  } else {
    close(fault.message);
  }
}

void Offloader::recover() {
  faulted_ = false;
  if (!restarted_) return;
  restarted_ = may_reopen_ = false;
  for (Dense& dense : dense_) dense.uploaded.reset();
  if (const Outcome fault = device_->open()) {
    if (log_) log_(fault->message);
    return close(fault->message);
  }
  for (std::size_t i = 0; i < size() && device_ != nullptr; ++i) {
    const DensePlacement placement = report_.dense_layers[i];
    if (placement.on_dsp) move_to_device(i, placement.reason);
  }
}

bool Offloader::run(std::size_t layer, const Context& context) {
  const std::size_t index = index_of_layer_[layer];
  if (index == kNotDense || faulted_ || dense_[index].uploaded == nullptr) return false;
  UploadedLayer& uploaded = *dense_[index].uploaded;
  const DenseWork& work = *step(index).dense_work();
  work.read_inputs(context, uploaded.inputs, uploaded.input_stride);
  if (const Outcome fault = uploaded.multiply()) {
    handle(index, *fault);
    return false;
  }
  may_reopen_ = true;
  work.finish(context, uploaded.sums, uploaded.sum_stride, dense_[index].constants);
  return true;
}

}  // namespace dabnn::dsp
