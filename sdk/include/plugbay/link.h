/* The host's extension for a plugin that joins it to other nodes. The host decides what crosses,
 * and removes duplicates; the plugin only stores and carries bytes, of any size. */
#ifndef PLUGBAY_LINK_H
#define PLUGBAY_LINK_H

#include "abi.h"

#define PLUGBAY_LINK_NAME "plugbay.link"
#define PLUGBAY_LINK_REVISION 1

/* Each function is called on many threads at once, and all but `call` return within seconds. It
 * writes its result or the reason for a failure to `out`. PLUGBAY_UNREACHABLE leaves open whether
 * it took effect. */
typedef struct plugbay_link {
  uint32_t size;
  uint32_t reserved;
  int64_t patience; /* how long a node may be silent before requests to it fail */

  /* Queues of parcels, which outlast every node. PLUGBAY_FULL means that nothing was stored. */
  plugbay_status (*put)(struct plugbay_link* self, plugbay_bytes queue, plugbay_bytes parcel,
                        plugbay_output* out);
  /* For one thread at a time: the oldest parcel and its age, or PLUGBAY_NOT_FOUND after a moment;
   * and the removal of the one that it last gave. `continues` is 1 if nobody else can have read the
   * queue since the last peek, so that the link may read ahead. */
  plugbay_status (*peek)(struct plugbay_link* self, plugbay_bytes queue, int continues,
                         int64_t* age, plugbay_output* out);
  plugbay_status (*remove)(struct plugbay_link* self, plugbay_bytes queue, plugbay_output* out);
  plugbay_status (*count)(struct plugbay_link* self, plugbay_bytes queue, uint64_t* parcels,
                          plugbay_output* out);

  /* The latest news of each node, or PLUGBAY_NOT_FOUND. */
  plugbay_status (*announce)(struct plugbay_link* self, plugbay_bytes node, plugbay_bytes news,
                             plugbay_output* out);
  plugbay_status (*read_news)(struct plugbay_link* self, plugbay_bytes node, plugbay_output* out);

  /* Calls between nodes, which are not stored. PLUGBAY_NOT_FOUND if nobody listens, or after a
   * moment, if nobody has called. A node listens from its first next_call. A caller asks `goes_on`
   * after each moment without an answer, and gives up with PLUGBAY_TIMED_OUT if that returns 0. */
  plugbay_status (*call)(struct plugbay_link* self, plugbay_bytes node, plugbay_bytes question,
                         int (*goes_on)(const void* context), const void* context,
                         plugbay_output* out);
  plugbay_status (*next_call)(struct plugbay_link* self, plugbay_bytes node, plugbay_output* caller,
                              plugbay_output* out);
  plugbay_status (*answer)(struct plugbay_link* self, plugbay_bytes caller, plugbay_bytes answer,
                           plugbay_output* out);
} plugbay_link;

typedef struct plugbay_links {
  uint32_t size;
  /* In start. PLUGBAY_UNSUPPORTED if the host is not run as a node. */
  plugbay_status (*attach)(plugbay_instance self, plugbay_link* link);
  /* In stop. It returns once no call is under way. */
  void (*detach)(plugbay_instance self, plugbay_link* link);
} plugbay_links;

#endif
