#include "dabnn/trainer.h"

#include <gtest/gtest.h>

#include <cmath>

#include "file.h"
#include "runtime/graph_maker.h"
#include "scratch_folder.h"

namespace dabnn {
namespace {

constexpr int kInputs = 96;
using Bytes = std::vector<std::uint8_t>;

// Just a dense layer, so that the features are the inputs, or their bits.
Bytes dense_model(WeightType type = WeightType::kFloat) {
  test::GraphMaker g(0);
  g.output(g.conv(g.input({1, kInputs}), 7, type));
  return g.bytes();
}

Trainer trainer_for(const Bytes& model, const TrainerOptions& options = {}) {
  return Trainer::from_bytes(model.data(), model.size(), options).value();
}

// Sample n is of class n % 3: that class's pattern, under noise that is twice as strong.
std::vector<float> sample(int n, float scale = 1, float offset = 0) {
  std::vector<float> values = test::Random(n % 3).multiples(kInputs, 6);
  const std::vector<float> noise = test::Random(100 + n).multiples(kInputs, 1200, 0.0025F);
  for (int i = 0; i < kInputs; ++i) values[i] = (values[i] + noise[i]) * scale + offset;
  return values;
}

Trainer with_samples(Trainer trainer, int count, float scale = 1, float offset = 0) {
  for (int n = 0; n < count; ++n)
    EXPECT_TRUE(trainer.add(Input(sample(n, scale, offset)), n % 3).ok());
  return trainer;
}

void expect_refusal(const Status& status, const std::string& words) {
  EXPECT_NE(status.message().find(words), std::string::npos) << status.message();
}

TEST(Trainer, TheSavedModelGivesTheFiguresThatWereReported) {
  for (const WeightType type : {WeightType::kFloat, WeightType::kBit, WeightType::kInt8}) {
    Trainer trainer = with_samples(trainer_for(dense_model(type), {{"a", "b", "c"}}), 90);
    for (int n = 90; n < 150; ++n)
      ASSERT_TRUE(trainer.add(Input(sample(n)), n % 3, SampleUse::kValidation).ok());
    const TrainingReport report = trainer.train().value();
    EXPECT_EQ(report.validation_samples, 60U);
    const Bytes file = trainer.to_bytes().value();
    const Model model = Model::from_bytes(file.data(), file.size()).value();
    EXPECT_EQ(model.labels(), (std::vector<std::string>{"a", "b", "c"}));
    Session session = Session::create(model).value();
    double loss = 0;
    double right = 0;
    for (int n = 90; n < 150; ++n) {
      std::vector<float> y(3);
      ASSERT_TRUE(session.run(Input(sample(n)), Output(y)).ok());
      loss += std::log(std::exp(y[0]) + std::exp(y[1]) + std::exp(y[2])) - y[n % 3];
      right += y[n % 3] == std::ranges::max(y) ? 1 : 0;
    }
    EXPECT_NEAR(report.epochs.back().validation_loss, loss / 60, 1e-3);
    EXPECT_DOUBLE_EQ(report.epochs.back().validation_accuracy, right / 60);
    EXPECT_GE(right, 54);
  }
}

TEST(Trainer, NeedsNoTuningForTheFeaturesScale) {
  const auto loss = [](float scale, float offset) {
    return with_samples(trainer_for(dense_model()), 60, scale, offset).train()->epochs.back().loss;
  };
  EXPECT_LT(loss(1, 0), 0.1);
  EXPECT_NEAR(loss(1e-6F, 0), loss(1, 0), 1e-3);
  EXPECT_NEAR(loss(1e6F, 5e7F), loss(1, 0), 1e-3);
}

TEST(Trainer, FeaturesThatNeverChangeLeaveItGuessing) {
  EXPECT_NEAR(with_samples(trainer_for(dense_model()), 30, 0, 5).train()->epochs.back().loss,
              std::log(3), 0.01);
}

TEST(Trainer, TheSeedDecidesTheModelAndResumingChangesNothing) {
  Trainer trainer = with_samples(trainer_for(dense_model()), 30);
  const auto model_after = [&](const TrainingOptions& options) {
    EXPECT_TRUE(trainer.train(options).ok());
    return trainer.to_bytes().value();
  };
  const Bytes whole = model_after({.epochs = 3, .seed = 5});
  EXPECT_NE(model_after({.epochs = 3, .seed = 6}), whole);
  EXPECT_NE(model_after({.epochs = 1, .seed = 5}), whole);
  EXPECT_EQ(model_after({.epochs = 2, .seed = 5, .resume = true}), whole);
}

TEST(Trainer, HoldsOutSomeOfEachClassButNeverAll) {
  const auto held = [](int samples, double share) {
    return with_samples(trainer_for(dense_model()), samples)
        .train({.epochs = 1, .validation_share = share})
        ->validation_samples;
  };
  EXPECT_EQ(held(60, 0.25), 15U);
  EXPECT_EQ(held(9, 0.01), 3U);
  EXPECT_EQ(held(9, 0.99), 6U);
  EXPECT_EQ(held(3, 0.5), 0U);
  const Epoch alone =
      with_samples(trainer_for(dense_model()), 9).train({.validation_share = 0})->epochs[0];
  EXPECT_TRUE(std::isnan(alone.validation_loss) && std::isnan(alone.validation_accuracy));
}

TEST(Trainer, CancellingAtAnyPointKeepsTheLastWholeEpoch) {
  for (int patience = 0; patience < 9; ++patience) {
    Trainer trainer = with_samples(trainer_for(dense_model()), 30);
    int asked = 0;
    int told = 0;
    const TrainingReport report =
        trainer
            .train({.on_epoch = [&](const Epoch& e) { EXPECT_EQ(e.number, ++told); },
                    .is_cancelled = [&] { return asked++ == patience; }})
            .value();
    EXPECT_TRUE(report.cancelled);
    ASSERT_EQ(std::ssize(report.epochs), told);
    if (told == 0) {
      expect_refusal(trainer.to_bytes().status(), "until an epoch has finished");
      continue;
    }
    const Bytes kept = trainer.to_bytes().value();
    ASSERT_TRUE(trainer.train({.epochs = told}).ok());
    EXPECT_EQ(kept, trainer.to_bytes().value());
  }
}

TEST(Trainer, ACallbackMaySaveButNotChangeIt) {
  Trainer trainer = with_samples(trainer_for(dense_model()), 6);
  const auto meddle = [&](const Epoch&) {
    EXPECT_TRUE(trainer.to_bytes().ok());
    expect_refusal(trainer.clear_samples(), "while it trains");
    expect_refusal(trainer.add(Input(sample(0)), 0), "while it trains");
    expect_refusal(trainer.train().status(), "while it trains");
  };
  EXPECT_EQ(trainer.train({.epochs = 2, .on_epoch = meddle})->epochs.size(), 2U);
}

TEST(Trainer, KeepsBitsAsBitsWithinItsLimit) {
  const Bytes model = dense_model(WeightType::kBit);
  const std::uint64_t limit = with_samples(trainer_for(model), 6).memory_bytes();
  EXPECT_EQ(with_samples(trainer_for(model), 7).memory_bytes() - limit, kInputs / 8 + 8 + 96U);
  Trainer trainer = with_samples(trainer_for(model, {.memory_bytes = limit}), 6);
  EXPECT_EQ(trainer.add(Input(sample(0)), 0).code(), StatusCode::kResourceExhausted);
  EXPECT_EQ(trainer.sample_count(), 6U);
  EXPECT_TRUE(trainer.train().ok());
  expect_refusal(Trainer::from_bytes(model.data(), model.size(), {.memory_bytes = 100}).status(),
                 "memory_bytes");
}

TEST(Trainer, NamesWhatIsWrongWithTheClasses) {
  const Bytes model = dense_model();
  const auto making = [&](const TrainerOptions& o) {
    return Trainer::from_bytes(model.data(), model.size(), o).status();
  };
  expect_refusal(making({{"a"}}), "only one class");
  expect_refusal(making({{"a", "a"}}), "two classes are named \"a\"");
  expect_refusal(making({{"a", ""}}), "empty name");
  expect_refusal(trainer_for(model).train().status(), "no samples");
  expect_refusal(with_samples(trainer_for(model), 1).train().status(), "only one class");
  Trainer named = with_samples(trainer_for(model, {{"a", "b", "c"}}), 2);
  expect_refusal(named.train().status(), "class \"c\" is empty");
  expect_refusal(named.add(Input(sample(0)), 3), "no class 3");
  Trainer growing = with_samples(trainer_for(model), 3);
  expect_refusal(growing.train({.epochs = 0}).status(), "1 epoch or more");
  expect_refusal(growing.train({.validation_share = 1}).status(), "below 1");
  ASSERT_TRUE(growing.train().ok() && growing.add(Input(sample(0)), 3).ok());
  expect_refusal(growing.train({.resume = true}).status(), "began with 3 classes");
}

TEST(Trainer, RefusesNanEvenWhereABinarizerWouldHideIt) {
  test::GraphMaker g(0);
  g.output(g.conv(g.add(Unary{UnaryKind::kLog}, {g.input({1, 2})}), 3, WeightType::kBit));
  Trainer trainer = trainer_for(g.bytes());
  expect_refusal(trainer.add(Input(std::vector{1.0F, NAN}), 0), "holds NaN");
  expect_refusal(trainer.add(Input(std::vector{1.0F, -1.0F}), 0), "features that reach layer");
  EXPECT_EQ(trainer.sample_count(), 0U);
  expect_refusal(trainer_for(dense_model()).add(Input(sample(0, 1, INFINITY)), 0), "an infinity");
}

TEST(Trainer, NeverWritesOverTheOriginal) {
  const test::ScratchFolder folder;
  const std::string original = folder.write("net.dab", dense_model());
  std::filesystem::create_symlink(original, folder.path("link.dab"));
  Trainer trainer = with_samples(Trainer::from_file(original).value(), 6);
  expect_refusal(trainer.save(folder.path("new.dab")), "until an epoch");
  EXPECT_FALSE(std::filesystem::exists(folder.path("new.dab")));
  ASSERT_TRUE(trainer.train().ok());
  expect_refusal(trainer.save(folder.path("link.dab")), "is the original model");
  expect_refusal(trainer.check_save_path(folder.path("none/new.dab")), "No such file");
  expect_refusal(trainer.check_save_path(folder.path("")), "is a folder");
  ASSERT_TRUE(trainer.save(folder.path("new.dab")).ok());
  EXPECT_EQ(read_file(original, 1 << 20).value(), dense_model());
  EXPECT_EQ(Trainer::from_file(folder.path("new.dab"))->head().features, std::size_t{kInputs});
}

}  // namespace
}  // namespace dabnn
