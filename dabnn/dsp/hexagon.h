// The Hexagon DSP as an accelerator: it opens the skel through Qualcomm's FastRPC driver, and keeps
// each layer's buffers in memory that both processors share.
#pragma once

#include <vector>

#include "accelerator.h"
#include "dabnn/dsp.h"
#include "fastrpc.h"

namespace dabnn::dsp {

// A session on a Snapdragon's compute DSP, with our skel loaded.
class Hexagon final : public Accelerator {
 public:
  explicit Hexagon(std::string skel_folder) : skel_folder_(std::move(skel_folder)) {}
  Hexagon(const Hexagon&) = delete;
  Hexagon& operator=(const Hexagon&) = delete;
  ~Hexagon() override { close(); }

  Outcome open() override;
  Outcome ping() override;
  Outcome upload(const DenseWeights& weights, std::unique_ptr<UploadedLayer>& layer) override;

  // The steps of the last `open`.
  const std::vector<DspCheck>& checks() const { return checks_; }

 private:
  Outcome load_library(std::string& detail);
  Outcome query(std::string& detail);
  Outcome request_unsigned_domain(std::string& detail);
  Outcome load_skel(std::string& detail);
  void close();

  std::string skel_folder_;
  FastRpc rpc_{};
  const char* skel_ = "";
  std::optional<std::uint64_t> handle_;
  std::vector<DspCheck> checks_;
};

}  // namespace dabnn::dsp
