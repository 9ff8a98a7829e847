// Makes each kind of step. Shapes have passed validation, and views are the memory planner's.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dabnn/status.h"
#include "registry.h"
#include "step.h"
#include "tail.h"

namespace dabnn {

using StepPointer = std::unique_ptr<const Step>;

// A pooling that takes a convolution's rows as they are made, so that they never reach the arena.
// It has no dilation along y.
struct FusedPool {
  Pool pool;
  Tail tail;
};

// `inputs` holds the float input, the quantized one, or one or two planes of bits.
Result<StepPointer> make_conv(const Conv& conv, const Shape& shape, const std::vector<View>& inputs,
                              Tail tail, std::optional<FusedPool> fused,
                              const kernels::Registry& registry);

StepPointer make_pool(const Pool& pool, const Shape& shape, View input, Tail tail,
                      const kernels::Registry& registry);

// A maximum of values is at least a threshold if any of them is, so on bits it is an OR.
StepPointer make_bit_pool(const Pool& pool, const Shape& shape, View input, View output,
                          const std::vector<std::uint8_t>& inverted);

StepPointer make_binary_matmul(const MatMul::Bits& bits, const std::vector<Shape>& shapes,
                               std::vector<View> inputs, View output);

// A tail with nothing before it: element-wise operators, packing, or a strided copy.
StepPointer make_chain(const Shape& shape, View input, Tail tail,
                       const kernels::Registry& registry);

StepPointer make_quantize(const Quantizer& quantizer, const Shape& shape, View input, View output,
                          const kernels::Registry& registry);

// Any operator but Conv and Pool, on dense tensors.
StepPointer make_general(const Op& op, std::vector<Shape> shapes, std::vector<View> inputs,
                         Shape output_shape, View output, const kernels::Registry& registry);

}  // namespace dabnn
