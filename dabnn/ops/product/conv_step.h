// The steps of a product whose weights were packed at load: a convolution or a dense layer, by
// itself or with a pooling after it.
#pragma once

#include "pooler.h"
#include "product/border_corrections.h"
#include "product/driver.h"

namespace dabnn {

class ConvStep : public Step {
 public:
  // `weights` outlive this.
  ConvStep(ProductDriver driver, const PackedWeights& weights);

  Status run(const Context& context) const override;
  std::string kernel() const override { return driver_.product().kernel->name(); }
  std::uint64_t scratch_bytes() const override { return driver_.scratch_bytes(); }
  std::uint64_t multiply_adds() const override { return driver_.multiply_adds(); }

 protected:
  const ProductDriver& driver() const { return driver_; }
  // Has the driver compute each group's share of `part`.
  void compute(const InputPlanes& input, const ProductPart& part, const kernels::Epilogue& epilogue,
               std::uint8_t* scratch, StagedRows* staged = nullptr) const;

 private:
  ProductDriver driver_;
  const PackedWeights& weights_;
  BorderCorrections corrections_;
};

// Keeps the last few rows of the convolution in a ring, and pools them from there, so that they
// never reach the arena. The pooling has no dilation along y.
class PooledConvStep final : public ConvStep {
 public:
  PooledConvStep(ProductDriver conv, const PackedWeights& weights, Pooler pooler,
                 std::size_t ring_rows);

  Status run(const Context& context) const override;
  std::uint64_t scratch_bytes() const override;

 private:
  std::size_t ring_bytes() const;

  Pooler pooler_;
  std::size_t ring_rows_;
  std::size_t channels_;
  std::size_t row_floats_;
};

}  // namespace dabnn
