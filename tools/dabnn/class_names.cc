#include "class_names.h"

#include <cctype>
#include <cmath>
#include <cstdlib>

#include "errors.h"
#include "shape.h"
#include "terminal.h"

namespace dabnn::command {
namespace {

// Spreadsheets and numpy.savetxt write whole numbers with decimals or an exponent.
std::optional<std::size_t> whole_number(std::string_view word) {
  if (word.empty() || word.find_first_not_of("0123456789.+-eE") != std::string_view::npos)
    return std::nullopt;
  const std::string digits(word);
  char* end = nullptr;
  const double number = std::strtod(digits.c_str(), &end);
  if (*end != 0 || number != std::trunc(number) || number < 0 || number >= kMaxElements)
    return std::nullopt;
  return static_cast<std::size_t>(number);
}

// What a name is looked up by when it has no exact match, or nothing.
std::string loose_key(std::string_view name) {
  if (const auto number = whole_number(name)) return text("#", *number);
  // Punctuation is part of a number: -1 and 1.5 are not 1 and 15.
  const std::string letters = loosely(name);
  return letters.find_first_not_of("0123456789") == std::string::npos ? "" : letters;
}

}  // namespace

std::string loosely(std::string_view name) {
  std::string letters;
  for (const unsigned char byte : name) {
    if (byte >= 0x80 || std::isalnum(byte) != 0) letters += static_cast<char>(std::tolower(byte));
    if (letters.ends_with("\u00A0")) letters.resize(letters.size() - 2);  // a no-break space
  }
  return letters;
}

ClassNames::ClassNames(const std::vector<std::string>& labels, std::optional<std::size_t> count,
                       ClassSpelling spelling)
    : count_(count), spelling_(spelling) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    exact_.emplace(labels[i], i);
    loose_.emplace(loose_key(labels[i]), i);
  }
}

std::optional<std::size_t> ClassNames::by_name(std::string_view name) const {
  if (exact_.count(name) == 1) return exact_.find(name)->second;
  const std::string key = loose_key(name);
  if (!key.empty() && loose_.count(key) == 1) return loose_.find(key)->second;
  return std::nullopt;
}

std::optional<std::size_t> ClassNames::by_number(std::string_view word) const {
  const std::size_t count = count_.value_or(SIZE_MAX);
  const auto number = whole_number(word);
  if (!number || *number >= count) return std::nullopt;
  // In much of the world 1.000 is a thousand.
  if (word.ends_with(".000") && *number > 0 && *number <= (count - 1) / 1000) return std::nullopt;
  return number;
}

Result<std::size_t> ClassNames::require(std::string_view word, ClassSpelling spelling) const {
  const auto named = by_name(word);
  if (named && spelling != ClassSpelling::kNumbers) return *named;
  const auto numbered = by_number(word);
  if (numbered && spelling != ClassSpelling::kNames) return *numbered;
  std::string advice = text("a number from 0", count_ ? text(" to ", *count_ - 1) : "");
  if (spelling == ClassSpelling::kNames) advice = "a label name";
  if (spelling == ClassSpelling::kEither && !exact_.empty()) advice = "a label name or " + advice;
  return invalid_argument(in_quotes(word), " is not one of the model's classes: ",
                          exact_.empty() ? "it has no label names, so give " : "give ", advice);
}

Result<std::size_t> ClassNames::require_number(float number) const {
  if (number == std::trunc(number) && number >= 0 &&
      number < static_cast<float>(count_.value_or(kMaxElements))) {
    return static_cast<std::size_t>(number);
  }
  return invalid_argument("it is ", fixed(number, 1), ", which is not one of the model's classes");
}

Status SpellingSurvey::add(std::string_view word) {
  DABNN_RETURN_IF_ERROR(names_->require(word).status());
  const auto named = names_->by_name(word);
  const auto numbered = names_->by_number(word);
  if (named == numbered) return {};
  std::string& first = !numbered ? only_name_ : (!named ? only_number_ : two_meanings_);
  if (first.empty()) first = word;
  return {};
}

Result<ClassSpelling> SpellingSurvey::decide() const {
  if (names_->spelling() != ClassSpelling::kEither || two_meanings_.empty())
    return names_->spelling();
  if (only_name_.empty() != only_number_.empty())
    return only_name_.empty() ? ClassSpelling::kNumbers : ClassSpelling::kNames;
  const std::string both =
      text(in_quotes(two_meanings_), " is ambiguous: it is the name of class ",
           names_->by_name(two_meanings_).value_or(0), ", and the number of another");
  if (only_name_.empty())
    return invalid_argument(both, "; give --classes-by name or --classes-by number");
  return invalid_argument(both, ", and the data set has both names (", in_quotes(only_name_),
                          ") and numbers (", in_quotes(only_number_), "); keep to one kind");
}

}  // namespace dabnn::command
