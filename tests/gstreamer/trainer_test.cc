#include <cmath>

#include "errors.h"
#include "pipeline.h"

namespace dabnn::test {
namespace {

constexpr const char* kOneHotSamples =
    "other/"
    "tensors,format=static,num_tensors=2,types=float32.float32,dimensions=1:1:16:1.1:1:3:1,"
    "framerate=0/1";

class TrainerElement : public PipelineTest {
 protected:
  // Each epoch is 12 samples and then 3, unless `properties` says otherwise.
  std::string training(const std::string& properties, const char* caps = kOneHotSamples) const {
    GraphMaker g(0);
    g.output(g.conv(g.input({1, 16}), 5, WeightType::kFloat));
    return text(source_of(caps), "dabnntrainer ", model_of(g), "model-save-path=", saved(),
                " num-training-samples=12 num-validation-samples=3 ", properties, kSink);
  }

  std::string saved() const { return folder.path("new.dab"); }
  bool has_saved() const { return std::filesystem::exists(saved()); }

  // Sample n is of class n % 3.
  static std::vector<float> features(int n) {
    std::vector<float> values = Random(n).multiples(16, 1);
    values[n % 3] += 3;
    return values;
  }

  static void push_samples(const Pipeline& p, int count) {
    for (int n = 0; n < count; ++n) {
      std::vector<float> label(3);
      label[n % 3] = 1;
      p.push(with_memory(label, with_memory(features(n % 15))));
    }
  }
};

TEST_F(TrainerElement, ThreeEpochsGiveThreeResultsAndAModel) {
  std::vector<std::vector<double>> last_results;
  // The samples come for each epoch, or just once, or go on for too long.
  for (const int samples : {45, 15, 100}) {
    std::filesystem::remove(saved());
    Pipeline p(training("epochs=3 labels=\"a, b,c\" num-inputs=1 num-labels=1"));
    push_samples(p, samples);
    ASSERT_EQ(p.finish().buffers.size(), 3U) << p.error;
    EXPECT_EQ(p.messages.size(), 3U);
    EXPECT_TRUE(says(p.caps, "types=(string)float64, dimensions=(string)1:1:4:1"));
    const std::vector<double> last = last_results.emplace_back(contents<double>(p.buffers[2]));
    ASSERT_EQ(last.size(), 4U);
    EXPECT_LT(last[0], contents<double>(p.buffers[0])[0]);
    EXPECT_EQ(last[1], 1);
    EXPECT_LT(last[2], 0.5);
    EXPECT_EQ(last[3], 1);
    EXPECT_EQ(last, last_results[0]);

    const Model model = Model::from_file(saved()).value();
    EXPECT_EQ(model.labels(), (std::vector<std::string>{"a", "b", "c"}));
    std::vector<float> scores(3);
    ASSERT_TRUE(Session::create(model)->run(Input(features(100)), Output(scores)).ok());
    EXPECT_EQ(std::ranges::max(scores), scores[100 % 3]);
  }
}

TEST_F(TrainerElement, TakesClassNumbersInTheSameMemory) {
  Pipeline p(
      training("num-validation-samples=0", "other/tensors,types=float32.int32,dimensions=16.1:1"));
  for (int n = 0; n < 12; ++n) {
    GstBuffer* sample = with_memory(std::vector{n % 3}, with_memory(features(n)));
    gst_buffer_replace_all_memory(sample, gst_buffer_get_all_memory(sample));
    p.push(sample);
  }
  EXPECT_EQ(contents<double>(p.finish().buffers.at(0)).at(2), -HUGE_VAL);
  EXPECT_EQ(Model::from_file(saved())->labels(), (std::vector<std::string>{"0", "1", "2"}));
}

TEST_F(TrainerElement, SavesTheLastWholeEpochOfAStreamThatEndsEarly) {
  Pipeline p(training("epochs=3"));
  push_samples(p, 20);
  EXPECT_EQ(p.finish().buffers.size(), 1U);
  EXPECT_TRUE(says(p.warnings, "after 5 of the 15 samples of epoch 2"));
  EXPECT_TRUE(has_saved());
}

TEST_F(TrainerElement, KeepsItsEpochsOverAFlush) {
  Pipeline p(training("epochs=2"));
  push_samples(p, 15);
  ASSERT_NE(p.pull(), nullptr);
  p.flush();
  push_samples(p, 15);
  EXPECT_EQ(p.finish().buffers.size(), 1U);
  EXPECT_TRUE(has_saved());
}

TEST_F(TrainerElement, StoppingCancelsAndSavesNothing) {
  {
    Pipeline p(training("epochs=2000000000") + " max-buffers=1");
    push_samples(p, 15);
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(p.element("in"), "end-of-stream", &flow);
    ASSERT_TRUE(p.pull() && p.pull());
  }
  EXPECT_FALSE(has_saved());
}

TEST_F(TrainerElement, NamesEachFaultAndSavesNothing) {
  const auto error_of = [&](const std::string& description, int samples,
                            GstBuffer* then = nullptr) {
    Pipeline p(description);
    push_samples(p, samples);
    if (then != nullptr) p.push(then);
    return p.finish().error;
  };
  const auto labelled = [](const std::vector<float>& label, float first = 0) {
    std::vector<float> values(16, first);
    return with_memory(label, with_memory(values));
  };
  EXPECT_TRUE(says(error_of(training("model=none.dab"), 0), "none.dab"));
  EXPECT_TRUE(says(error_of(training("from=fc9"), 0), "no layer \"fc9\""));
  EXPECT_TRUE(says(error_of(training("num-training-samples=0"), 0), "num-training-samples"));
  EXPECT_TRUE(says(error_of(training("model-save-path=" + folder.path("net.dab")), 0), "original"));
  EXPECT_TRUE(says(error_of(training("labels=a,b"), 1), "names 2 classes"));
  EXPECT_TRUE(says(error_of(training("", "other/tensors,types=float32,dimensions=16"), 1),
                   "a label must follow"));
  EXPECT_TRUE(says(error_of(training(""), 7), "after 7 of the 15"));
  EXPECT_TRUE(says(error_of(training("num-training-samples=2 num-validation-samples=0"), 2),
                   "class 2 is empty"));
  EXPECT_TRUE(says(error_of(training("epochs=2"), 16, labelled({1, 1, 0})),
                   "sample 1 of epoch 2: its label is not one-hot"));
  EXPECT_TRUE(says(error_of(training(""), 3, labelled({1, 0, 0}, NAN)), "NaN"));
  EXPECT_TRUE(says(error_of(training(""), 3, labelled({1, 0})), "its caps say 76"));
  EXPECT_FALSE(has_saved());
}

}  // namespace
}  // namespace dabnn::test
