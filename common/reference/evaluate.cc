#include "evaluate.h"

#include "evaluate_along_axis.h"
#include "evaluate_elementwise.h"
#include "evaluate_movement.h"

namespace dabnn {

bool can_evaluate(const Op& op) {
  return !std::holds_alternative<Conv>(op) && !std::holds_alternative<Pool>(op);
}

template <class T>
void evaluate(const Op& op, const Operands<T>& operands) {
  std::visit(
      [&]<class Kind>(const Kind& one) {
        if constexpr (!std::is_same_v<Kind, Conv> && !std::is_same_v<Kind, Pool>) {
          evaluation::run(one, operands);
        }
      },
      op);
}

template void evaluate(const Op& op, const Operands<float>& operands);
template void evaluate(const Op& op, const Operands<double>& operands);

void evaluate_unary(const Unary& op, const float* input, std::size_t count, float* output) {
  evaluation::map_values(op, input, count, output);
}

}  // namespace dabnn
