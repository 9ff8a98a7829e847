#include <gtest/gtest.h>

#include <array>
#include <set>

#include "dsp/emulated_dsp.h"

namespace dabnn::test {
namespace {

TEST(Skel, HasTheLayoutAndImportsThatPhonesAccept) {
  for (const std::uint32_t version : {66, 68}) {
    const ElfFile skel(SKEL_FOLDER "/libdabnn_v" + std::to_string(version) + "_skel.so");
    EXPECT_EQ(skel.header().e_machine, EM_QDSP6);
    EXPECT_EQ(skel.header().e_flags & 0xFF, version / 10 * 16 + version % 10);
    const auto loads = skel.loads();
    ASSERT_EQ(loads.size(), 2U);
    EXPECT_EQ(loads[0].p_flags, std::uint32_t{PF_R | PF_X});
    EXPECT_EQ(loads[1].p_flags, std::uint32_t{PF_R | PF_W});
    for (const Elf32_Phdr& load : loads) EXPECT_EQ((load.p_vaddr | load.p_offset) % 4096, 0U);
    std::set<std::string> imports;
    std::set<std::string> exports;
    for (const Elf32_Sym& symbol : skel.entries<Elf32_Sym>(SHT_DYNSYM)) {
      if (symbol.st_name != 0)
        (symbol.st_shndx == SHN_UNDEF ? imports : exports).insert(skel.name_of(symbol));
    }
    EXPECT_EQ(imports, (std::set<std::string>{"qurt_hvx_lock", "qurt_hvx_unlock"}));
    EXPECT_EQ(exports, std::set<std::string>{"dabnn_skel_handle_invoke"});
    EXPECT_FALSE(skel.entries<std::uint32_t>(SHT_HASH).empty());
    for (const Elf32_Dyn& entry : skel.entries<Elf32_Dyn>(SHT_DYNAMIC))
      EXPECT_NE(entry.d_tag, DT_NEEDED);
  }
}

struct Call {
  DenseJob job{DABNN_DSP_PROTOCOL, 1, 1, 1, 1};
  alignas(128) std::array<std::uint32_t, 64> weights{};
  alignas(128) std::array<std::int32_t, 64> sums{};
  std::uint32_t input = 7;
  std::array<RemoteArg, 4> arguments{
      {{{&job, sizeof job}}, {{weights.data(), 128}}, {{&input, 4}}, {{sums.data(), 128}}}};
};

class SkelCall : public testing::Test {
 protected:
  template <class Change>
  std::uint32_t status_after(Change change, bool lock_fails = false) {
    Call call;
    change(call);
    const int status = dsp.call(DABNN_DSP_MULTIPLY, call.arguments.data(), lock_fails);
    EXPECT_EQ(call.sums[31], status == 0 ? 3 : 0);
    return status;
  }

  EmulatedDsp dsp{ElfFile(SKEL_FOLDER "/libdabnn_v66_skel.so"), "dabnn_skel_handle_invoke"};
};

TEST_F(SkelCall, RefusesWrongSizesAndAlignment) {
  constexpr std::uint32_t kRefused = DABNN_DSP_ERROR_OFFSET + DABNN_DSP_BAD_PARAMETER;
  EXPECT_EQ(status_after([](Call&) {}), 0U);
  for (int i = 0; i < 4; ++i)
    EXPECT_EQ(status_after([i](Call& c) { c.arguments[i].buffer.size -= 4; }), kRefused);
  EXPECT_EQ(status_after([](Call& c) { c.arguments[1].buffer.data = &c.weights[1]; }), kRefused);
  EXPECT_EQ(status_after([](Call& c) { c.arguments[3].buffer.data = &c.sums[16]; }), kRefused);
  EXPECT_EQ(status_after([](Call& c) { ++c.job.protocol; }), kRefused);
  EXPECT_EQ(status_after([](Call& c) { c.job.rows = 0; }), kRefused);
  EXPECT_EQ(status_after([](Call& c) { c.job.words += 1U << 30; }),
            kRefused);  // the same sizes in 32 bits
  EXPECT_EQ(static_cast<std::uint32_t>(dsp.call(DABNN_DSP_CALL(9U, 0, 0, 0, 0), nullptr)),
            DABNN_DSP_ERROR_OFFSET + DABNN_DSP_UNKNOWN_METHOD);
}

// In every test, the guest crashes if a kernel runs without the lock or the skel keeps it.
TEST_F(SkelCall, RunsNoKernelWithoutTheLock) {
  EXPECT_EQ(status_after([](Call&) {}, true), DABNN_DSP_ERROR_OFFSET + DABNN_DSP_FAILED);
}

}  // namespace
}  // namespace dabnn::test
