#include <gtest/gtest.h>

#include "dabnn/dabnn.h"

static_assert(__cplusplus == 201703L);

TEST(PublicHeaders, WorkInCpp17) {
  const auto load = []() -> dabnn::Status {
    DABNN_ASSIGN_OR_RETURN(auto model, dabnn::Model::from_file("no such file.dab"));
    DABNN_ASSIGN_OR_RETURN(auto session, dabnn::Session::create(model));
    const std::vector<float> input(1);
    std::vector<float> output(1);
    return session.run(dabnn::Input(input), dabnn::Output(output));
  };
  EXPECT_EQ(load().code(), dabnn::StatusCode::kIo);
}
