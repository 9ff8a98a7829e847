#include "class_names.h"

#include <cctype>
#include <charconv>
#include <cmath>

#include "errors.h"
#include "shape.h"
#include "terminal.h"

namespace dabnn::command {
namespace {

std::string loosely(std::string_view name) {
  std::string letters;
  for (const unsigned char byte : name) {
    if (byte >= 0x80 || std::isalnum(byte) != 0) letters += static_cast<char>(std::tolower(byte));
  }
  return letters;
}

}  // namespace

ClassNames::ClassNames(const std::vector<std::string>& labels, std::optional<std::size_t> count)
    : count_(count) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    exact_.emplace(labels[i], i);
    loose_.emplace(loosely(labels[i]), i);
  }
}

std::optional<std::size_t> ClassNames::by_name(std::string_view name) const {
  if (exact_.count(name) == 1) return exact_.find(name)->second;
  const std::string letters = loosely(name);
  // Punctuation is part of a number: -1 and 1.0 are not 1 and 10.
  const bool has_letters = letters.find_first_not_of("0123456789") != std::string::npos;
  if (has_letters && loose_.count(letters) == 1) return loose_.find(letters)->second;
  return std::nullopt;
}

std::optional<std::size_t> ClassNames::find(std::string_view word) const {
  if (const auto named = by_name(word)) return named;
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool whole = error == std::errc() && end == word.data() + word.size();
  return whole && number < count_.value_or(SIZE_MAX) ? std::optional(number) : std::nullopt;
}

Result<std::size_t> ClassNames::require(std::string_view word) const {
  if (const auto found = find(word)) return *found;
  return invalid_argument(
      in_quotes(word), " is not one of the model's classes: ",
      exact_.empty() ? "it has no label names, so give " : "give a label name or ",
      "a number from 0", count_ ? text(" to ", *count_ - 1) : "");
}

Result<std::size_t> ClassNames::require(float number) const {
  if (number == std::trunc(number) && number >= 0 &&
      number < static_cast<float>(count_.value_or(kMaxElements))) {
    return static_cast<std::size_t>(number);
  }
  return invalid_argument("it is ", fixed(number, 1), ", which is not one of the model's classes");
}

}  // namespace dabnn::command
