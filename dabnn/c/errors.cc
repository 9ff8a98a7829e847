#include <algorithm>
#include <array>

#include "handles.h"

namespace dabnn::c {
namespace {

static_assert(static_cast<int>(StatusCode::kResourceExhausted) == DABNN_RESOURCE_EXHAUSTED);

// An array, so that reporting a lack of memory needs none.
thread_local std::array<char, 1024> last_error;

}  // namespace

dabnn_status report(const Status& status) noexcept {
  if (!status.ok()) last_error[status.message().copy(last_error.data(), last_error.size() - 1)] = 0;
  return static_cast<dabnn_status>(status.code());
}

}  // namespace dabnn::c

const char* dabnn_last_error() { return dabnn::c::last_error.data(); }
