// The library throws nothing at its callers. Inside, only the standard library does.
#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

#include "dabnn/status.h"

namespace dabnn {

// Calls `make`, and turns the standard library's ways of running out into a status.
template <class Make>
auto guarded(Make make) -> decltype(make()) {
  try {
    return make();
  } catch (const std::bad_alloc&) {
    return Status(StatusCode::kResourceExhausted, "out of memory");
  } catch (const std::length_error&) {
    return Status(StatusCode::kResourceExhausted, "out of memory");
  } catch (const std::system_error& error) {
    return Status(StatusCode::kResourceExhausted,
                  std::string("cannot start a thread: ") + error.what());
  }
}

}  // namespace dabnn
