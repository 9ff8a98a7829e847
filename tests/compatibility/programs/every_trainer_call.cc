// Uses each call of trainer.h. It runs in tests/compatibility, and writes its one argument.
#include <dabnn/trainer.h>

#include "expect.h"

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  dabnn::TrainerOptions options;
  options.labels = {"dark", "light"};
  options.from_layer = "scores";
  options.memory_bytes = 100000;
  options.preprocessing = dabnn::Preprocessing{{128, 128, 128}, {64, 64, 64}};
  options.instruction_set = "portable";
  options.limits.nodes = 100;
  options.session.threads = 2;
  dabnn::Trainer trainer = dabnn::Trainer::from_file("format1/classifier.dab", options).value();
  EXPECT(trainer.head().layer == "scores" && trainer.head().features == 96);
  EXPECT(trainer.check_save_path(argv[1]).ok());

  const std::uint8_t black = 0;
  const std::vector<float> white(trainer.backbone().inputs()[0].elements, 2);
  EXPECT(trainer.add_frame({&black, 1, 1, 1, dabnn::PixelFormat::kGray}, 0).ok());
  EXPECT(trainer.add(dabnn::Input(white), 1).ok());
  EXPECT(trainer.add(dabnn::Input(white), 1, dabnn::SampleUse::kValidation).ok());
  EXPECT(trainer.sample_count() == 3 && trainer.memory_bytes() > 0);

  int told = 0;
  dabnn::TrainingOptions how;
  how.epochs = 5;
  how.seed = 7;
  how.validation_share = 0.2;
  how.resume = false;
  how.on_epoch = [&](const dabnn::Epoch& epoch) { told = epoch.number; };
  how.is_cancelled = [&] { return told == 3; };
  const dabnn::TrainingReport report = trainer.train(how).value();
  EXPECT(report.cancelled && report.training_samples == 2 && report.validation_samples == 1);
  const dabnn::Epoch& last = report.epochs.at(2);
  EXPECT(last.loss < 0.5 && last.accuracy == 1);
  EXPECT(last.validation_loss < 0.5 && last.validation_accuracy == 1);
  EXPECT(trainer.clear_samples().ok() && trainer.save(argv[1]).ok());

  const dabnn::Model model = dabnn::Model::from_file(argv[1]).value();
  EXPECT(model.labels() == options.labels && model.preprocessing()->mean[0] == 128);
  const std::vector<std::uint8_t> file = trainer.to_bytes().value();
  trainer = dabnn::Trainer::from_bytes(file.data(), file.size()).value();
  EXPECT(trainer.sample_count() == 0);
}
