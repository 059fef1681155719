/* The extension by which a plugin finds mistakes in a config that a schema cannot describe. */
#ifndef PLUGBAY_CHECK_H
#define PLUGBAY_CHECK_H

#include "abi.h"

#define PLUGBAY_CHECK_NAME "plugbay.check"
#define PLUGBAY_CHECK_REVISION 1

typedef struct plugbay_check {
  uint32_t size;
  /* Given a config that has passed the schema, writes a JSON array of {"path", "problem"}, where
   * the path lists the keys and indexes down to the place, as text. It has no effect, and may be
   * called before load, and in another process. */
  void (*check)(plugbay_bytes config, plugbay_output* problems);
} plugbay_check;

#endif
