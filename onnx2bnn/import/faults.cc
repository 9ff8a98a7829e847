#include "import/faults.h"

#include "refusal.h"
#include "terminal.h"

namespace dabnn::converter {

void Faults::add_unsupported(const OnnxNode& node) {
  add(node, "is not supported; see docs/operators.md");
}

void Faults::add_refused(const OnnxNode& node, const std::string& why) {
  add(node, "can't be converted: " + why);
}

void Faults::add(const OnnxNode& node, const std::string& what) {
  const std::string op = text(node.domain, node.domain.empty() ? "" : ".", node.op_type);
  const auto [place, is_new] = places_.try_emplace({op, what}, faults_.size());
  if (is_new) faults_.push_back({op, what, node.name});
  ++faults_[place->second].nodes;
}

void Faults::refuse_if_any() const {
  std::string lines;
  for (const Fault& fault : faults_) {
    const std::string where = fault.nodes == 1 ? "1 node, " : text(fault.nodes, " nodes, first ");
    // A line break in a name must not start a line of its own.
    lines += text(lines.empty() ? "" : "\n", printable(fault.op), " (", where,
                  in_quotes(printable(fault.first_node)), ") ", fault.what);
  }
  if (!lines.empty()) throw Refusal({StatusCode::kUnsupported, lines});
}

}  // namespace dabnn::converter
