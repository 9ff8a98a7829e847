// Gives a data set's samples to a trainer, one at a time, each prepared as `eval` would prepare it.
#pragma once

#include "dabnn/trainer.h"
#include "training_set.h"

namespace dabnn::command {

// It shows a progress bar, and a failure names the file or the row.
Status feed(const Options& options, const TrainingSet& set, Trainer& trainer);

}  // namespace dabnn::command
