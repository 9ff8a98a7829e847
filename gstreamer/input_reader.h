// From a stream's buffers to a model's inputs. There is a reader for video and one for tensors.
#pragma once

#include <memory>
#include <vector>

#include "dabnn/model.h"
#include "tensor_caps.h"

namespace dabnn::gst {

constexpr const char* kVideoCaps =
    "video/x-raw, format = (string) { RGB, RGBA, RGBx, GRAY8, BGR, BGRA, BGRx, ARGB, xRGB, ABGR, "
    "xBGR, I420, YV12, NV12, NV21, NV16, NV24, Y42B, Y444, YUY2, YVYU, UYVY, AYUV, RGB16, "
    "GRAY16_LE, GRAY16_BE }, width = (int) [ 1, max ], height = (int) [ 1, max ], "
    "framerate = (fraction) [ 0, max ]";

class InputReader {
 public:
  virtual ~InputReader() = default;

  // The inputs last until the next call, and don't refer to the buffer.
  virtual Result<std::vector<Input>> read(GstBuffer* buffer) = 0;
};

// Makes frames into the input of a model that takes one image.
class ImageInput {
 public:
  static Result<ImageInput> create(const Model& model);

  Result<std::vector<Input>> prepare(const Frame& frame);

 private:
  ImageInput() = default;

  TensorInfo input_;
  Preprocessing preprocessing_;
  std::vector<float> values_;
};

// For an element that feeds images to a model. A model that stores no preprocessing gets the pixels
// as they are, which is right only if it takes bytes.
void warn_if_no_preprocessing(gpointer element, const Model& model);

Result<std::unique_ptr<InputReader>> make_video_reader(const Model& model, const GstCaps* caps);

// The first tensors of each buffer are the model's inputs, as floats or in their own types. A uint8
// image is instead preprocessed, as a frame is.
class TensorReader : public InputReader {
 public:
  // `extra` more tensors follow the inputs.
  static Result<std::unique_ptr<TensorReader>> create(const Model& model, const GstCaps* caps,
                                                      std::size_t extra);

  Result<std::vector<Input>> read(GstBuffer* buffer) override;

  bool takes_image() const { return image_.has_value(); }
  const TensorFormat& last_format() const { return formats_.back(); }
  // Of the buffer that was read last.
  const TensorBytes& last_tensor() const { return tensors_.back(); }

 private:
  Result<std::vector<Input>> read_image();

  TensorFormats formats_;
  std::vector<ElementType> types_;  // in which each input arrives
  std::optional<ImageInput> image_;
  std::vector<TensorBytes> tensors_;
  TensorBytes interleaved_;
};

}  // namespace dabnn::gst
