// The commands that guest.c takes on standard input: five words each, the first one of these.
#pragma once

enum {          // NOLINT(performance-enum-size): C can't choose an enum's type.
  kGuestWrite,  // address, size; the bytes follow
  kGuestRead,   // address, size; it answers with the bytes
  kGuestCall,   // function, call, arguments, whether the lock fails; it answers with the status
};

// Its memory holds the skel, then a call's small arguments, then buffers that need the HVX lock.
enum { kGuestSmallAt = 1 << 20, kGuestLockedAt = 2 << 20, kGuestBytes = 128 << 20 };
