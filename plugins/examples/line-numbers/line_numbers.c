/* A plugin in plain C: puts a running number before each message. */
#include <inttypes.h>
#include <plugbay/abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { longest_prefix = 32 };

typedef struct numberer {
  const plugbay_host* host;
  plugbay_instance self;
  uint64_t count;
} numberer;

static plugbay_status fail(plugbay_output* out, const char* reason) {
  out->write(out, (plugbay_bytes){reason, strlen(reason)});
  return PLUGBAY_FAILED;
}

static plugbay_status init(const plugbay_setup* setup, void** instance, plugbay_output* out) {
  numberer* agent = malloc(sizeof *agent);
  if (agent == NULL) return fail(out, "out of memory");
  *agent = (numberer){.host = setup->host, .self = setup->self};
  *instance = agent;
  return PLUGBAY_OK;
}

static plugbay_status deliver(void* instance, const plugbay_message* message, plugbay_output* out) {
  numberer* agent = instance;
  if (message->kind != PLUGBAY_MAIL) return PLUGBAY_OK;

  char* line = malloc(longest_prefix + message->payload.size);
  if (line == NULL) return fail(out, "out of memory");
  const size_t prefix = (size_t)snprintf(line, longest_prefix, "%" PRIu64 " ", agent->count + 1);
  memcpy(line + prefix, message->payload.data, message->payload.size);

  plugbay_outgoing result = {.size = sizeof result,
                             .payload = {line, prefix + message->payload.size}};
  plugbay_status status = PLUGBAY_OK;
  if (message->origin.flags & PLUGBAY_REQUEST) {
    status = agent->host->reply(agent->self, &message->origin, &result);
  } else {
    result.flags = PLUGBAY_EMIT;
    result.to = (plugbay_bytes)PLUGBAY_LITERAL("out");
    status = agent->host->send(agent->self, &result, NULL);
  }
  free(line);

  if (status == PLUGBAY_OK) {
    ++agent->count;
  } else {
    out->write(out, agent->host->last_error());
  }
  return status;
}

static plugbay_status stats(void* instance, plugbay_output* out) {
  const numberer* agent = instance;
  char json[64];
  const int size = snprintf(json, sizeof json, "{\"lines\": %" PRIu64 "}", agent->count);
  out->write(out, (plugbay_bytes){json, (uint64_t)size});
  return PLUGBAY_OK;
}

static plugbay_status save(void* instance, plugbay_output* out) {
  const numberer* agent = instance;
  out->write(out, (plugbay_bytes){(const char*)&agent->count, sizeof agent->count});
  return PLUGBAY_OK;
}

static plugbay_status restore(void* instance, uint32_t version, plugbay_bytes state,
                              plugbay_output* out) {
  numberer* agent = instance;
  if (version != 1 || state.size != sizeof agent->count) return fail(out, "that is not a count");
  memcpy(&agent->count, state.data, sizeof agent->count);
  return PLUGBAY_OK;
}

const plugbay_plugin* plugbay_entry(void) {
  static const plugbay_plugin plugin = {
      .size = sizeof plugin,
      .abi_version = PLUGBAY_ABI_VERSION,
      .name = PLUGBAY_LITERAL("line-numbers"),
      .version = PLUGBAY_LITERAL("1.0.0"),
      .metadata =
          PLUGBAY_LITERAL("{\"description\": \"Puts a running number before each message.\","
                          " \"ports\": {\"outputs\": [\"out\"]}}"),
      .state_version = 1,
      .init = init,
      .destroy = free,
      .deliver = deliver,
      .stats = stats,
      .save = save,
      .restore = restore,
  };
  return &plugin;
}
