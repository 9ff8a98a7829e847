#include "analysis/find_staircases.h"

#include <algorithm>
#include <limits>

#include "analysis/row_scales.h"

namespace dabnn::converter {
namespace {

// Any element-wise function of a staircase is a staircase at the same thresholds. `is_given` is as
// in TieAnalysis, for the region's source.
std::optional<StaircaseForm> map_levels(const StaircaseForm& before, const Region& region,
                                        bool is_given) {
  if (before.axis && region.axis && before.axis != region.axis) return std::nullopt;
  StaircaseForm form{before.source, before.axis ? before.axis : region.axis, {}, before.pad};
  if (form.pad && form.axis && form.pad->before[*form.axis] + form.pad->after[*form.axis] != 0)
    return std::nullopt;
  for (std::size_t c = 0; c < std::max(before.staircases.size(), region.channels); ++c) {
    Staircase& staircase = form.staircases.emplace_back(before.at(c));
    // Sign hands NaN on, though its form has no level for that.
    constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
    constexpr float kLargest = std::numeric_limits<float>::max();
    if (singles_out(region, c, kNan,
                    {-kLargest, staircase.below, staircase.between, staircase.above, kLargest}))
      return std::nullopt;
    for (float* level : {&staircase.below, &staircase.between, &staircase.above})
      *level = region.evaluate(c, *level);
    const float for_nan = region.evaluate(c, kNan);
    if (is_given && !std::isnan(for_nan) && for_nan != staircase.below) return std::nullopt;
    if (form.pad) staircase.border = region.evaluate(c, staircase.border);
    const double size = std::abs(staircase.above - staircase.below);
    if (same_level(staircase.between, staircase.above, size)) {
      staircase.upper = staircase.threshold;
    } else if (same_level(staircase.between, staircase.below, size)) {
      staircase.threshold = staircase.upper;
    }
    if (!staircase.has_three_levels()) staircase.between = staircase.above;
  }
  form.simplify();
  return form;
}

class Finder {
 public:
  explicit Finder(Graph& graph) : graph_(graph), links_(graph), ties_(analyze_ties(graph)) {}

  StaircaseForms run() {
    for (std::size_t i = 0, count = graph_.nodes.size(); i < count; ++i) {
      const TensorId output = graph_.nodes[i].output;
      if (auto form = form_of(i)) forms_[output] = *std::move(form);
    }
    return std::move(forms_);
  }

 private:
  std::optional<StaircaseForm> form_of(std::size_t index) {
    const Node& node = graph_.nodes[index];
    if (node.as<Conv>() != nullptr || node.checks_integers) return std::nullopt;
    // It gets a copy, since adding nodes moves them.
    if (!is_elementwise(node.op)) return move_staircases(graph_, Node(node), forms_);
    const auto is_inner = [&](std::size_t reader) {
      const Node& next = graph_.nodes[reader];
      const auto scaling = as_row_scaling(graph_, next);
      return is_elementwise(next.op) && !next.checks_integers &&
             (!scaling || scaling->rows != node.output);
    };
    if (!std::ranges::all_of(links_.readers(node.output), is_inner)) {
      if (auto form = search(node.output)) return form;
    }
    if (!is_comparison(node.op)) return std::nullopt;
    return StaircaseForm{node.output, std::nullopt, {{0.5F, 0.5F, 0, 1, 1}}};
  }

  // A region that takes its source's bias away again puts a threshold just where the values are.
  TieAnalysis source_ties(const Region& region) const {
    TieAnalysis ties = ties_[region.source];
    for (const Region::Instruction& instruction : region.instructions) {
      for (const Region::Operand& operand : instruction.operands) {
        if (operand.constant != nullptr && ties_[operand.tensor].seen.overlaps(ties.seen))
          ties.hits = TieAnalysis::Hits::kAnything;
      }
    }
    return ties;
  }

  std::optional<StaircaseForm> search(TensorId result) const {
    const std::vector<Region> regions = Region::ending_in(graph_, links_, result);
    if (regions.empty()) return std::nullopt;
    const auto inherited = [&](const Region& region) {
      const auto found = forms_.find(region.source);
      return found == forms_.end()
                 ? std::nullopt
                 : map_levels(found->second, region, ties_[region.source].is_given);
    };
    if (auto form = inherited(regions.back())) return form;

    // A larger region saves computing its inner tensors. But once a source is needed as floats
    // anyway, its bits come cheapest from there. Only a larger region's better knowledge of whether
    // there is a third level overrides that.
    std::optional<StaircaseForm> best;
    std::optional<StaircaseForm> only_levels;
    bool passed_shared = false;
    for (const Region& region : regions) {
      auto proof = prove_staircase(region, source_ties(region));
      if (proof && !proof->covers_every_input) {
        only_levels = std::move(proof->form);
        proof.reset();
      }
      if (!proof && best) break;
      if (!proof) continue;
      if (!best || !passed_shared || proof->form.has_three_levels() != best->has_three_levels()) {
        best = std::move(proof->form);
        passed_shared = region.source_is_shared;
      }
    }
    for (auto region = regions.begin(); !best && region != regions.end(); ++region)
      best = inherited(*region);
    if (!best && only_levels) return as_own_source(result, *std::move(only_levels));
    return best;
  }

  Graph& graph_;
  Links links_;
  std::vector<TieAnalysis> ties_;
  StaircaseForms forms_;
};

}  // namespace

StaircaseForms find_staircases(Graph& graph) { return Finder(graph).run(); }

}  // namespace dabnn::converter
