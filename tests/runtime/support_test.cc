#include <gtest/gtest.h>

#include "npy.h"
#include "terminal.h"

namespace dabnn {
namespace {

TEST(Npy, ReadsWhatItWritesAndRefusesEveryTruncation) {
  const std::string file = npy_header(ElementType::kInt8, {2, 2}) + "\x01\x02\x03\xFF";
  const std::vector<std::uint8_t> bytes(file.begin(), file.end());
  const Array array = parse_npy(bytes).value();
  EXPECT_EQ(array.shape, (Shape{2, 2}));
  EXPECT_EQ(array.values, (std::vector<float>{1, 2, 3, -1}));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(parse_npy(std::span(bytes).first(size)).ok()) << size;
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
