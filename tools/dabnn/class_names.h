// Finds the class that a data set means by a folder's name or a list's label: a label name, or a
// number from 0. Names can be numbers too. If the classes are named 1 to 10, "3" is class 2 by name
// and class 3 by number, so the choice is made once for a whole data set, from all of its words.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dabnn/status.h"

namespace dabnn::command {

enum class ClassSpelling : std::uint8_t { kEither, kNames, kNumbers };

// Keeps just the letters and digits, in lower case.
std::string loosely(std::string_view name);

class ClassNames {
 public:
  // `spelling` is what the user has said of the data set.
  ClassNames(const std::vector<std::string>& labels, std::optional<std::size_t> count,
             ClassSpelling spelling);

  // Failing an exact match, case, spaces and punctuation are ignored, since a folder can't be
  // called "T-shirt/top". A name that fits several classes fits none.
  std::optional<std::size_t> by_name(std::string_view name) const;
  // It takes "3", "03" and "3.0".
  std::optional<std::size_t> by_number(std::string_view word) const;
  Result<std::size_t> require(std::string_view word, ClassSpelling spelling) const;
  Result<std::size_t> require(std::string_view word) const { return require(word, spelling_); }
  Result<std::size_t> require_number(float number) const;

  std::optional<std::size_t> count() const { return count_; }
  ClassSpelling spelling() const { return spelling_; }

 private:
  std::multimap<std::string, std::size_t, std::less<>> exact_;
  std::multimap<std::string, std::size_t, std::less<>> loose_;
  std::optional<std::size_t> count_;
  ClassSpelling spelling_;
};

// Sees all of a data set's words, and then says how to read them.
class SpellingSurvey {
 public:
  explicit SpellingSurvey(const ClassNames& names) : names_(&names) {}

  // Fails for a word that is no class at all.
  Status add(std::string_view word);
  // Fails if a word has two meanings, and the other words don't settle which.
  Result<ClassSpelling> decide() const;

 private:
  const ClassNames* names_;
  // The first word of each kind.
  std::string only_name_;
  std::string only_number_;
  std::string two_meanings_;
};

}  // namespace dabnn::command
