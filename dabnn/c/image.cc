#include <algorithm>

#include "handles.h"

using dabnn::Preprocessing;

int dabnn_model_preprocessing(const dabnn_model* model, dabnn_preprocessing* preprocessing) {
  const auto stored = model != nullptr ? model->model.preprocessing() : std::nullopt;
  const Preprocessing p = stored.value_or(Preprocessing());
  if (preprocessing != nullptr) {
    *preprocessing = {.crop = p.crop, .stretch = p.stretch ? 1 : 0, .bgr = p.bgr ? 1 : 0};
    std::ranges::copy(p.mean, preprocessing->mean);
    std::ranges::copy(p.deviation, preprocessing->deviation);
  }
  return stored ? 1 : 0;
}

dabnn_status dabnn_prepare_input(const dabnn_model* model, const dabnn_frame* frame,
                                 const dabnn_preprocessing* preprocessing,
                                 const dabnn_output* target) {
  return dabnn::c::call({model, frame, target}, [&]() -> dabnn::Status {
    if (model->model.inputs().empty()) return dabnn::invalid_argument("the model has no input");
    std::optional<Preprocessing> how = model->model.preprocessing();
    if (const dabnn_preprocessing* p = preprocessing) {
      how = {std::to_array(p->mean), std::to_array(p->deviation), p->crop, p->stretch != 0,
             p->bgr != 0};
    }
    if (!how) return dabnn::invalid_argument("the model stores no preprocessing, so pass one");
    DABNN_ASSIGN_OR_RETURN(
        const auto format,
        dabnn::c::enumerator(frame->format, dabnn::PixelFormat::kNv21, "pixel format"));
    DABNN_ASSIGN_OR_RETURN(const auto buffer, dabnn::c::buffer_of<dabnn::Output>(*target));
    const auto [x, y, width, height] = frame->region;
    return dabnn::prepare_input({frame->data,
                                 frame->size,
                                 frame->width,
                                 frame->height,
                                 format,
                                 frame->row_bytes,
                                 frame->rotation,
                                 frame->mirror != 0,
                                 {x, y, width, height}},
                                *how, model->model.inputs()[0], buffer, model->limits);
  });
}
