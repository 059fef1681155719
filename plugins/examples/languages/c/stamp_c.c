/* Adds its language and its count to each message. */
#include <inttypes.h>
#include <plugbay/abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct stamper {
  const plugbay_host* host;
  plugbay_instance self;
  uint64_t count;
} stamper;

static plugbay_status init(const plugbay_setup* setup, void** instance, plugbay_output* out) {
  (void)out;
  stamper* agent = *instance = malloc(sizeof *agent);
  if (agent == NULL) return PLUGBAY_FAILED;
  *agent = (stamper){.host = setup->host, .self = setup->self};
  return PLUGBAY_OK;
}

static plugbay_status deliver(void* instance, const plugbay_message* message, plugbay_output* out) {
  enum { longest_stamp = 32 };
  stamper* agent = instance;
  const uint64_t size = message->payload.size;
  char* text = malloc(size + longest_stamp);
  if (text == NULL) return PLUGBAY_FAILED;
  memcpy(text, message->payload.data, size);
  const int added = snprintf(text + size, longest_stamp, " c:%" PRIu64, ++agent->count);

  plugbay_outgoing result = {.size = sizeof result, .payload = {text, size + (uint64_t)added}};
  const int is_asked = (message->origin.flags & PLUGBAY_REQUEST) != 0;
  result.flags = is_asked ? 0 : PLUGBAY_EMIT;
  result.to = is_asked ? message->from : (plugbay_bytes)PLUGBAY_LITERAL("out");
  const plugbay_status status = is_asked
                                    ? agent->host->reply(agent->self, &message->origin, &result)
                                    : agent->host->send(agent->self, &result, NULL);
  free(text);
  if (status != PLUGBAY_OK) out->write(out, agent->host->last_error());
  return status;
}

static plugbay_status save(void* instance, plugbay_output* out) {
  const uint64_t* count = &((stamper*)instance)->count;
  out->write(out, (plugbay_bytes){(const char*)count, sizeof *count});
  return PLUGBAY_OK;
}

static plugbay_status restore(void* instance, uint32_t version, plugbay_bytes state,
                              plugbay_output* out) {
  (void)out;
  if (version != 1 || state.size != sizeof(uint64_t)) return PLUGBAY_UNSUPPORTED;
  memcpy(&((stamper*)instance)->count, state.data, state.size);
  return PLUGBAY_OK;
}

const plugbay_plugin* plugbay_entry(void) {
  static const plugbay_plugin plugin = {.size = sizeof plugin,
                                        .abi_version = PLUGBAY_ABI_VERSION,
                                        .name = PLUGBAY_LITERAL("stamp-c"),
                                        .version = PLUGBAY_LITERAL("1.0.0"),
                                        .state_version = 1,
                                        .init = init,
                                        .destroy = free,
                                        .deliver = deliver,
                                        .save = save,
                                        .restore = restore};
  return &plugin;
}
