// The symbolic values that piecewise.cc computes with: functions of one number x, kept as sums so
// that equal terms cancel.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>

namespace dabnn::converter {

// A sum of multiples of terms. A term from 0 up is that power of x, and a negative one stands for
// some function of x that isn't a polynomial. Equal terms cancel, which is what exposes the
// staircase in a straight-through estimator such as (sign(x) - tanh(x)) + tanh(x).
struct Expression {
  std::map<int, double> terms;  // no coefficient is 0

  static Expression of(int term, double coefficient) {
    Expression e;
    e.add(term, coefficient);
    return e;
  }
  static Expression constant(double value) { return of(0, value); }

  bool is_polynomial() const { return terms.empty() || terms.begin()->first >= 0; }
  int degree() const { return terms.empty() ? 0 : terms.rbegin()->first; }
  bool is_constant() const { return is_polynomial() && degree() == 0; }
  double coefficient(int term) const { return terms.contains(term) ? terms.at(term) : 0; }

  void add(int term, double amount) {
    const double before = coefficient(term);
    terms[term] = before + amount;
    // All that is left of such a sum is the rounding of doubles.
    if (std::isfinite(amount) && std::abs(before + amount) <= 1e-13 * std::abs(amount))
      terms.erase(term);
  }

  // Returns this + factor * other.
  Expression plus(const Expression& other, double factor) const {
    Expression sum = *this;
    for (const auto& [term, amount] : other.terms) sum.add(term, factor * amount);
    return sum;
  }
  Expression times(double factor) const { return Expression{}.plus(*this, factor); }

  bool operator==(const Expression&) const = default;
};

}  // namespace dabnn::converter
