// The data sets that `train` reads. They have the forms that `eval` takes, but their classes are
// new, and so are found in the data: folders' names, or the words in a list. The samples are in a
// fixed order, whatever the file system's, so that a seed always gives the same model.
#pragma once

#include <string>
#include <vector>

#include "commands.h"

namespace dabnn::command {

struct TrainingSet {
  std::vector<std::string> labels;   // the classes' names
  std::vector<std::size_t> classes;  // of each sample
  std::vector<std::string> images;   // each sample's file, unless they are rows of arrays
};

// Reads all but the samples themselves. Every class has a sample, and there are two or more.
Result<TrainingSet> read_training_set(const Options& options);

}  // namespace dabnn::command
