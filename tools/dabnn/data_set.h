// The kinds of data set that `eval` reads. None is held in memory: each is a function that walks
// through its examples, so `eval` can check every label first and then walk again to run them.
#pragma once

#include <filesystem>
#include <functional>

#include "class_names.h"
#include "classifier.h"

namespace dabnn::command {

// One example: its class, and a way to run it. `run` lasts only as long as the visit.
using VisitExample = std::function<Status(std::size_t label, const std::function<Status()>& run)>;
// Visits every example in turn. It can be called again, so a first pass can count and check them.
using DataSet = std::function<Status(const VisitExample&)>;

// Each keeps references to its arguments.

// A folder with a folder of images for each class.
Result<DataSet> open_folders(const std::string& root, const ClassNames& names,
                             Classifier& classifier);
// An .npy file of images, or one for each input, with the classes in `options.labels`.
Result<DataSet> open_arrays(const Options& options, const ClassNames& names,
                            Classifier& classifier);

// Whether it is one of the files and folders that file managers leave about.
bool is_clutter(const std::filesystem::path& path);

}  // namespace dabnn::command
