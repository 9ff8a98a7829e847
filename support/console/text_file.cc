#include "text_file.h"

#include <fstream>

#include "errors.h"
#include "file.h"
#include "terminal.h"

namespace dabnn {
namespace {

constexpr std::size_t kLongestLine = 1 << 16;

// Returns false at the end of the file.
bool read_line(std::istream& file, std::string& line) {
  line.clear();
  for (char letter = 0; line.size() <= kLongestLine && file.get(letter); line += letter) {
    if (letter == '\r' && file.peek() == '\n') file.ignore();
    if (letter == '\r' || letter == '\n') return true;
  }
  return !line.empty();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  // Text that is pasted from a page brings no-break and zero-width spaces along.
  for (std::size_t before = SIZE_MAX; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0", "\u200B"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

Status for_each_numbered_line(const std::string& path, const UseNumberedLine& use) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return io_error("open " + path);
  std::string line;
  for (std::size_t number = 1; read_line(file, line); ++number) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    Status status;
    if (line.size() > kLongestLine) {
      status = invalid_argument("it has more than ", kLongestLine, " bytes");
    } else if (!is_utf8(line) || line.find('\0') != std::string::npos) {
      status = invalid_argument("this is not UTF-8 text; save the file in that encoding");
    } else if (!trimmed(line).empty()) {
      status = use(number, line);
    }
    if (!status.ok()) return within(text(path, ", line ", number), status);
  }
  return file.bad() ? io_error("read " + path) : Status();
}

Status for_each_line(const std::string& path, const std::function<Status(std::string_view)>& use) {
  return for_each_numbered_line(
      path, [&](std::size_t, std::string_view line) { return use(trimmed(line)); });
}

}  // namespace dabnn
