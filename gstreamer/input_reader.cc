#include "input_reader.h"

#include "errors.h"
#include "image_layout.h"

namespace dabnn::gst {

Result<ImageInput> ImageInput::create(const Model& model) {
  if (model.inputs().size() != 1)
    return invalid_argument("the model has ", model.inputs().size(), " inputs, not one image");
  ImageInput image;
  image.input_ = model.inputs()[0];
  DABNN_RETURN_IF_ERROR(image_layout_of(image.input_.name, image.input_.shape).status());
  image.preprocessing_ = model.preprocessing().value_or(Preprocessing());
  image.values_.resize(image.input_.elements);
  return image;
}

Result<std::vector<Input>> ImageInput::prepare(const Frame& frame) {
  DABNN_RETURN_IF_ERROR(prepare_input(frame, preprocessing_, input_, Output(values_)));
  return std::vector{Input(values_)};
}

void warn_if_no_preprocessing(gpointer element, const Model& model) {
  if (model.preprocessing() || model.inputs()[0].type == ElementType::kUInt8) return;
  post_warning(element,
               "the model stores no preprocessing, so it gets pixels from 0 to 255. If it was "
               "trained on others, convert it again with --divide-by, --mean and --std");
}

Result<std::unique_ptr<TensorReader>> TensorReader::create(const Model& model, const GstCaps* caps,
                                                           std::size_t extra) {
  auto reader = std::make_unique<TensorReader>();
  DABNN_ASSIGN_OR_RETURN(reader->formats_, parse_tensor_caps(caps));
  const TensorFormats& formats = reader->formats_;
  const std::vector<TensorInfo>& inputs = model.inputs();
  if (formats.size() != inputs.size() + extra) {
    return invalid_argument("the caps have ", formats.size(), " tensors, but the model takes ",
                            inputs.size(), extra > 0 ? ", and a label must follow" : "");
  }
  if (inputs.size() == 1 && formats[0].type == find_tensor_type("uint8") &&
      find_image_layout(formats[0].shape) && find_image_layout(inputs[0].shape)) {
    DABNN_ASSIGN_OR_RETURN(reader->image_, ImageInput::create(model));
    return reader;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorFormat own = format_of(inputs[i]);
    const bool floats = formats[i].type == find_tensor_type("float32");
    if ((!floats && formats[i].type != own.type) || !shapes_agree(formats[i].shape, own.shape)) {
      return invalid_argument("tensor ", i, " is ", describe(formats[i]), ", but input ",
                              in_quotes(inputs[i].name), " is ", describe(own));
    }
    reader->types_.push_back(floats ? ElementType::kFloat32 : inputs[i].type);
  }
  return reader;
}

Result<std::vector<Input>> TensorReader::read(GstBuffer* buffer) {
  DABNN_RETURN_IF_ERROR(read_tensors(buffer, formats_, tensors_));
  if (image_) return read_image();
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < types_.size(); ++i)
    inputs.emplace_back(tensors_[i].data(), element_count(formats_[i].shape), types_[i]);
  return inputs;
}

Result<std::vector<Input>> TensorReader::read_image() {
  const ImageLayout layout = *find_image_layout(formats_[0].shape);
  const TensorBytes* pixels = tensors_.data();
  if (layout.channels_first && layout.channels > 1) {
    interleaved_.resize(pixels->size());
    const std::uint8_t* planar = pixels->data();
    for (std::size_t channel = 0; channel < layout.channels; ++channel) {
      for (std::size_t at = channel; at < interleaved_.size(); at += layout.channels)
        interleaved_[at] = *planar++;
    }
    pixels = &interleaved_;
  }
  return image_->prepare({.data = pixels->data(),
                          .size = pixels->size(),
                          .width = static_cast<int>(layout.width),
                          .height = static_cast<int>(layout.height),
                          .format = layout.channels == 3 ? PixelFormat::kRgb : PixelFormat::kGray});
}

}  // namespace dabnn::gst
