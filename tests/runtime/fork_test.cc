// A forked child runs and frees the sessions that it inherits.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "dabnn/c_api.h"
#include "runtime/small_network.h"

namespace dabnn::test {
namespace {

// Whether `work` returns true in a child, rather than false or never.
template <class Work>
bool succeeds_in_a_child(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

class Fork : public testing::Test {
 protected:
  Fork() {
    const auto file = g_.bytes();
    dabnn_options_create(&options_);
    dabnn_options_set_threads(options_, 3);
    dabnn_model_from_bytes(file.data(), file.size(), options_, &model_);
    dabnn_session_create(model_, options_, &session_);
  }
  ~Fork() override {
    dabnn_session_free(session_);
    dabnn_model_free(model_);
    dabnn_options_free(options_);
  }

  bool runs_rightly() {
    std::vector<float> y(expected_.size());
    const dabnn_input input{g_.inputs[0].data(), g_.inputs[0].size(), DABNN_FLOAT32};
    const dabnn_output output{y.data(), y.size(), DABNN_FLOAT32};
    return dabnn_session_run(session_, &input, 1, &output, 1) == DABNN_OK && y == expected_;
  }
  bool frees() {
    dabnn_session_free(session_);
    return true;
  }

 private:
  const GraphMaker g_ = small_network();
  const std::vector<float> expected_ = g_.run(g_.load())[0];
  dabnn_options* options_ = nullptr;
  dabnn_model* model_ = nullptr;
  dabnn_session* session_ = nullptr;
};

TEST_F(Fork, WhileTheHelpersSleep) {
  ASSERT_TRUE(runs_rightly());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_TRUE(succeeds_in_a_child([&] { return frees(); }));
  EXPECT_TRUE(succeeds_in_a_child([&] {
    return runs_rightly() && succeeds_in_a_child([&] { return runs_rightly() && frees(); }) &&
           frees();
  }));
  EXPECT_TRUE(runs_rightly());
}

TEST_F(Fork, WhileAnotherThreadIsInsideRun) {
  std::atomic<bool> started = false;
  const std::jthread runner([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); started = true) EXPECT_TRUE(runs_rightly());
  });
  while (!started) std::this_thread::yield();
  for (int i = 0; i < 10; ++i) {
    EXPECT_TRUE(succeeds_in_a_child([&] { return runs_rightly() && frees(); }));
  }
}

}  // namespace
}  // namespace dabnn::test
