/* The host's extension for a plugin whose tools are known only once it runs. Its metadata must have
 * "declares_tools": true. */
#ifndef PLUGBAY_TOOLS_H
#define PLUGBAY_TOOLS_H

#include "abi.h"

#define PLUGBAY_TOOLS_NAME "plugbay.tools"
#define PLUGBAY_TOOLS_REVISION 1

typedef struct plugbay_tools {
  uint32_t size;
  /* Replaces its tools by a JSON array like the metadata's "tools". The host then refuses other
   * ports and follows each "approval", but leaves the arguments for the plugin to check. Call it
   * before start returns, since all its mail waits until then. */
  plugbay_status (*declare)(plugbay_instance self, plugbay_bytes tools);
} plugbay_tools;

#endif
