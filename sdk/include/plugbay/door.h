/* The host's extension for gateways: plugins through which outside callers reach a host, as its
 * commands do. It gives the rights of the host's user, and is not offered in a child process. */
#ifndef PLUGBAY_DOOR_H
#define PLUGBAY_DOOR_H

#include "abi.h"

#define PLUGBAY_DOOR_NAME "plugbay.door"
#define PLUGBAY_DOOR_REVISION 1

typedef struct plugbay_door plugbay_door;

typedef struct plugbay_listener {
  void (*hear)(struct plugbay_listener* self, const plugbay_message* message);
} plugbay_listener;

/* All are thread-safe, and only the last four wait. A failure writes its reason to `out`. */
typedef struct plugbay_doors {
  uint32_t size;

  /* The listener is called on any thread, one call at a time. It may retain the message, but must
   * neither wait nor call the host. It hears replies, whose parent is the id of what they answer;
   * and a PLUGBAY_WAKE once the host has started, and whenever its agents or their tools change. */
  plugbay_status (*open)(plugbay_instance self, plugbay_listener* listener, plugbay_door** door,
                         plugbay_output* out);
  /* The last call, before the instance is destroyed. Cancel the open requests first. */
  void (*close)(plugbay_door* door);

  /* Sends as "external". A last reply is heard only once what it depends on is on disk, and so is
   * the empty one that answers plain mail. PLUGBAY_FULL means that nothing was sent: for plain mail
   * if a mailbox is full, and for a request if too much is waiting for room already. A cause joins
   * a trace from elsewhere, whose budget then begins anew. */
  plugbay_status (*send)(plugbay_door* door, const plugbay_outgoing* message, plugbay_id* id,
                         plugbay_output* out);
  void (*read_part)(plugbay_door* door, plugbay_id request);
  void (*cancel)(plugbay_door* door, plugbay_id request);

  /* Begins one of the operations in docs/abi.md. Its arguments and its reply are JSON. */
  plugbay_status (*perform)(plugbay_door* door, plugbay_bytes operation, plugbay_bytes arguments,
                            plugbay_id* id, plugbay_output* out);
  /* Writes a JSON array of {"name", "build"}: what the manifest exposes. */
  plugbay_status (*exposed)(plugbay_door* door, plugbay_output* out);

  /* Shows up to `most` messages that the journal has gained, which cannot be retained. It begins a
   * little before the door was opened. For one thread at a time. */
  plugbay_status (*read_journal)(plugbay_door* door, plugbay_listener* reader, uint64_t most,
                                 plugbay_output* out);

  /* The program's standard streams, if it has set them aside for a plugin. A read writes what has
   * arrived: nothing at the end, or after end_input. */
  plugbay_status (*read_input)(plugbay_door* door, plugbay_output* out);
  void (*end_input)(plugbay_door* door);
  plugbay_status (*write_output)(plugbay_door* door, plugbay_bytes bytes, plugbay_output* out);
} plugbay_doors;

#endif
