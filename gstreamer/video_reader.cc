// The runtime reads gray and RGB frames where they lie. GStreamer's own converter makes RGB of the
// rest, since it knows each stream's colour matrix and range.
#include <gst/video/video.h>

#include <algorithm>

#include "errors.h"
#include "input_reader.h"
#include "memory_budget.h"

namespace dabnn::gst {
namespace {

using MappedFrame = std::unique_ptr<GstVideoFrame, void (*)(GstVideoFrame*)>;

std::optional<PixelFormat> runtime_format(const GstVideoFrame& frame) {
  const GstVideoFormat format = GST_VIDEO_FRAME_FORMAT(&frame);
  if (frame.info.stride[0] < 0) return std::nullopt;
  if (format == GST_VIDEO_FORMAT_GRAY8) return PixelFormat::kGray;
  if (format == GST_VIDEO_FORMAT_RGB) return PixelFormat::kRgb;
  if (format == GST_VIDEO_FORMAT_RGBA || format == GST_VIDEO_FORMAT_RGBx) return PixelFormat::kRgba;
  return std::nullopt;
}

// The memory that a plane lies in. Without a GstVideoMeta, the buffer is mapped once for them all.
const GstMapInfo& mapping_of(const GstVideoFrame& frame, guint plane) {
  return frame.map[frame.meta != nullptr ? plane : 0];
}

// GStreamer trusts a GstVideoMeta's strides and offsets, so they are checked here.
Status check_planes(const GstVideoFrame& frame) {
  for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS(&frame); ++c) {
    const guint plane = GST_VIDEO_FRAME_COMP_PLANE(&frame, c);
    const GstMapInfo& memory = mapping_of(frame, plane);
    const std::int64_t stride = frame.info.stride[plane];
    const std::int64_t row = std::int64_t{GST_VIDEO_FRAME_COMP_WIDTH(&frame, c)} *
                             GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, c);
    const std::int64_t first = static_cast<const guint8*>(frame.data[plane]) - memory.data;
    const std::int64_t last = first + stride * (GST_VIDEO_FRAME_COMP_HEIGHT(&frame, c) - 1);
    if (std::abs(stride) < row || std::min(first, last) < 0 ||
        std::cmp_greater(std::max(first, last) + row, memory.size)) {
      return invalid_argument("plane ", plane, " of a frame, with a stride of ", stride,
                              ", doesn't fit its ", memory.size, " bytes");
    }
  }
  return {};
}

Status check_frame_size(guint width, guint height) {
  return check_image_size(std::uint64_t{width} * height, Limits());
}

class VideoReader : public InputReader {
 public:
  VideoReader(ImageInput image, const GstVideoInfo& info) : image_(std::move(image)), info_(info) {}

  Result<std::vector<Input>> read(GstBuffer* buffer) override {
    DABNN_RETURN_IF_ERROR(check_against_caps(buffer));
    GstVideoFrame frame;
    if (gst_video_frame_map(&frame, &info_, buffer, GST_MAP_READ) == FALSE)
      return invalid_argument("a frame's memory can't be read");
    const MappedFrame mapped(&frame, gst_video_frame_unmap);
    DABNN_RETURN_IF_ERROR(check_planes(frame));

    Frame pixels{.width = frame.info.width, .height = frame.info.height};
    if (const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer)) {
      pixels.region = {static_cast<int>(crop->x), static_cast<int>(crop->y),
                       static_cast<int>(crop->width), static_cast<int>(crop->height)};
    }
    if (const auto format = runtime_format(frame)) {
      const GstMapInfo& memory = mapping_of(frame, 0);
      pixels.data = static_cast<const guint8*>(frame.data[0]);
      pixels.size = memory.data + memory.size - pixels.data;
      pixels.format = *format;
      pixels.row_bytes = frame.info.stride[0];
    } else {
      DABNN_RETURN_IF_ERROR(convert(frame));
      pixels.data = rgba_.data();
      pixels.size = rgba_.size();
    }
    return image_.prepare(pixels);
  }

 private:
  // Mapping a frame that fails these would be a critical warning, rather than an error.
  Status check_against_caps(GstBuffer* buffer) const {
    const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
    if (meta == nullptr) {
      if (gst_buffer_get_size(buffer) >= info_.size) return {};
      return invalid_argument("a frame has ", gst_buffer_get_size(buffer),
                              " bytes, but its caps say ", info_.size);
    }
    if (meta->format != GST_VIDEO_INFO_FORMAT(&info_) || std::cmp_less(meta->width, info_.width) ||
        std::cmp_less(meta->height, info_.height) ||
        meta->n_planes != GST_VIDEO_INFO_N_PLANES(&info_)) {
      return invalid_argument("a frame's format or size is not what its caps say");
    }
    return check_frame_size(meta->width, meta->height);
  }

  // A frame that is to be cropped is larger than its caps say, so the size is each frame's own.
  Status convert(const GstVideoFrame& frame) {
    GstVideoInfo from = frame.info;
    // Interlaced fields are woven in one buffer, and a model sees them as one picture.
    from.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    if (!converter_ || target_.info.width != from.width || target_.info.height != from.height) {
      converter_.reset();
      gst_video_info_set_format(&target_.info, GST_VIDEO_FORMAT_RGBA, from.width, from.height);
      target_.info.fps_n = from.fps_n;
      target_.info.fps_d = from.fps_d;
      rgba_.resize(target_.info.size);
      target_.data[0] = rgba_.data();
      converter_.reset(gst_video_converter_new(&from, &target_.info, nullptr));
      if (!converter_) return {StatusCode::kUnsupported, "GStreamer can't make RGB of the frames"};
    }
    gst_video_converter_frame(converter_.get(), &frame, &target_);
    return {};
  }

  ImageInput image_;
  GstVideoInfo info_;
  std::unique_ptr<GstVideoConverter, void (*)(GstVideoConverter*)> converter_{
      nullptr, gst_video_converter_free};
  std::vector<std::uint8_t> rgba_;
  GstVideoFrame target_{};  // over `rgba_`
};

}  // namespace

Result<std::unique_ptr<InputReader>> make_video_reader(const Model& model, const GstCaps* caps) {
  GstVideoInfo info;
  if (gst_video_info_from_caps(&info, caps) == FALSE)
    return invalid_argument("the video's caps lack a format or a size, or the size is too large");
  if (info.interlace_mode > GST_VIDEO_INTERLACE_MODE_MIXED)
    return invalid_argument("the video comes as separate fields; put deinterlace first");
  DABNN_RETURN_IF_ERROR(check_frame_size(info.width, info.height));
  DABNN_ASSIGN_OR_RETURN(ImageInput image, ImageInput::create(model));
  return std::unique_ptr<InputReader>(std::make_unique<VideoReader>(std::move(image), info));
}

}  // namespace dabnn::gst
