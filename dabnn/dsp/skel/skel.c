// The entry point that FastRPC calls on the DSP. It is freestanding: no C library, and no division,
// for which the compiler would call one.
#include "hvx_dense.h"

// The DSP's loader supplies these.
int qurt_hvx_lock(int mode);
int qurt_hvx_unlock(void);

static int failure(uint32_t code) { return (int)(DABNN_DSP_ERROR_OFFSET + code); }

// An HVX load drops the low bits of its address without a fault, so alignment must be checked.
static int holds(const RemoteArg* argument, uint32_t a, uint32_t b, uint32_t unit) {
  const uint64_t count = (uint64_t)a * b;
  const uintptr_t address = (uintptr_t)argument->buffer.data;
  return address != 0 && (address & (unit - 1)) == 0 && count > 0 && count <= UINT32_MAX &&
         count * unit == argument->buffer.size;
}

static int multiply(const RemoteArg* arguments) {
  enum { kVectorBytes = 4 * DABNN_DSP_LANES, kWideVectors = 1 };
  if (!holds(&arguments[0], 1, sizeof(DenseJob) / 4, 4)) return failure(DABNN_DSP_BAD_PARAMETER);
  // A copy, since the caller could change its own after the checks.
  const volatile DenseJob* given = arguments[0].buffer.data;
  const DenseJob job = {given->protocol, given->binary, given->rows, given->words, given->blocks};
  if (job.protocol != DABNN_DSP_PROTOCOL || job.binary > 1 ||
      !holds(&arguments[1], job.blocks, job.words, kVectorBytes) ||
      !holds(&arguments[2], job.rows, job.words, 4) ||
      !holds(&arguments[3], job.rows, job.blocks, kVectorBytes)) {
    return failure(DABNN_DSP_BAD_PARAMETER);
  }
  if (qurt_hvx_lock(kWideVectors) != 0) return failure(DABNN_DSP_FAILED);
  hvx_dense(&job, arguments[1].buffer.data, arguments[2].buffer.data, arguments[3].buffer.data);
  qurt_hvx_unlock();
  return 0;
}

__attribute__((visibility("default"))) int dabnn_skel_handle_invoke(uint64_t handle, uint32_t call,
                                                                    RemoteArg* arguments) {
  (void)handle;  // there is no state
  if (call == DABNN_DSP_MULTIPLY) return multiply(arguments);
  if (call == DABNN_DSP_OPEN) {
    arguments[2].handle = 1;
    return 0;
  }
  return call == DABNN_DSP_CLOSE || call == DABNN_DSP_PING ? 0 : failure(DABNN_DSP_UNKNOWN_METHOD);
}
