// A call to the DSP costs more than many layers take, and its speed varies from phone to phone. So
// each layer that might gain is timed on both sides when a session is made.
#pragma once

#include "dabnn/status.h"
#include "offloader.h"

namespace dabnn::dsp {

// Decides where each dense layer runs, and notes why in the offloader's report.
//
// `identity` is one word that names the model and all else that saved decisions depend on.
// `trial_context` gives memory to time layers in, and is called only if any is timed.
Status place_layers(Offloader& offloader, const DspOptions& options, const std::string& identity,
                    const std::function<Context()>& trial_context);

}  // namespace dabnn::dsp
