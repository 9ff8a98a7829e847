// Stands in for the DSP itself: the shipped skel really runs, on an emulated Hexagon.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "dsp/elf_file.h"
#include "skel/protocol.h"

namespace dabnn::test {

// A skel file, loaded into guest.c under qemu-hexagon. If the guest crashes, so does the test.
class EmulatedDsp {
 public:
  EmulatedDsp(const ElfFile& skel, const std::string& entry_name);
  EmulatedDsp(const EmulatedDsp&) = delete;
  EmulatedDsp& operator=(const EmulatedDsp&) = delete;
  ~EmulatedDsp();

  // Copies the buffers in and out, keeping their alignment, as the driver's mapping would.
  int call(std::uint32_t scalars, const RemoteArg* arguments, bool lock_fails = false);

 private:
  void send(const void* data, std::size_t size) const;
  void receive(void* data, std::size_t size) const;
  void write(std::uint32_t address, const void* data, std::uint32_t size) const;

  pid_t child_ = 0;
  int socket_ = -1;
  std::uint32_t memory_ = 0;
  std::uint32_t entry_ = 0;
};

}  // namespace dabnn::test
