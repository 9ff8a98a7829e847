#include "training_feed.h"

#include "errors.h"
#include "image_file.h"
#include "image_layout.h"
#include "progress_bar.h"
#include "samples.h"
#include "terminal.h"

namespace dabnn::command {
namespace {

class TrainingFeed {
 public:
  TrainingFeed(const TrainingSet& set, Trainer& trainer)
      : set_(set), trainer_(trainer), model_(trainer.backbone()) {}

  Status image_files() {
    DABNN_RETURN_IF_ERROR(expect_images());
    return for_each_sample([&](std::size_t i) -> Status {
      DABNN_ASSIGN_OR_RETURN(const DecodedImage image, read_image(set_.images[i]));
      const Status added = add_image(image.frame, i);
      return added.ok() ? added : within(set_.images[i], added);
    });
  }

  Status arrays(const Options& options) {
    if (!options.inputs.empty()) return tensors(options, options.inputs);
    DABNN_ASSIGN_OR_RETURN(NpyFile file, NpyFile::open(options.data_set));
    const auto layout = find_image_layout(file.row_shape());
    if (layout && file.holds_bytes() && takes_image()) return pixels(options, file, *layout);
    if (model_.preprocessing()) {
      warn("dabnn", options.data_set +
                        " does not hold images as uint8, so its values go to the model "
                        "as they are, without preprocessing");
    }
    return tensors(options, {options.data_set});
  }

 private:
  bool takes_image() const {
    return model_.inputs().size() == 1 && find_image_layout(model_.inputs()[0].shape);
  }

  Status expect_images() {
    if (!takes_image())
      return invalid_argument("the model's input is not one image of 1 or 3 channels");
    if (!model_.preprocessing() && model_.inputs()[0].type != ElementType::kUInt8) {
      warn("dabnn",
           "the model stores no preprocessing, so it gets pixels from 0 to 255. If it was "
           "trained on others, give --divide-by, --mean and --std");
    }
    image_.resize(model_.inputs()[0].elements);
    return {};
  }

  Status add_image(const Frame& frame, std::size_t sample) {
    DABNN_RETURN_IF_ERROR(prepare_input(frame, model_.preprocessing().value_or(Preprocessing()),
                                        model_.inputs()[0], Output(image_)));
    return trainer_.add(Input(image_), set_.classes[sample]);
  }

  Status pixels(const Options& options, NpyFile& file, const ImageLayout& layout) {
    DABNN_RETURN_IF_ERROR(expect_images());
    const std::size_t area = layout.height * layout.width;
    std::vector<std::uint8_t> bytes(area * layout.channels);
    const Frame frame{.data = bytes.data(),
                      .size = bytes.size(),
                      .width = static_cast<int>(layout.width),
                      .height = static_cast<int>(layout.height),
                      .format = layout.channels == 3 ? PixelFormat::kRgb : PixelFormat::kGray};
    return for_each_row(options, file.rows(), [&](std::size_t row) -> Status {
      DABNN_ASSIGN_OR_RETURN(const auto values, file.read(row, 1));
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t place = layout.channels_first ? i % area * layout.channels + i / area : i;
        bytes[place] = static_cast<std::uint8_t>(values[i]);
      }
      return add_image(frame, row);
    });
  }

  Status tensors(const Options& options, const std::vector<std::string>& files) {
    DABNN_ASSIGN_OR_RETURN(Samples samples, Samples::open(files, model_.inputs()));
    return for_each_row(options, samples.count(), [&](std::size_t row) -> Status {
      DABNN_ASSIGN_OR_RETURN(const auto inputs, samples.read(row));
      return trainer_.add(inputs, set_.classes[row]);
    });
  }

  using Add = std::function<Status(std::size_t)>;

  Status for_each_row(const Options& options, std::size_t rows, const Add& add) const {
    if (rows != set_.classes.size())
      return invalid_argument(options.labels, " has ", set_.classes.size(), " labels for ", rows,
                              " samples");
    return for_each_sample([&](std::size_t row) {
      const Status added = add(row);
      return added.ok() ? added : within(text("sample ", row), added);
    });
  }

  Status for_each_sample(const Add& add) const {
    ProgressBar progress(set_.classes.size());
    for (std::size_t i = 0; i < set_.classes.size(); ++i) {
      DABNN_RETURN_IF_ERROR(add(i));
      progress.show(i + 1);
    }
    return {};
  }

  const TrainingSet& set_;
  Trainer& trainer_;
  const Model& model_;
  std::vector<float> image_;
};

}  // namespace

Status feed(const Options& options, const TrainingSet& set, Trainer& trainer) {
  TrainingFeed samples(set, trainer);
  return options.labels.empty() ? samples.image_files() : samples.arrays(options);
}

}  // namespace dabnn::command
