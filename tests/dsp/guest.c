// A Hexagon Linux program that stands in for the DSP's operating system under QEMU.
//
// QEMU runs HVX without the lock. So here a call's buffers are inaccessible except while the lock
// is held, and a kernel that ran without it would crash.
#include "guest.h"

#include <stdint.h>

enum { kRead = 63, kWrite = 64, kExit = 93, kMmap = 222, kMprotect = 226 };
enum { kNoAccess = 0, kReadWrite = 3, kEverything = 7, kPrivateAndAnonymous = 0x22 };

static uint32_t memory;
static uint32_t lock_fails;
static int locked;

static int32_t system_call(uint32_t number, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  register uint32_t r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
  register uint32_t r3 __asm__("r3") = d, r4 __asm__("r4") = -1, r5 __asm__("r5") = 0;
  register uint32_t r6 __asm__("r6") = number;
  __asm__ volatile("trap0(#1)"
                   : "+r"(r0)
                   : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6)
                   : "memory");
  return (int32_t)r0;
}

static void require(int holds) {
  if (!holds) system_call(kExit, 1, 0, 0, 0);
}

static void transfer(uint32_t direction, uint32_t address, uint32_t size) {
  while (size > 0) {
    const int32_t done = system_call(direction, direction == kWrite, address, size, 0);
    require(done > 0);
    address += done;
    size -= done;
  }
}

static void allow(uint32_t access) {
  require(system_call(kMprotect, memory + kGuestLockedAt, kGuestBytes - kGuestLockedAt, access,
                      0) == 0);
}

static int lock(int mode) {
  require(mode == 1 && !locked);
  if (lock_fails) return -1;
  locked = 1;
  allow(kReadWrite);
  return 0;
}

static int unlock(void) {
  require(locked);
  locked = 0;
  allow(kNoAccess);
  return 0;
}

void guest_main(void) {
  memory = system_call(kMmap, 0, kGuestBytes, kEverything, kPrivateAndAnonymous);
  uint32_t words[5] = {memory, (uint32_t)lock, (uint32_t)unlock, 0, 0};
  transfer(kWrite, (uint32_t)words, 12);
  for (;;) {
    transfer(kRead, (uint32_t)words, sizeof words);
    if (words[0] != kGuestCall) {
      transfer(words[0] == kGuestWrite ? kRead : kWrite, words[1], words[2]);
      continue;
    }
    lock_fails = words[4];
    allow(kNoAccess);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host sends the entry point's address.
    const int status = ((int (*)(uint64_t, uint32_t, uint32_t))words[1])(0, words[2], words[3]);
    require(!locked);
    allow(kReadWrite);
    transfer(kWrite, (uint32_t)&status, sizeof status);
  }
}
