#include <gtest/gtest.h>
#include <pthread.h>

#include "dabnn/c_api.h"
#include "runtime/heap.h"
#include "runtime/small_network.h"

namespace dabnn::test {
namespace {

Status load_within(const std::vector<std::uint8_t>& file, const Limits& limits) {
  return Model::from_bytes(file.data(), file.size(), {.limits = limits}).status();
}

TEST(Limits, EachIsNamedWhenPassed) {
  const auto file = small_network().bytes();
  const std::pair<Limits, const char*> cases[] = {{{.file_bytes = 100}, "(file_bytes)"},
                                                  {{.tensor_elements = 1000}, "(tensor_elements)"},
                                                  {{.rank = 3}, "(rank)"},
                                                  {{.arena_bytes = 1000}, "(arena_bytes)"},
                                                  {{.nodes = 4}, "(nodes)"},
                                                  {{.weight_bytes = 1000}, "(weight_bytes)"}};
  for (const auto& [limits, name] : cases) {
    const Status status = load_within(file, limits);
    EXPECT_EQ(status.code(), StatusCode::kResourceExhausted) << name;
    EXPECT_TRUE(status.message().ends_with(name)) << status.message();
  }
  EXPECT_TRUE(load_within(file, {.file_bytes = file.size(), .rank = 4, .nodes = 5}).ok());
}

TEST(Limits, ASmallFileThatAsksForGigabytesIsRefusedBeforeAllocating) {
  GraphMaker g(0);
  const TensorId x = g.input({1, 1});
  for (int i = 0; i < 4; ++i) g.output(g.add(Slice{{0, 0}, {0, 0}, {1 << 14, 1 << 14}}, {x}));
  const auto file = g.bytes();
  heap.largest = 0;
  EXPECT_EQ(load_within(file, {}).code(), StatusCode::kResourceExhausted);
  EXPECT_LT(heap.largest, 65536U);
}

// Fails the first allocation of `attempt`, then the second, and so on until it makes no more.
template <class Attempt>
void fail_each_allocation(Attempt attempt) {
  EXPECT_EQ(attempt(), StatusCode::kOk);
  std::size_t refusals = 0;
  for (std::size_t count = 1;; ++count) {
    const std::size_t live = heap.live;
    heap.failing = heap.allocations + count;
    const StatusCode code = attempt();
    if (heap.allocations < heap.failing.exchange(0)) break;
    ASSERT_EQ(code, StatusCode::kResourceExhausted) << count;
    ASSERT_EQ(heap.live, live) << count;
    ++refusals;
  }
  EXPECT_GT(refusals, 50U);
}

TEST(OutOfMemory, IsAnErrorAtEveryAllocation) {
  const GraphMaker g = small_network(8, 16);
  const auto file = g.bytes();
  std::vector<float> x = g.inputs[0];
  const auto work = [&]() -> Status {
    DABNN_ASSIGN_OR_RETURN(const Model model, Model::from_bytes(file.data(), file.size()));
    DABNN_RETURN_IF_ERROR(Session::create(model, {.threads = 3, .profile = true}).status());
    return prepare_input({file.data(), file.size(), 4, 4}, {}, model.inputs()[0], Output(x));
  };
  // Copying a message may itself allocate, but "out of memory" is too short to.
  fail_each_allocation([&] { return work().code(); });
}

TEST(OutOfMemory, IsAnErrorInTheCApiToo) {
  const auto file = small_network(8, 16).bytes();
  fail_each_allocation([&] {
    dabnn_options* options = nullptr;
    dabnn_model* model = nullptr;
    dabnn_session* session = nullptr;
    dabnn_status status = dabnn_options_create(&options);
    if (status == DABNN_OK)
      status = dabnn_options_set_dsp(options, DABNN_DSP_OFF, "a folder with a long name", nullptr);
    if (status == DABNN_OK)
      status = dabnn_model_from_bytes(file.data(), file.size(), options, &model);
    if (status == DABNN_OK) status = dabnn_session_create(model, options, &session);
    dabnn_session_free(session);
    dabnn_model_free(model);
    dabnn_options_free(options);
    return static_cast<StatusCode>(status);
  });
}

TEST(OutOfThreads, IsAnError) {
  const Model model = small_network().load();
  pthread_attr_t usual;
  pthread_attr_t impossible;
  ASSERT_EQ(pthread_getattr_default_np(&usual), 0);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, SIZE_MAX / 64 * 63);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  const Status status = Session::create(model, {.threads = 2}).status();
  pthread_setattr_default_np(&usual);
  EXPECT_EQ(status.code(), StatusCode::kResourceExhausted);
  EXPECT_TRUE(status.message().starts_with("cannot start a thread")) << status.message();
  EXPECT_TRUE(Session::create(model, {.threads = 2}).ok());
}

}  // namespace
}  // namespace dabnn::test
