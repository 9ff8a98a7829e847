// Adds the flags of image_flags.h to a command line. It is a header of its own because CLI11 is
// slow to compile, and most users of those flags don't parse them.
#pragma once

#include <CLI/CLI.hpp>

#include "image_flags.h"

namespace dabnn {

inline void add_image_flags(CLI::App& app, ImageFlags& flags, const std::string& group) {
  const auto add_list = [&](const std::string& name, std::vector<float>& values,
                            const std::string& help) {
    return app.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  };
  for (CLI::Option* option : {
           app.add_option(
               "--divide-by", flags.divisor,
               "Divide pixels by this first: 255 for torchvision's ToTensor, 1 for none"),
           add_list("--mean", flags.mean, "Then subtract this: one number, or R,G,B"),
           add_list("--std", flags.deviation, "Then divide by this: one number, or R,G,B"),
           app.add_option(
               "--crop", flags.crop,
               "Keep this much of the middle: 0.875 for resizing to 256, cropping to 224"),
           app.add_flag("--stretch", flags.stretch, "Distort images to fit, rather than crop them"),
           app.add_flag("--bgr", flags.bgr, "The model takes blue first, as do --mean and --std"),
           app.add_option("--label-names", flags.label_file,
                          "A text file with each class's name on a line"),
       }) {
    option->group(group);
  }
}

}  // namespace dabnn
