// Values that have no right answer make a run fail, and the session goes on working.
#include <gtest/gtest.h>

#include <limits>

#include "runtime/graph_maker.h"

namespace dabnn::test {
namespace {

template <class T>
std::string failure_of(Session& session, const std::vector<T>& input, std::vector<float>& output) {
  const Status status = session.run(Input(input), Output(output));
  EXPECT_EQ(status.code(), status.ok() ? StatusCode::kOk : StatusCode::kInvalidArgument);
  return status.message();
}

TEST(Refusals, AnIndexOutOfRangeIsNamed) {
  GraphMaker g(0);
  const TensorId table = g.graph.add_tensor({{3}, {10, 20, 30}});
  g.output(g.add(Gather{0}, {table, g.input({2}, ElementType::kInt64)}));
  Session session = Session::create(g.load()).value();
  std::vector<float> y(2);
  for (const std::int64_t index : {3, -4, 30522}) {
    EXPECT_EQ(failure_of<std::int64_t>(session, {0, index}, y),
              "layer \"node0\": index " + std::to_string(index) +
                  " is out of range for an axis of 3 (it is number 1 of the indices)");
  }
  EXPECT_NE(failure_of<float>(session, {std::numeric_limits<float>::quiet_NaN(), 0}, y), "");
  EXPECT_EQ(failure_of<std::int64_t>(session, {-3, 2}, y), "");
  EXPECT_EQ(y, (std::vector<float>{10, 30}));
}

TEST(Refusals, AnIntegerInputMustFitAFloat) {
  GraphMaker g(0);
  g.output(g.add(Unary{UnaryKind::kAbs}, {g.input({2}, ElementType::kInt64)}));
  Session session = Session::create(g.load()).value();
  std::vector<float> y(2);
  constexpr std::int64_t kMost = 1 << 24;
  for (const std::int64_t x : {kMost + 1, -kMost - 1, std::numeric_limits<std::int64_t>::min()}) {
    const std::string message = failure_of<std::int64_t>(session, {1, x}, y);
    EXPECT_TRUE(message.starts_with("input \"x0\" holds " + std::to_string(x) + " at position 1"))
        << message;
  }
  EXPECT_NE(failure_of<float>(session, {1e9F, 0}, y), "");
  EXPECT_EQ(failure_of<std::int64_t>(session, {kMost, -kMost}, y), "");
  EXPECT_EQ(y, std::vector<float>(2, kMost));
}

}  // namespace
}  // namespace dabnn::test
