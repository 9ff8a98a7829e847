#include "pipeline.h"

#include <algorithm>

namespace dabnn::test {
namespace {

constexpr GstClockTime kPatience = 60 * GST_SECOND;

std::string text_of(GstMessage* message, void (*parse)(GstMessage*, GError**, gchar**)) {
  GError* error = nullptr;
  parse(message, &error, nullptr);
  const std::string words = error->message;
  g_error_free(error);
  return words;
}

}  // namespace

void PipelineTest::SetUpTestSuite() {
  g_setenv("GST_TRACERS",
           "leaks(filters=\"GstBuffer,GstMemory,GstEvent,GstCaps,GstMessage,GstElement\")", TRUE);
  gst_init(nullptr, nullptr);
}

std::vector<std::string> live_objects() {
  GList* tracers = gst_tracing_get_active_tracers();
  GstStructure* found = nullptr;
  g_signal_emit_by_name(tracers->data, "get-live-objects", &found);
  g_list_free_full(tracers, gst_object_unref);
  const GValue* list = gst_structure_get_value(found, "live-objects-list");
  std::vector<std::string> types;
  for (guint i = 0; i < gst_value_list_get_size(list); ++i) {
    const GstStructure* entry = gst_value_get_structure(gst_value_list_get_value(list, i));
    const GValue* object = gst_structure_get_value(entry, "object");
    types.emplace_back(G_VALUE_TYPE_NAME(object));
    // The list takes over a reference to each object, which is still its owner's.
    if (G_VALUE_HOLDS_OBJECT(object)) {
      g_value_dup_object(object);
    } else {
      g_value_dup_boxed(object);
    }
  }
  gst_structure_free(found);
  std::ranges::sort(types);
  return types;
}

std::string source_of(const std::string& caps) {
  return "appsrc name=in format=time max-bytes=0 caps=\"" + caps + "\" ! ";
}

Pipeline::Pipeline(const std::string& description,
                   const std::function<void(GstBus*)>& before_playing) {
  GError* fault = nullptr;
  pipeline_ = gst_parse_launch(description.c_str(), &fault);
  if (fault != nullptr) throw std::invalid_argument(fault->message);
  if (before_playing) before_playing(GST_ELEMENT_BUS(pipeline_));
  gst_element_set_state(pipeline_, GST_STATE_PLAYING);
}

Pipeline::~Pipeline() {
  gst_element_set_state(pipeline_, GST_STATE_NULL);
  gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline_), TRUE);
  // GStreamer finishes a change of state on a thread of its own, which may still hold the pipeline.
  // The last reference must be this one, so that all is freed before the leak tracer is asked.
  const GstClockTime deadline = gst_util_get_timestamp() + kPatience;
  while (g_atomic_int_get(&G_OBJECT(pipeline_)->ref_count) > 1 &&
         gst_util_get_timestamp() < deadline) {
    g_usleep(100);
  }
  gst_object_unref(pipeline_);
}

GstElement* Pipeline::element(const char* name) const {
  GstElement* found = gst_bin_get_by_name(GST_BIN_CAST(pipeline_), name);
  if (found != nullptr) gst_object_unref(found);
  return found;
}

void Pipeline::push(GstBuffer* buffer) const {
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(element("in"), "push-buffer", buffer, &flow);
  gst_buffer_unref(buffer);
}

Buffer Pipeline::pull() {
  GstSample* sample = nullptr;
  g_signal_emit_by_name(element("out"), "try-pull-sample", error.empty() ? kPatience : 0, &sample);
  if (sample == nullptr) return nullptr;
  gchar* words = gst_caps_to_string(gst_sample_get_caps(sample));
  caps = words;
  g_free(words);
  Buffer buffer(gst_buffer_ref(gst_sample_get_buffer(sample)), gst_buffer_unref);
  gst_sample_unref(sample);
  return buffer;
}

void Pipeline::flush() const {
  // A sink that is flushed while its pipeline is still on the way to playing stays paused.
  gst_element_get_state(pipeline_, nullptr, nullptr, kPatience);
  gst_element_send_event(element("in"), gst_event_new_flush_start());
  gst_element_send_event(element("in"), gst_event_new_flush_stop(TRUE));
}

bool Pipeline::note(GstMessage* message) {
  const GstMessageType type = GST_MESSAGE_TYPE(message);
  if (type == GST_MESSAGE_ERROR) error = text_of(message, gst_message_parse_error);
  if (type == GST_MESSAGE_WARNING) warnings += text_of(message, gst_message_parse_warning);
  if (type == GST_MESSAGE_QOS) ++dropped;
  if (type == GST_MESSAGE_ELEMENT)
    messages.emplace_back(gst_structure_copy(gst_message_get_structure(message)),
                          gst_structure_free);
  gst_message_unref(message);
  return type != GST_MESSAGE_ERROR && type != GST_MESSAGE_EOS;
}

Pipeline& Pipeline::finish() {
  if (GstFlowReturn flow = GST_FLOW_OK; element("in") != nullptr)
    g_signal_emit_by_name(element("in"), "end-of-stream", &flow);
  GstMessage* message = nullptr;
  do {
    message = gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline_), kPatience);
    if (message == nullptr) throw std::runtime_error("the pipeline hangs");
  } while (note(message));
  while (const Buffer buffer = element("out") != nullptr ? pull() : nullptr)
    buffers.push_back(buffer);
  return *this;
}

}  // namespace dabnn::test
