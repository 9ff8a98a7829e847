#include "image_flags.h"

#include <algorithm>

#include "errors.h"
#include "image_layout.h"
#include "text_file.h"

namespace dabnn {
namespace {

Status spread(const char* flag, const std::vector<float>& given, float otherwise, float divisor,
              std::array<float, 3>& channels) {
  if (given.size() == 2 || given.size() > 3)
    return invalid_argument(flag, " takes one number or three, with commas between them");
  for (std::size_t c = 0; c < channels.size(); ++c)
    channels[c] = divisor * (given.empty() ? otherwise : given[c % given.size()]);
  return {};
}

}  // namespace

Result<std::optional<Preprocessing>> ImageFlags::preprocessing(
    std::optional<Preprocessing> stored) const {
  const bool normalizes = divisor || !mean.empty() || !deviation.empty();
  if (!normalizes && !crop && !stretch && !bgr) return stored;
  Preprocessing result = stored.value_or(Preprocessing());
  if (normalizes) {
    const auto is_fraction = [](float x) { return x > 0 && x < 1; };
    if (!divisor &&
        (std::ranges::any_of(mean, is_fraction) || std::ranges::any_of(deviation, is_fraction))) {
      return invalid_argument(
          "--mean and --std look meant for pixels from 0 to 1; add --divide-by 255, or "
          "--divide-by 1 if they really are for pixels up to 255");
    }
    DABNN_RETURN_IF_ERROR(spread("--mean", mean, 0, divisor.value_or(1), result.mean));
    DABNN_RETURN_IF_ERROR(spread("--std", deviation, 1, divisor.value_or(1), result.deviation));
  }
  result.crop = crop.value_or(result.crop);
  result.stretch |= stretch;
  result.bgr |= bgr;
  DABNN_RETURN_IF_ERROR(check_preprocessing(result));
  return std::optional(result);
}

Result<std::vector<std::string>> ImageFlags::labels(std::vector<std::string> stored) const {
  if (label_file.empty()) return stored;
  std::vector<std::string> names;
  DABNN_RETURN_IF_ERROR(for_each_line(label_file, [&](std::string_view line) {
    names.emplace_back(line);
    return Status();
  }));
  if (names.empty()) return invalid_argument(label_file, " has no label names");
  return names;
}

}  // namespace dabnn
