// Reads a skel's file, so that tests can load it and check it as a phone's loader would.
#pragma once

#include <elf.h>

#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

namespace dabnn::test {

// A 32-bit shared object that our own build made.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    bytes.assign(std::istreambuf_iterator<char>(file), {});
  }

  template <class T>
  std::span<const T> table(std::size_t offset, std::size_t count) const {
    return {reinterpret_cast<const T*>(&bytes.at(offset)), count};
  }
  const Elf32_Ehdr& header() const { return table<Elf32_Ehdr>(0, 1)[0]; }
  auto sections() const { return table<Elf32_Shdr>(header().e_shoff, header().e_shnum); }

  std::vector<Elf32_Phdr> loads() const {
    const auto all = table<Elf32_Phdr>(header().e_phoff, header().e_phnum);
    std::vector<Elf32_Phdr> found(all.begin(), all.end());
    std::erase_if(found, [](const Elf32_Phdr& segment) { return segment.p_type != PT_LOAD; });
    return found;
  }

  // The entries of all sections of one type.
  template <class T>
  std::vector<T> entries(std::uint32_t type) const {
    std::vector<T> found;
    for (const Elf32_Shdr& section : sections()) {
      if (section.sh_type != type) continue;
      for (const T& entry : table<T>(section.sh_offset, section.sh_size / sizeof(T)))
        found.push_back(entry);
    }
    return found;
  }

  std::string name_of(const Elf32_Sym& dynamic_symbol) const {
    for (const Elf32_Shdr& section : sections()) {
      if (section.sh_type == SHT_DYNSYM)
        return &bytes.at(sections()[section.sh_link].sh_offset + dynamic_symbol.st_name);
    }
    return "";
  }

  std::vector<char> bytes;
};

}  // namespace dabnn::test
