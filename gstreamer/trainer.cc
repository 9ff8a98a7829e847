// dabnntrainer: the pads, events and properties around a TrainingStream.
//
// It trains on the streaming thread, so a source waits while an epoch runs. A flush or a stop
// cancels that epoch.
#include <cmath>

#include "elements.h"
#include "errors.h"
#include "training_stream.h"

namespace dabnn::gst {
namespace {

struct GstDabnnTrainer {
  GstElement parent;
  GstPad* sink;
  GstPad* source;
  TrainingStream* stream;  // null while it is stopped
  GstClockTime time;       // of the last sample
  GstFlowReturn flow;      // of the last result
  bool has_failed;
};

struct GstDabnnTrainerClass {
  GstElementClass parent;
};

// NOLINTNEXTLINE(performance-no-int-to-ptr, bugprone-casting-through-void): in GObject's macro.
G_DEFINE_TYPE(GstDabnnTrainer, gst_dabnn_trainer, GST_TYPE_ELEMENT)

GstDabnnTrainer* as_trainer(gpointer object) { return static_cast<GstDabnnTrainer*>(object); }

// NNStreamer writes these dimensions as 1:1:4:1.
TensorFormats result_formats() { return {{find_tensor_type("float64"), {1, 4, 1, 1}}}; }

void put_out(GstDabnnTrainer* self, const Epoch& epoch) {
  // NNStreamer marks a figure that it doesn't have with minus infinity.
  const auto known = [](double x) { return std::isnan(x) ? -HUGE_VAL : x; };
  const double figures[] = {epoch.loss, epoch.accuracy, known(epoch.validation_loss),
                            known(epoch.validation_accuracy)};
  GstStructure* told = gst_structure_new("dabnn-epoch", "epoch", G_TYPE_INT, epoch.number, "loss",
                                         G_TYPE_DOUBLE, figures[0], "accuracy", G_TYPE_DOUBLE,
                                         figures[1], "validation-loss", G_TYPE_DOUBLE, figures[2],
                                         "validation-accuracy", G_TYPE_DOUBLE, figures[3], nullptr);
  gst_element_post_message(&self->parent, gst_message_new_element(&self->parent.object, told));
  GstBuffer* result = gst_buffer_new_memdup(figures, sizeof figures);
  GST_BUFFER_PTS(result) = self->time;
  self->flow = gst_pad_push(self->source, result);
}

bool is_flushing(GstPad* pad) {
  GST_OBJECT_LOCK(pad);
  const bool flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

GstFlowReturn take_sample(GstPad* /*pad*/, GstObject* parent, GstBuffer* given) {
  const Owned<GstBuffer> buffer(given);
  GstDabnnTrainer* self = as_trainer(parent);
  if (self->has_failed) return GST_FLOW_ERROR;
  if (self->stream->is_done()) return GST_FLOW_EOS;  // which ends even a camera's stream
  self->time = GST_BUFFER_PTS(given);
  self->flow = GST_FLOW_OK;
  self->has_failed |= !attempt(self, bad_stream(), [&] { return self->stream->add(given); });
  return self->has_failed ? GST_FLOW_ERROR : self->flow;
}

Status negotiate(GstDabnnTrainer* self, const GstCaps* samples) {
  DABNN_RETURN_IF_ERROR(self->stream->set_caps(samples));
  // Results come at no steady rate, but NNStreamer gives them that of the samples.
  const Owned<GstCaps> offered(
      gst_caps_new_full(any_tensors(gst_caps_get_structure(samples, 0)), nullptr));
  const Owned<GstCaps> allowed(gst_pad_peer_query_caps(self->source, offered.get()));
  if (gst_caps_is_empty(allowed.get()) == TRUE)
    return invalid_argument("the next element takes no static other/tensors at the samples' rate");
  const Owned<GstCaps> caps = fixate_tensor_caps(allowed.get(), result_formats());
  DABNN_RETURN_IF_ERROR(check_tensor_caps(caps.get(), result_formats()));
  gst_pad_push_event(self->source, gst_event_new_caps(caps.get()));
  return {};
}

gboolean trainer_event(GstPad* pad, GstObject* parent, GstEvent* given) {
  Owned<GstEvent> event(given);
  GstDabnnTrainer* self = as_trainer(parent);
  const GstEventType type = GST_EVENT_TYPE(given);
  if (type == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(given, &caps);
    self->has_failed |= !attempt(self, bad_caps(), [&] { return negotiate(self, caps); });
    return self->has_failed ? FALSE : TRUE;
  }
  if (type == GST_EVENT_FLUSH_STOP && self->stream != nullptr) self->stream->flush();
  // A source ends its stream after an error too, and that is no reason to save.
  if (type == GST_EVENT_EOS && !self->has_failed)
    attempt(self, bad_stream(), [&] { return self->stream->finish(); });
  return gst_pad_event_default(pad, parent, event.release());
}

gboolean trainer_query(GstPad* pad, GstObject* parent, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
    return gst_pad_query_default(pad, parent, query);
  GstCaps* caps = nullptr;
  gst_query_parse_accept_caps(query, &caps);
  gst_query_set_accept_caps_result(query, accept_caps(pad, caps) ? TRUE : FALSE);
  return TRUE;
}

Status start_trainer(GstDabnnTrainer* self) {
  DABNN_ASSIGN_OR_RETURN(auto stream, TrainingStream::create(
                                          self, [self](const Epoch& e) { put_out(self, e); },
                                          [self] { return is_flushing(self->sink); }));
  self->stream = stream.release();
  self->has_failed = false;
  return {};
}

GstStateChangeReturn change_trainer_state(GstElement* element, GstStateChange change) {
  GstDabnnTrainer* self = as_trainer(element);
  const bool starts = change == GST_STATE_CHANGE_READY_TO_PAUSED;
  if (starts && !attempt(self, bad_settings(), [&] { return start_trainer(self); }))
    return GST_STATE_CHANGE_FAILURE;
  const GstStateChangeReturn result =
      static_cast<GstElementClass*>(gst_dabnn_trainer_parent_class)->change_state(element, change);
  // By now the pads are inactive, and the streaming thread has left.
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY || (starts && result == GST_STATE_CHANGE_FAILURE))
    delete std::exchange(self->stream, nullptr);
  return result;
}

void gst_dabnn_trainer_class_init(GstDabnnTrainerClass* type) {
  const auto number = Properties::number_spec;
  const auto words = Properties::text_spec;
  Properties::install(
      G_OBJECT_CLASS(type),
      {words("model-save-path", "The .dab file to write after the last epoch"),
       words("labels", "The classes' names, with commas between them; by default, their numbers"),
       words("from", "The first layer to replace; by default, the last dense one"),
       number("num-training-samples", "How many buffers of each epoch to train on", 0, G_MAXUINT,
              0),
       number("num-validation-samples", "How many buffers follow those, to validate with", 0,
              G_MAXUINT, 0),
       number("epochs", "How many epochs", 1, G_MAXINT, 1),
       number("num-inputs", "How many tensors are inputs; 0 for as many as the model has", 0,
              kMostTensors - 1, 0),
       number("num-labels", "How many tensors are labels", 1, 1, 1),
       number("seed", "Picks the order in which an epoch takes its samples", 0, G_MAXUINT, 0),
       number("memory", "The most MiB for the features and the new weights", 1, G_MAXUINT,
              static_cast<guint>(TrainerOptions().memory_bytes >> 20))});
  gst_element_class_set_static_metadata(
      &type->parent, "dabnn trainer", "Trainer/Tensor",
      "Teaches a binary neural network new classes, by retraining its head",
      "The dabnn developers");
  add_pad_templates(&type->parent, kTensorCaps);
  type->parent.change_state = change_trainer_state;
}

void gst_dabnn_trainer_init(GstDabnnTrainer* self) {
  const auto pad = [&](const char* name) {
    return gst_pad_new_from_template(gst_element_get_pad_template(&self->parent, name), name);
  };
  self->sink = pad("sink");
  self->source = pad("src");
  gst_pad_set_chain_function(self->sink, take_sample);
  gst_pad_set_event_function(self->sink, trainer_event);
  gst_pad_set_query_function(self->sink, trainer_query);
  gst_pad_use_fixed_caps(self->source);
  gst_element_add_pad(&self->parent, self->sink);
  gst_element_add_pad(&self->parent, self->source);
}

}  // namespace

GType trainer_get_type() { return gst_dabnn_trainer_get_type(); }

}  // namespace dabnn::gst
