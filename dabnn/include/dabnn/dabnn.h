// The whole C++ API.
#pragma once

#include "dabnn/image.h"    // IWYU pragma: export
#include "dabnn/model.h"    // IWYU pragma: export
#include "dabnn/session.h"  // IWYU pragma: export
