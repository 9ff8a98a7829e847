// A text file that gives each sample's class, and perhaps its image. It is a table whose header
// names the columns, or else plain lines: `PATH CLASS`, or the class alone. Either may have a title
// above it. Opening reads the file through, to check each row and to settle whether classes are
// names or numbers. It is read again for each use, and never held in memory.
#pragma once

#include <functional>

#include "class_names.h"
#include "list_header.h"

namespace dabnn::command {

class ClassList {
 public:
  using Use = std::function<Status(const std::string& image, std::size_t label)>;

  // Each keeps a reference to `names`. Images' paths start from the list's folder.
  static Result<ClassList> of_images(const std::string& path, const ClassNames& names);
  static Result<ClassList> of_classes(const std::string& path, const ClassNames& names);

  Status for_each(const Use& use) const;

 private:
  struct Row {
    std::string image;
    std::vector<std::string> classes;  // a word from each column that holds the class
  };

  ClassList(std::string path, const ClassNames& names, bool has_images);
  static Result<ClassList> open(ClassList list);

  Status find_start();
  bool is_row(std::string_view line) const;
  Status choose_columns(std::string_view first_row);
  Status choose_spellings();

  Status for_each_row(const std::function<Status(const Row&)>& use) const;
  Result<Row> read_fields(const ListHeader& header, std::vector<std::string> fields) const;
  Result<Row> read_plain_line(std::string_view line) const;
  std::optional<std::string> find_image(const std::string& given) const;

  std::string path_;
  std::string folder_;
  const ClassNames* names_;
  bool has_images_;
  std::size_t first_line_ = 0;
  std::optional<ListHeader> header_;
  std::vector<ClassSpelling> spellings_;  // one for each of Row::classes
};

}  // namespace dabnn::command
