#include "top_classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "errors.h"

namespace dabnn::gst {
namespace {

// GStreamer prints a string with a backslash before each space, and in octal beyond ASCII. This is
// a string that prints as it reads, for people who watch `gst-launch-1.0 -m`.
GType readable_text_type = 0;

gchar* serialize_readably(const GValue* value) {
  GString* quoted = g_string_new("\"");
  for (const gchar* at = g_value_get_string(value); at != nullptr && *at != 0; ++at) {
    if (*at == '"' || *at == '\\') g_string_append_c(quoted, '\\');
    g_string_append_c(quoted, *at);
  }
  return g_string_free(g_string_append_c(quoted, '"'), FALSE);
}

gboolean deserialize_readably(GValue* value, const gchar* words) {
  g_value_set_string(value, words);
  return TRUE;
}

gint compare_texts(const GValue* a, const GValue* b) {
  const bool same = g_strcmp0(g_value_get_string(a), g_value_get_string(b)) == 0;
  return same ? GST_VALUE_EQUAL : GST_VALUE_UNORDERED;
}

struct Guess {
  gint index;
  double score;
  double probability;
};

// An ArgMax gives one whole number, and a TopK a list of them, in ONNX's type for indices.
bool gives_classes(const TensorInfo& output) {
  return output.type == ElementType::kInt64 ||
         (output.elements == 1 && output.type != ElementType::kFloat32);
}

// A Softmax's scores are probabilities already, and any others are taken as logits.
std::vector<double> probabilities_of(const Model& model, std::vector<double> scores) {
  const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
  if (std::abs(total - 1) < 1e-3 && std::ranges::min(scores) >= 0 &&
      std::ranges::count(model.layers(), "Softmax", &LayerInfo::operation) > 0) {
    return scores;
  }
  const double most = std::ranges::max(scores);
  double sum = 0;
  for (double& x : scores) sum += x = std::exp(x - most);
  for (double& x : scores) x /= sum;
  return scores;
}

// Of equal scores the first class wins, and NaN loses.
std::vector<Guess> best_guesses(const Model& model, const TensorBytes& output, std::size_t count) {
  const std::vector<double> values = values_of(*format_of(model.outputs()[0]).type, output);
  count = std::min(count, values.size());
  std::vector<Guess> guesses;
  if (gives_classes(model.outputs()[0])) {
    for (const double x : std::span(values).first(count))
      guesses.push_back({x >= 0 && x <= G_MAXINT ? static_cast<gint>(x) : -1, NAN, NAN});
    return guesses;
  }
  for (const double probability : probabilities_of(model, values))
    guesses.push_back({static_cast<gint>(guesses.size()), values[guesses.size()], probability});
  const auto rank = [](const Guess& guess) {
    return std::pair(std::isnan(guess.score) ? HUGE_VAL : -guess.score, guess.index);
  };
  std::ranges::partial_sort(guesses, guesses.begin() + static_cast<std::ptrdiff_t>(count), {},
                            rank);
  guesses.resize(count);
  return guesses;
}

std::string label_text(const Model& model, gint index) {
  const bool is_named = index >= 0 && index < std::ssize(model.labels());
  return is_named ? as_text(model.labels()[index]) : text(index);
}

// Gives `best` the first guess's value, and `all` an array of every guess's.
template <class Set>
void set_fields(GstStructure* structure, const char* best, const char* all, GType type,
                const std::vector<Guess>& guesses, Set set) {
  GValue array = G_VALUE_INIT;
  g_value_init(&array, GST_TYPE_ARRAY);
  for (const Guess& guess : guesses) {
    GValue item = G_VALUE_INIT;
    set(g_value_init(&item, type), guess);
    gst_value_array_append_and_take_value(&array, &item);
  }
  gst_structure_set_value(structure, best, gst_value_array_get_value(&array, 0));
  gst_structure_take_value(structure, all, &array);
}

}  // namespace

bool is_classifier(const Model& model) {
  const TensorInfo& output = model.outputs()[0];
  return std::ranges::count_if(output.shape, [](std::int64_t size) { return size > 1; }) <= 1;
}

void register_readable_text() {
  const GTypeInfo info{};
  readable_text_type = g_type_register_static(G_TYPE_STRING, "GstDabnnText", &info, GTypeFlags{});
  // GStreamer keeps its address.
  static const GstValueTable table{readable_text_type, compare_texts, serialize_readably,
                                   deserialize_readably};
  gst_value_register(&table);
}

GstStructure* describe_top_classes(const Model& model, const TensorBytes& output,
                                   std::size_t count) {
  const std::vector<Guess> guesses = best_guesses(model, output, count);
  GstStructure* structure = gst_structure_new("dabnn", "text", readable_text_type,
                                              label_text(model, guesses[0].index).c_str(), nullptr);
  set_fields(structure, "label", "labels", G_TYPE_STRING, guesses, [&](GValue* v, const Guess& g) {
    g_value_set_string(v, label_text(model, g.index).c_str());
  });
  set_fields(structure, "class", "classes", G_TYPE_INT, guesses,
             [](GValue* v, const Guess& g) { g_value_set_int(v, g.index); });
  if (gives_classes(model.outputs()[0])) return structure;
  set_fields(structure, "probability", "probabilities", G_TYPE_DOUBLE, guesses,
             [](GValue* v, const Guess& g) { g_value_set_double(v, g.probability); });
  set_fields(structure, "score", "scores", G_TYPE_DOUBLE, guesses,
             [](GValue* v, const Guess& g) { g_value_set_double(v, g.score); });
  return structure;
}

}  // namespace dabnn::gst
