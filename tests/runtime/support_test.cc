#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "errors.h"
#include "npy.h"
#include "terminal.h"

namespace dabnn {
namespace {

TEST(Npy, ReadsWhatItWritesAndRefusesEveryTruncation) {
  const std::string file = npy_header(ElementType::kInt8, {2, 2}) + "\x01\x02\x03\xFF";
  const std::string path = text(testing::TempDir(), "dabnn_", getpid(), ".npy");
  std::ofstream(path) << file;
  NpyFile array = NpyFile::open(path).value();
  EXPECT_EQ(array.shape(), (Shape{2, 2}));
  const auto values = array.read(0, 2).value();
  EXPECT_EQ(std::vector(values.begin(), values.end()), (std::vector<float>{1, 2, 3, -1}));
  EXPECT_FALSE(array.read(1, 2).ok());
  for (std::size_t size = 0; size < file.size(); ++size) {
    std::ofstream(path) << file.substr(0, size);
    EXPECT_FALSE(NpyFile::open(path).ok()) << size;
  }
  unlink(path.c_str());
}

TEST(Terminal, ShowsTextAndEscapesCommands) {
  EXPECT_EQ(printable("größe 层 😀"), "größe 层 😀");
  EXPECT_EQ(printable("a\x1B[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xC2\x9B \xFF \xE2\x80"), "\\xc2\\x9b \\xff \\xe2\\x80");
}

TEST(Terminal, AlignsColumnsByCharacters) {
  EXPECT_EQ(format_table({{"ä", "1"}, {"abc", "22"}}, "lr"), "ä     1\nabc  22\n");
}

}  // namespace
}  // namespace dabnn
