// The plugin's elements.
#pragma once

#include <gst/gst.h>

#include <string>

namespace dabnn::gst {

GType filter_get_type();
GType trainer_get_type();

// Adds an element's "sink" and "src" pad templates, both with these caps.
void add_pad_templates(GstElementClass* type, const std::string& caps);

// Whether a pad accepts caps. Unlike GStreamer's own test, it lets fields be missing: `format`,
// which older releases of NNStreamer lack, or one whose absence deserves a message.
bool accept_caps(GstPad* pad, const GstCaps* caps);

}  // namespace dabnn::gst
