// `dabnn train`: teaches a model the classes of a data set, and writes the result as a new file.
#include <cmath>

#include "errors.h"
#include "json.h"
#include "output_file.h"
#include "terminal.h"
#include "training_feed.h"

namespace dabnn::command {
namespace {

Status check_new_model_path(const Options& options, const TrainingSet& set) {
  std::vector<FileRead> read{{"the original model", options.model},
                             {"the data set", options.data_set},
                             {"the labels", options.labels},
                             {"the label names", options.image.label_file}};
  for (const std::string& image : set.images) read.push_back({"the image", image});
  for (const std::string& input : options.inputs) {
    read.push_back({"the input", input});
    read.push_back({"the input", input.substr(input.find('=') + 1)});
  }
  return check_outputs({options.new_model}, read);
}

Result<Trainer> make_trainer(const Options& options, const TrainingSet& set) {
  DABNN_ASSIGN_OR_RETURN(const Model original, Model::from_file(options.model, options.loading));
  TrainerOptions how = options.trainer;
  how.labels = set.labels;
  how.instruction_set = options.loading.instruction_set;
  how.session = options.session;
  DABNN_ASSIGN_OR_RETURN(how.preprocessing, options.image.preprocessing(original.preprocessing()));
  return Trainer::from_file(options.model, how);
}

std::string epoch_line(const Epoch& epoch, int epochs) {
  const auto figures = [](const char* kind, double loss, double accuracy) {
    return text("  ", kind, "loss ", fixed(loss, 4), "  ", kind, "accuracy ",
                fixed(100 * accuracy, 2), "%");
  };
  const std::string total = text(epochs);
  const std::string number = text(epoch.number);
  return text("epoch ", std::string(total.size() - number.size(), ' '), number, "/", total,
              figures("", epoch.loss, epoch.accuracy),
              std::isnan(epoch.validation_accuracy)
                  ? ""
                  : figures("validation ", epoch.validation_loss, epoch.validation_accuracy),
              "\n");
}

Json training_json(const Options& options, const TrainingSet& set, const Trainer& trainer,
                   const TrainingReport& report) {
  Json epochs = Json::array();
  for (const Epoch& epoch : report.epochs) {
    epochs.push_back({{"epoch", epoch.number},
                      {"loss", epoch.loss},
                      {"accuracy", epoch.accuracy},
                      {"validation_loss", epoch.validation_loss},  // NaN is written as null
                      {"validation_accuracy", epoch.validation_accuracy}});
  }
  return {{"output", options.new_model},
          {"layer", trainer.head().layer},
          {"features", trainer.head().features},
          {"labels", set.labels},
          {"training_samples", report.training_samples},
          {"validation_samples", report.validation_samples},
          {"memory_bytes", trainer.memory_bytes()},
          {"epochs", epochs}};
}

}  // namespace

Status train(const Options& options) {
  DABNN_ASSIGN_OR_RETURN(const TrainingSet set, read_training_set(options));
  DABNN_RETURN_IF_ERROR(check_new_model_path(options, set));
  DABNN_ASSIGN_OR_RETURN(Trainer trainer, make_trainer(options, set));
  DABNN_RETURN_IF_ERROR(trainer.check_save_path(options.new_model));
  DABNN_RETURN_IF_ERROR(feed(options, set, trainer));

  std::ostream& out = leads_to_descriptor(options.new_model, 1) ? std::cerr : std::cout;
  TrainingOptions how = options.training;
  if (!options.json) {
    out << text(set.labels.size(), " classes from the ", trainer.head().features, " inputs of ",
                printable(trainer.head().layer), "; ", set.classes.size(), " samples, in ",
                human_bytes(trainer.memory_bytes()), "\n");
    how.on_epoch = [&](const Epoch& epoch) { out << epoch_line(epoch, how.epochs) << std::flush; };
  }
  DABNN_ASSIGN_OR_RETURN(const TrainingReport report, trainer.train(how));
  DABNN_RETURN_IF_ERROR(trainer.save(options.new_model));
  if (options.json) {
    print(training_json(options, set, trainer, report), out);
  } else {
    out << text("wrote ", printable(options.new_model), ", trained on ", report.training_samples,
                " samples, with ", report.validation_samples, " held out\n");
  }
  return {};
}

}  // namespace dabnn::command
