// A session's use of an accelerator. Whatever goes wrong there, the layer then runs on the CPU.
#pragma once

#include <functional>
#include <vector>

#include "accelerator.h"
#include "dabnn/dsp.h"
#include "step.h"

namespace dabnn::dsp {

// Runs a session's dense layers on an accelerator, and steps aside when it fails.
class Offloader {
 public:
  using Log = std::function<void(const std::string&)>;

  // Dense layers are numbered in the order of `report().dense_layers`, and start on the CPU.
  Offloader(const std::vector<std::unique_ptr<const Step>>& steps,
            std::unique_ptr<Accelerator> device, Log log);

  DspReport& report() { return report_; }
  std::size_t size() const { return dense_.size(); }
  const Step& step(std::size_t index) const { return *dense_[index].step; }
  // Null once it is closed.
  Accelerator* device() const { return device_.get(); }

  // Uploads a layer, which then runs on the device.
  void move_to_device(std::size_t index, const std::string& reason);
  void keep_on_cpu(std::size_t index, const std::string& reason);
  // Frees everything on the device and closes it, for good.
  void close(const std::string& reason);
  // For a forked child. It forgets the device without a call to it, since it is the parent's.
  void abandon() noexcept;

  // Called before each inference. It reopens a device that has restarted.
  void recover();
  // Runs a layer of the model, if it is on the device. If not, or on any fault, it returns false,
  // having written nothing.
  bool run(std::size_t layer, const Context& context);

 private:
  struct Dense {
    const Step* step;
    std::unique_ptr<UploadedLayer> uploaded;
    std::vector<std::int32_t> constants;
  };

  void handle(std::size_t index, const Fault& fault);

  std::unique_ptr<Accelerator> device_;
  std::vector<Dense> dense_;
  std::vector<std::size_t> index_of_layer_;
  DspReport report_;
  Log log_;
  bool faulted_ = false;  // in this inference
  bool restarted_ = false;
  bool may_reopen_ = true;  // a call has succeeded since the last reopening
};

}  // namespace dabnn::dsp
