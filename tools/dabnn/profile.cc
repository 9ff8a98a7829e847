#include "profile.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "describe.h"
#include "fitting.h"

namespace dabnn::command {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t kMostOperations = 12;
constexpr std::size_t kSlowestLayers = 10;
constexpr std::size_t kBarWidth = 12;
constexpr std::size_t kGap = 2;        // between a table's columns
constexpr std::size_t kLeastText = 8;  // of a name or an operation

double total_ms(const std::vector<TimedLayer>& layers) {
  double total = 0;
  for (const TimedLayer& layer : layers) total += layer.ms;
  return total;
}

std::string percentage(double ms, double total) {
  return fixed(total > 0 ? 100 * ms / total : 0, 1) + "%";
}

std::string bar(double ms, double longest) {
  std::string marks(longest > 0 ? std::lround(kBarWidth * ms / longest) : 0, '#');
  marks.resize(kBarWidth, ' ');
  return marks;
}

std::string kernel_of(const TimedLayer& layer) { return layer.on_dsp ? "DSP" : layer.info->kernel; }

std::size_t column_width(const Rows& rows, std::size_t column) {
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, display_width(printable(row[column])));
  return width;
}

// What the columns from `first` up to `end`, with a gap each, leave of `width`.
std::size_t room_beside(const Rows& rows, std::size_t first, std::size_t end, std::size_t width) {
  for (std::size_t i = first; i < end; ++i) width -= std::min(width, column_width(rows, i) + kGap);
  return width;
}

std::string format_totals(const std::vector<TimedLayer>& layers, std::size_t width) {
  std::vector<OperationTotal> totals = totals_by_operation(layers);
  if (totals.size() > kMostOperations) {
    OperationTotal rest{text(totals.size() - kMostOperations + 1, " others")};
    for (; totals.size() >= kMostOperations; totals.pop_back()) {
      rest.layers += totals.back().layers;
      rest.ms += totals.back().ms;
    }
    totals.push_back(rest);
  }
  const double longest = std::max(totals.front().ms, totals.back().ms);
  const double total = total_ms(layers);
  Rows rows{{"ms", "share", "", "layers", "operation"}};
  for (const OperationTotal& each : totals) {
    rows.push_back({fixed(each.ms, 3), percentage(each.ms, total), bar(each.ms, longest),
                    text(each.layers), each.operation});
  }
  const std::size_t room = std::max(room_beside(rows, 0, 4, width), kLeastText);
  for (auto& row : rows) row[4] = keep_start(row[4], room);
  return format_table(rows, "rrlrl");
}

// The shape goes first when there is too little room, and then the operation's end.
std::string layer_details(const TimedLayer& layer, std::size_t room) {
  const std::string& operation = layer.info->operation;
  std::string rest = text("  ", to_string(layer.info->output_shape), "  ", kernel_of(layer));
  if (rest.size() + std::min(operation.size(), 2 * kLeastText) > room)
    rest = "  " + kernel_of(layer);
  return keep_start(
      keep_start(operation, std::max(room, rest.size() + kLeastText) - rest.size()) + rest, room);
}

// Each layer takes two lines, so that its name has one to itself.
std::string format_slowest(std::vector<TimedLayer> layers, std::size_t width) {
  const double total = total_ms(layers);
  std::ranges::sort(layers, {}, [](const TimedLayer& x) { return std::pair(-x.ms, x.info); });
  layers.resize(std::min(layers.size(), kSlowestLayers));
  Rows rows{{"ms", "share", "", "slowest layers"}};
  for (const TimedLayer& layer : layers) {
    rows.push_back(
        {fixed(layer.ms, 3), percentage(layer.ms, total), bar(layer.ms, layers[0].ms), ""});
    rows.emplace_back(4);
  }
  const std::size_t room = std::max(room_beside(rows, 0, 3, width), kLeastText);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    rows[2 * i + 1][3] = keep_end(layers[i].info->name, room);
    rows[2 * i + 2][3] = "  " + layer_details(layers[i], room - 2);
  }
  return format_table(rows, "rrll");
}

}  // namespace

std::vector<OperationTotal> totals_by_operation(const std::vector<TimedLayer>& layers) {
  std::map<std::string, OperationTotal> by_name;
  for (const TimedLayer& layer : layers) {
    std::string name = layer.info->operation;
    if (layer.info->multiply_adds > 0)
      name = text(layer.info->binary ? "binary " : "", name.substr(0, name.find('+')));
    OperationTotal& total = by_name[name];
    total = {name, total.layers + 1, total.ms + layer.ms};
  }
  std::vector<OperationTotal> totals;
  totals.reserve(by_name.size());
  for (const auto& [name, total] : by_name) totals.push_back(total);
  std::ranges::sort(totals, {},
                    [](const OperationTotal& x) { return std::pair(-x.ms, x.operation); });
  return totals;
}

std::string format_profile(const std::vector<TimedLayer>& layers, std::size_t width) {
  if (layers.empty()) return "";
  return format_totals(layers, width) + '\n' + format_slowest(layers, width);
}

std::string format_every_layer(const std::vector<TimedLayer>& layers, std::size_t width) {
  constexpr std::size_t kAmpleText = 56;
  const double total = total_ms(layers);
  Rows rows{{"layer", "operation", "output", "kernel", "ms", "share"}};
  for (const TimedLayer& layer : layers) {
    rows.push_back({layer.info->name, layer.info->operation, to_string(layer.info->output_shape),
                    kernel_of(layer), fixed(layer.ms, 3), percentage(layer.ms, total)});
  }
  const std::size_t names = column_width(rows, 0);
  const std::size_t operations = column_width(rows, 1);
  std::string alignment = "llllrr";
  const auto text_room = [&] { return room_beside(rows, 2, alignment.size(), width - kGap); };
  // Names and operations say more than shapes do.
  if (text_room() < std::min(names + operations, kAmpleText)) {
    for (auto& row : rows) row.erase(row.begin() + 2);
    alignment.erase(2, 1);
  }
  const std::size_t room = std::max(text_room(), 2 * kLeastText);
  // Operations get two fifths, and whatever the names leave.
  const std::size_t for_operations =
      std::min(operations, std::max(room / 5 * 2, room - std::min(room, names)));
  for (auto& row : rows) {
    row[0] = keep_end(row[0], room - for_operations);
    row[1] = keep_start(row[1], for_operations);
  }
  return format_table(rows, alignment);
}

}  // namespace dabnn::command
