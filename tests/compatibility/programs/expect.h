/* These programs stand for users' programs. Lines may be added, but a released one never changes.
 */
#ifndef EXPECT_H
#define EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

static inline void fail(const char* file, int line, const char* condition) {
  fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
  abort();
}

#endif
