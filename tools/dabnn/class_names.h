#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dabnn/status.h"

namespace dabnn::command {

// Finds the class that a data set means by a folder's name or a list's label.
class ClassNames {
 public:
  ClassNames(const std::vector<std::string>& labels, std::optional<std::size_t> count);

  // By its label name. Failing that, case, spaces and punctuation are ignored, since a folder can't
  // be called "T-shirt/top". A name that fits several classes fits none.
  std::optional<std::size_t> by_name(std::string_view name) const;
  // By its name, or else by its number from 0.
  std::optional<std::size_t> find(std::string_view word) const;
  Result<std::size_t> require(std::string_view word) const;
  Result<std::size_t> require(float number) const;

  std::optional<std::size_t> count() const { return count_; }

 private:
  std::multimap<std::string, std::size_t, std::less<>> exact_;
  std::multimap<std::string, std::size_t, std::less<>> loose_;
  std::optional<std::size_t> count_;
};

}  // namespace dabnn::command
