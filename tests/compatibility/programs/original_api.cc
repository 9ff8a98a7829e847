// Uses each call of net.h, as a program for JDAI-CV/dabnn would. It runs in tests/compatibility.
#include <dabnn/net.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "expect.h"

namespace {

std::string contents(const std::string& path) {
  return (std::stringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

// An .npy file ends with its values.
std::vector<float> last_floats(const std::string& path, std::size_t count) {
  std::vector<float> values(count);
  const std::string bytes = contents(path);
  bytes.copy(reinterpret_cast<char*>(values.data()), 4 * count, bytes.size() - 4 * count);
  return values;
}

void expect_output(const bnn::Mat& mat, const std::string& path) {
  const std::vector<float> expected = last_floats(path, mat.total());
  for (std::size_t i = 0; i < mat.total(); ++i) EXPECT(std::abs(mat[i] - expected[i]) < 1e-4);
}

template <class Error, class Call>
bool throws(Call call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

void run_its_own_file() {
  const auto net = bnn::Net::create();
  net->optimize = net->run_fconv = net->strict = false;
  net->read("original/layers.dab");
  net->prepare();
  std::vector<float> input = last_floats("original/layers.input0.npy", 480);
  net->run(input.data());
  input.assign(480, 0);  // The inner layers below must come from the run above.
  const std::shared_ptr<bnn::Mat> y = net->get_blob("y");
  expect_output(*y, "original/layers.output0.npy");

  // The original gave the rectified values for both.
  const auto normalized = net->get_blob("n");
  const auto rectified = net->get_blob("r");
  EXPECT(!(*normalized == *rectified));
  const bnn::Mat& mat = *normalized;
  const float* values = mat;
  for (int i = 0; i < 480; ++i) EXPECT((*rectified)[i] == std::max(values[i], 0.0F));
  EXPECT(mat.n == 1 && mat.h == 6 && mat.w == 5 && mat.c == 16 && mat.elem_c == 16);
  EXPECT(mat.dims == 4 && mat.elemsize == 4 && mat.hstep == 80 && mat.name == "n" && !mat.empty());
  EXPECT(mat.data_type == bnn::DataType::Float && mat.data == values);
  EXPECT(mat.point<float>(1, 2) == values + 112 && mat.point<float>(0, 1, 2) == values + 112);
  EXPECT(!(std::stringstream() << mat).str().empty());
  const std::string dump = std::filesystem::temp_directory_path() / "dabnn-original-api.mat";
  y->dump(dump);
  EXPECT(std::abs(std::stof(contents(dump)) - (*y)[0]) < 1e-4 && std::filesystem::remove(dump));

  const float before = (*y)[0];
  net->run(input.data(), input.size());
  EXPECT((*y)[0] != before);
  net->print_time();
  EXPECT(throws<std::out_of_range>([&] { net->get_blob("ghost"); }));
  EXPECT(throws<std::invalid_argument>([&] { net->run(input.data(), 1); }));
  EXPECT(throws<std::invalid_argument>([&] { net->read("absent.dab"); }));
  EXPECT(throws<std::runtime_error>([&] { net->read_buf("damaged", 7); }));
}

void run_from_memory_of_no_stated_length() {
  const auto net = bnn::Net::create();
  net->read_buf(contents("original/layers.dab").data());
  net->run(last_floats("original/layers.input0.npy", 480).data());
  expect_output(*net->get_blob("y"), "original/layers.output0.npy");

  net->read_buf(contents("format1/classifier.dab").data());
  const std::vector<float> planes = last_floats("format1/classifier.input0.npy", 288);
  std::vector<float> pixels(288);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = planes[i % 3 * 96 + i / 3];
  net->run(pixels.data());
  expect_output(*net->get_blob("scores"), "format1/classifier.output0.npy");
}

}  // namespace

int main() {
  run_its_own_file();
  run_from_memory_of_no_stated_length();
}
