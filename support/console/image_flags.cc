#include "image_flags.h"

#include <algorithm>

#include "csv.h"
#include "errors.h"
#include "image_layout.h"
#include "terminal.h"
#include "text_file.h"

namespace dabnn {
namespace {

using Channels = std::array<float, 3>;

// Leaves `channels` as they are if no values are given.
Status spread(const char* flag, const std::vector<float>& given, float divisor,
              Channels& channels) {
  if (given.size() == 2 || given.size() > 3)
    return invalid_argument(flag, " takes one number or three, with commas between them");
  for (std::size_t c = 0; c < channels.size() && !given.empty(); ++c)
    channels[c] = divisor * given[c % given.size()];
  return {};
}

Channels all_channels(float x) { return {x, x, x}; }

// A file keeps the mean and the deviation with the divisor multiplied in. So the divisor is known
// only where a usual one is all that there is.
std::optional<float> plain_divisor(const Preprocessing& p) {
  for (const float usual : {1.0F, 255.0F, 256.0F}) {
    if (p.mean == all_channels(0) && p.deviation == all_channels(usual)) return usual;
  }
  return std::nullopt;
}

// What --mean and --std are shares of, when --divide-by doesn't say.
Result<float> implied_divisor(const ImageFlags& flags, const Preprocessing& stored) {
  std::vector<float> given = flags.mean;
  given.insert(given.end(), flags.deviation.begin(), flags.deviation.end());
  const bool are_small = std::ranges::all_of(given, [](float x) { return x <= 1; });
  if (are_small && stored.deviation[0] > 1) return plain_divisor(stored).value_or(255);
  if (std::ranges::none_of(given, [](float x) { return x > 0 && x < 1; })) return 1.0F;
  return invalid_argument(
      "--mean and --std look meant for pixels from 0 to 1; add --divide-by 255, or "
      "--divide-by 1 if they really are for pixels up to 255");
}

Status normalize(const ImageFlags& flags, Preprocessing& result) {
  const Preprocessing stored = result;
  DABNN_ASSIGN_OR_RETURN(const float divisor,
                         flags.divisor ? *flags.divisor : implied_divisor(flags, stored));
  const bool is_plain = plain_divisor(stored).has_value();
  if (is_plain && flags.divisor) result.deviation = all_channels(divisor);
  DABNN_RETURN_IF_ERROR(spread("--mean", flags.mean, divisor, result.mean));
  DABNN_RETURN_IF_ERROR(spread("--std", flags.deviation, divisor, result.deviation));
  if (is_plain || (!flags.mean.empty() && !flags.deviation.empty())) return {};
  if (divisor != 1 && divisor != 255 && stored.deviation != all_channels(divisor)) {
    return invalid_argument("the model stores ", describe_normalization(stored),
                            ", with its divisor multiplied in; to change the divisor, give "
                            "--mean and --std too");
  }
  if (flags.mean.empty() && flags.deviation.empty()) {
    warn("dabnn", text("--divide-by alone changes nothing, since the model stores ",
                       describe_normalization(stored), "; give --mean and --std to replace that"));
  }
  return {};
}

}  // namespace

std::string describe_normalization(const Preprocessing& preprocessing) {
  const auto list = [](const Channels& x) {
    return text("[", fixed(x[0], 2), ", ", fixed(x[1], 2), ", ", fixed(x[2], 2), "]");
  };
  return text("(pixel - ", list(preprocessing.mean), ") / ", list(preprocessing.deviation));
}

Result<std::optional<Preprocessing>> ImageFlags::preprocessing(
    std::optional<Preprocessing> stored) const {
  const bool normalizes = divisor || !mean.empty() || !deviation.empty();
  if (!normalizes && !crop && !stretch && !bgr) return stored;
  Preprocessing result = stored.value_or(Preprocessing());
  if (normalizes) DABNN_RETURN_IF_ERROR(normalize(*this, result));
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
    names.push_back(unquoted(line));
    return Status();
  }));
  if (names.empty()) return invalid_argument(label_file, " has no label names");
  return names;
}

}  // namespace dabnn
