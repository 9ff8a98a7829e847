// The message that tells an application what is in a frame.
#pragma once

#include "dabnn/model.h"
#include "tensor_caps.h"

namespace dabnn::gst {

// Whether the first output is a score for each class, or is itself the best classes.
bool is_classifier(const Model& model);

// Registers the type of the message's `text`. Call it once, as the plugin loads.
void register_readable_text();

// A structure named "dabnn", with the best `count` classes in `output`, the model's first.
GstStructure* describe_top_classes(const Model& model, const TensorBytes& output,
                                   std::size_t count);

}  // namespace dabnn::gst
