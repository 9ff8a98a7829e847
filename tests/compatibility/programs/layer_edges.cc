// Walks a model's layers by their edges, as C++17. It runs in tests/compatibility.
#include <dabnn/dabnn.h>

#include "expect.h"

int main() {
  const auto model = dabnn::Model::from_file("format1/classifier.dab");
  EXPECT(model.ok());
  const std::vector<dabnn::LayerInfo>& layers = model.value().layers();

  bool reads_image = false;
  bool bits_travel = false;
  bool writes_scores = false;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    for (const dabnn::LayerEdge& edge : layers[i].sources) {
      EXPECT(edge.index < (edge.is_port ? model.value().inputs().size() : i));
      EXPECT(!edge.is_port || edge.encoding == "float32");
      reads_image = reads_image || edge.is_port;
      bits_travel = bits_travel || edge.encoding == "bits";
    }
    for (const dabnn::LayerEdge& edge : layers[i].results) {
      EXPECT(edge.is_port && edge.index == 0 && !edge.is_shortcut && edge.shape.back() == 4);
      writes_scores = true;
    }
  }
  EXPECT(reads_image && bits_travel && writes_scores);
}
