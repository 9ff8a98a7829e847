#include "top_classes.h"

#include <algorithm>
#include <cmath>

#include "errors.h"

namespace dabnn::gst {
namespace {

using Kind = command::ScoreMeaning::Kind;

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

// Gives `best` the first guess's value, and `all` an array of every guess's.
template <class Guess, class Set>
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

void register_readable_text() {
  const GTypeInfo info{};
  readable_text_type = g_type_register_static(G_TYPE_STRING, "GstDabnnText", &info, GTypeFlags{});
  // GStreamer keeps its address.
  static const GstValueTable table{readable_text_type, compare_texts, serialize_readably,
                                   deserialize_readably};
  gst_value_register(&table);
}

std::optional<TopClasses> TopClasses::of(const Model& model, const command::ScoreMeaning& meaning) {
  const TensorInfo& output = model.outputs()[0];
  if (std::ranges::count_if(output.shape, [](std::int64_t size) { return size > 1; }) > 1)
    return std::nullopt;
  TopClasses top;
  top.type_ = format_of(output).type;
  top.meaning_ = meaning;
  // An ArgMax gives one whole number, and a TopK a list of them, in ONNX's type for indices.
  const bool is_whole = output.type != ElementType::kFloat32 && meaning == command::ScoreMeaning();
  top.has_scores_ = output.elements > 1 ? output.type != ElementType::kInt64
                                        : !is_whole && meaning.kind != Kind::kClasses;
  for (const std::string& label : model.labels()) top.labels_.push_back(as_text(label));
  if (top.has_scores_ && output.elements == 1 && top.labels_.size() == 1)
    top.labels_.insert(top.labels_.begin(), "not " + top.labels_[0]);
  return top;
}

std::vector<TopClasses::Guess> TopClasses::score_classes(std::vector<double> scores) const {
  const bool are_logits = meaning_.kind != Kind::kProbabilities;
  const bool is_single = scores.size() == 1;
  if (is_single) {
    // The other class has the opposite logit, or the rest of the probability.
    const double both = meaning_.zero + (are_logits ? meaning_.zero : meaning_.one);
    scores.insert(scores.begin(), both - scores[0]);
  }
  const double most = meaning_.unscaled(std::ranges::max(scores));
  std::vector<Guess> guesses;
  double total = 0;
  for (const double score : scores) {
    const double x = meaning_.unscaled(score);
    // A sigmoid of x is a softmax of -x / 2 and x / 2.
    const double weight =
        are_logits ? std::exp((x - most) / (is_single ? 2 : 1)) : std::clamp(x, 0.0, 1.0);
    guesses.push_back({static_cast<gint>(guesses.size()), score, weight});
    total += weight;
  }
  for (Guess& guess : guesses) guess.probability /= are_logits ? total : 1;
  return guesses;
}

// Of equal scores the first class wins, and NaN loses.
std::vector<TopClasses::Guess> TopClasses::best(const TensorBytes& output,
                                                std::size_t count) const {
  const std::vector<double> values = values_of(*type_, output);
  std::vector<Guess> guesses;
  if (has_scores_) {
    guesses = score_classes(values);
    const auto end = guesses.begin() + static_cast<std::ptrdiff_t>(std::min(count, guesses.size()));
    std::ranges::partial_sort(guesses, end, {}, [](const Guess& guess) {
      return std::pair(std::isnan(guess.score) ? HUGE_VAL : -guess.score, guess.index);
    });
  } else {
    for (const double x : values)
      guesses.push_back({x >= 0 && x <= G_MAXINT ? static_cast<gint>(x) : -1});
  }
  guesses.resize(std::min(count, guesses.size()));
  return guesses;
}

std::string TopClasses::label_of(gint index) const {
  return index >= 0 && index < std::ssize(labels_) ? labels_[index] : text(index);
}

GstStructure* TopClasses::describe(const TensorBytes& output, std::size_t count) const {
  const std::vector<Guess> guesses = best(output, count);
  GstStructure* structure = gst_structure_new("dabnn", "text", readable_text_type,
                                              label_of(guesses[0].index).c_str(), nullptr);
  set_fields(structure, "label", "labels", G_TYPE_STRING, guesses,
             [&](GValue* v, const Guess& g) { g_value_set_string(v, label_of(g.index).c_str()); });
  set_fields(structure, "class", "classes", G_TYPE_INT, guesses,
             [](GValue* v, const Guess& g) { g_value_set_int(v, g.index); });
  if (!has_scores_) return structure;
  set_fields(structure, "probability", "probabilities", G_TYPE_DOUBLE, guesses,
             [](GValue* v, const Guess& g) { g_value_set_double(v, g.probability); });
  set_fields(structure, "score", "scores", G_TYPE_DOUBLE, guesses,
             [](GValue* v, const Guess& g) { g_value_set_double(v, g.score); });
  return structure;
}

}  // namespace dabnn::gst
