#include "hexagon.h"

#include <array>
#include <cstring>

#include "fault_codes.h"

namespace dabnn::dsp {
namespace {

constexpr std::uint32_t kComputeDomain = 3;

// Memory that the DSP sees without a copy. It starts on a page.
using Shared = std::unique_ptr<std::uint8_t, void (*)(void*)>;

class HexagonLayer final : public UploadedLayer {
 public:
  HexagonLayer(const FastRpc& rpc, std::uint64_t handle, const DenseShape& shape)
      : rpc_(rpc),
        handle_(handle),
        job_{DABNN_DSP_PROTOCOL, shape.binary ? 1U : 0U, static_cast<std::uint32_t>(shape.rows),
             static_cast<std::uint32_t>(divide_up<std::size_t>(shape.row_bytes, 4)),
             static_cast<std::uint32_t>(divide_up<std::size_t>(shape.filters, DABNN_DSP_LANES))} {
    input_stride = std::size_t{4} * job_.words;
    sum_stride = std::size_t{DABNN_DSP_LANES} * job_.blocks;
  }

  bool allocate() {
    constexpr int kSystemHeap = 25;
    constexpr std::uint32_t kCachedAndMappedAhead = 0x04000001;
    arguments_[0].buffer = {&job_, sizeof job_};
    for (const std::uint64_t size :
         {std::uint64_t{input_stride} * sum_stride, std::uint64_t{input_stride} * job_.rows,
          std::uint64_t{4} * sum_stride * job_.rows}) {
      void* memory = size > INT32_MAX ? nullptr
                                      : rpc_.allocate(kSystemHeap, kCachedAndMappedAhead,
                                                      static_cast<int>(size));
      if (memory == nullptr) return false;
      Shared owned(static_cast<std::uint8_t*>(std::memset(memory, 0, size)), rpc_.free);
      buffers_.push_back(std::move(owned));
      arguments_[buffers_.size()].buffer = {memory, static_cast<std::size_t>(size)};
    }
    inputs = buffers_[1].get();
    sums = reinterpret_cast<const std::int32_t*>(buffers_[2].get());
    return true;
  }

  void write_weights(const DenseWeights& weights) {
    std::vector<std::uint8_t> filter(input_stride);
    for (std::size_t o = 0; o < weights.shape().filters; ++o) {
      weights.read_filter(o, filter.data());
      std::uint8_t* lane = buffers_[0].get() +
                           o / DABNN_DSP_LANES * DABNN_DSP_LANES * input_stride +
                           o % DABNN_DSP_LANES * 4;
      for (std::size_t at = 0; at < input_stride; at += 4)
        std::memcpy(lane + at * DABNN_DSP_LANES, &filter[at], 4);
    }
  }

  Outcome multiply() override {
    auto arguments = arguments_;  // the driver may change them
    return outcome_of("a call", rpc_.invoke(handle_, DABNN_DSP_MULTIPLY, arguments.data()));
  }

 private:
  FastRpc rpc_;
  std::uint64_t handle_;
  DenseJob job_;
  std::vector<Shared> buffers_;
  std::array<RemoteArg, 4> arguments_{};
};

}  // namespace

Outcome Hexagon::load_library(std::string& detail) {
  auto rpc = load_fastrpc(skel_folder_);
  if (!rpc.ok()) return Fault{.message = rpc.status().message()};
  rpc_ = rpc.value();
  detail = "libcdsprpc.so";
  if (dsp_is_forbidden) return Fault{.message = kForbiddenAdvice};
  return {};
}

Outcome Hexagon::query(std::string& detail) {
  constexpr std::uint32_t kGetCapability = 2;
  constexpr int kNoSuchQuery = 0x6C;
  constexpr std::array<std::uint32_t, 3> kAttributes{1, 3, 6};
  std::array<std::uint32_t, 3> answers{};
  skel_ = "libdabnn_v66_skel.so";
  for (std::size_t i = 0; i < kAttributes.size(); ++i) {
    std::array<std::uint32_t, 3> request{kComputeDomain, kAttributes[i], 0};
    const int status = rpc_.handle_control(kGetCapability, request.data(), sizeof request);
    if ((status & 0xFF) == kNoSuchQuery) {
      detail = "the firmware is too old to say, so v66 is tried";
      return {};
    }
    if (auto fault = outcome_of("the query", status)) return fault;
    answers[i] = request[2];
  }
  const auto [allows_unsigned, vector_units, version] = answers;
  detail = text("Hexagon v", hexadecimal(version & 0xFF), " with ", vector_units, " HVX units");
  if (allows_unsigned == 0) return Fault{.message = kForbiddenAdvice};
  if (vector_units == 0 || (version & 0xFF) < 0x66)
    return Fault{.message = detail + " is not enough: dabnn needs v66 with HVX; stay on the CPU"};
  if ((version & 0xFF) >= 0x68) skel_ = "libdabnn_v68_skel.so";
  return {};
}

Outcome Hexagon::request_unsigned_domain(std::string& detail) {
  constexpr std::uint32_t kUnsignedModule = 2;
  constexpr int kOtherKindIsOpen = 5;
  std::array<std::uint32_t, 2> request{kComputeDomain, 1};
  const int status = rpc_.session_control(kUnsignedModule, request.data(), sizeof request);
  if (status == kOtherKindIsOpen) {
    return Fault{.message =
                     "another library in this process has a signed DSP session; create dabnn's "
                     "session first"};
  }
  detail = "granted";
  return outcome_of("the request", status);
}

Outcome Hexagon::load_skel(std::string& detail) {
  detail = skel_;
  const std::string uri =
      text("file:///", skel_, "?dabnn_skel_handle_invoke&_modver=1.0&_dom=cdsp");
  std::uint64_t handle = 0;
  if (auto fault = outcome_of(text("opening ", skel_).c_str(), rpc_.open(uri.c_str(), &handle)))
    return fault;
  handle_ = handle;
  return {};
}

Outcome Hexagon::open() {
  close();
  checks_.clear();
  for (const auto& [name, step] :
       {std::pair{"Load FastRPC", &Hexagon::load_library},
        {"Query the DSP", &Hexagon::query},
        {"Ask for an unsigned domain", &Hexagon::request_unsigned_domain},
        {"Load the skel", &Hexagon::load_skel}}) {
    std::string detail;
    Outcome fault = (this->*step)(detail);
    checks_.push_back({name, !fault, fault ? fault->message : detail});
    if (fault) return fault;
  }
  return {};
}

void Hexagon::close() {
  if (handle_) rpc_.close(*handle_);
  handle_.reset();
}

Outcome Hexagon::ping() {
  return outcome_of("a call", rpc_.invoke(handle_.value_or(0), DABNN_DSP_PING, nullptr));
}

Outcome Hexagon::upload(const DenseWeights& weights, std::unique_ptr<UploadedLayer>& layer) {
  auto made = std::make_unique<HexagonLayer>(rpc_, handle_.value_or(0), weights.shape());
  if (!made->allocate())
    return Fault{Fault::Kind::kNoMemory, "there is not enough memory to share with the DSP"};
  made->write_weights(weights);
  layer = std::move(made);
  return {};
}

}  // namespace dabnn::dsp

std::vector<dabnn::DspCheck> dabnn::check_dsp(const std::string& skel_folder) {
  dsp::Hexagon hexagon(skel_folder);
  if (hexagon.open()) return hexagon.checks();
  std::vector<DspCheck> checks = hexagon.checks();
  const dsp::Outcome fault = dsp::self_test(hexagon);
  checks.push_back(
      {"Test the kernels", !fault, fault ? fault->message : "their sums are the CPU's"});
  return checks;
}
