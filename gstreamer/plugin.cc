// What GStreamer looks for when it loads libgstdabnn.so.
#include "elements.h"
#include "top_classes.h"

namespace dabnn::gst {

void add_pad_templates(GstElementClass* type, const std::string& caps) {
  const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
  // A class lasts as long as the process, which the leak tracer is to know.
  GST_MINI_OBJECT_FLAG_SET(parsed.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      type, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, parsed.get()));
  gst_element_class_add_pad_template(
      type, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, parsed.get()));
}

bool accept_caps(GstPad* pad, const GstCaps* caps) {
  const Owned<GstCaps> allowed(gst_pad_get_pad_template_caps(pad));
  return gst_caps_can_intersect(allowed.get(), caps) == TRUE;
}

namespace {

gboolean register_elements(GstPlugin* plugin) {
  register_readable_text();
  const bool done =
      gst_element_register(plugin, "dabnnfilter", GST_RANK_NONE, filter_get_type()) == TRUE &&
      gst_element_register(plugin, "dabnntrainer", GST_RANK_NONE, trainer_get_type()) == TRUE;
  return done ? TRUE : FALSE;
}

}  // namespace
}  // namespace dabnn::gst

#define PACKAGE "dabnn"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, dabnn,
                  "Runs and retrains binary neural networks", dabnn::gst::register_elements,
                  DABNN_VERSION, "Apache 2.0", PACKAGE, "Unknown package origin")
