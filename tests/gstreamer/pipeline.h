// Real pipelines for the plugin's tests, each watched by GStreamer's leak tracer.
#pragma once

#include <gst/gst.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/graph_maker.h"
#include "train/scratch_folder.h"

namespace dabnn::test {

using Buffer = std::shared_ptr<GstBuffer>;
using Structure = std::shared_ptr<GstStructure>;

// The types of the buffers, memories, events, caps, messages and elements that are alive.
std::vector<std::string> live_objects();

// Fails if a test leaves any of those behind.
class PipelineTest : public testing::Test {
 protected:
  static void SetUpTestSuite();
  void SetUp() override { before_ = live_objects(); }
  void TearDown() override { EXPECT_EQ(live_objects(), before_); }

  // Writes a model, and returns "model=PATH ".
  std::string model_of(const GraphMaker& g) const {
    return "model=" + folder.write("net.dab", g.bytes()) + " ";
  }

  ScratchFolder folder;

 private:
  std::vector<std::string> before_;
};

// It plays from the start. Its appsrc, if it has one, is named "in", and its appsink "out".
class Pipeline {
 public:
  explicit Pipeline(const std::string& description,
                    const std::function<void(GstBus*)>& before_playing = {});
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  // It lasts as long as the pipeline.
  GstElement* element(const char* name) const;
  // Takes the reference.
  void push(GstBuffer* buffer) const;
  // Waits for the next buffer. At the end of the stream it gives null.
  Buffer pull();
  // Flushes all that follows the appsrc, which must be idle.
  void flush() const;
  // Ends the appsrc's stream, and collects all that comes, up to the end or an error.
  Pipeline& finish();

  std::vector<Buffer> buffers;
  std::string caps;  // of the last buffer
  std::vector<Structure> messages;
  std::string error;
  std::string warnings;
  int dropped = 0;  // by QoS

 private:
  // Returns whether more will come.
  bool note(GstMessage* message);

  GstElement* pipeline_;
};

// "appsrc name=in ... ! " for these caps.
std::string source_of(const std::string& caps);
constexpr const char* kSink = " ! appsink name=out sync=false wait-on-eos=false";

// Adds a GstMemory, to a new buffer if there is none.
template <class T>
GstBuffer* with_memory(const std::vector<T>& values, GstBuffer* buffer = gst_buffer_new()) {
  return gst_buffer_append(buffer, gst_buffer_new_memdup(values.data(), sizeof(T) * values.size()));
}

template <class T>
std::vector<T> contents(const Buffer& buffer) {
  std::vector<T> values(gst_buffer_get_size(buffer.get()) / sizeof(T));
  gst_buffer_extract(buffer.get(), 0, values.data(), sizeof(T) * values.size());
  return values;
}

inline testing::AssertionResult says(const std::string& message, const std::string& words) {
  return testing::AssertionResult(message.find(words) != std::string::npos)
         << '"' << message << "\" lacks \"" << words << '"';
}

}  // namespace dabnn::test
