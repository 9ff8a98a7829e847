#include "dab_generated.h"
#include "format.h"
#include "legacy_generated.h"

namespace dabnn {

// A FlatBuffer doesn't record its length, but the verifier reads only what the buffer refers to,
// and accepts it exactly when the length covers that. So bisection finds the length.
std::size_t trusted_length(const std::uint8_t* data) {
  const bool is_ours = file::ModelBufferHasIdentifier(data);
  const auto covers = [&](std::size_t length) {
    flatbuffers::Verifier verifier(data, length);
    return is_ours ? file::VerifyModelBuffer(verifier) : legacy::VerifyModelBuffer(verifier);
  };
  std::size_t too_short = 0;
  std::size_t enough = kMaxFileBytes;
  if (!covers(enough)) return 0;
  while (enough - too_short > 1) {
    const std::size_t middle = too_short + (enough - too_short) / 2;
    (covers(middle) ? enough : too_short) = middle;
  }
  // Our files hold 64-bit numbers, so the builder pads them to that size.
  return is_ours ? round_up<std::size_t>(enough, 8) + kChecksumBytes : enough;
}

}  // namespace dabnn
