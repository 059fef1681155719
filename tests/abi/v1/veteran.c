/* A plugin built from the frozen header alone, which every host of ABI version 1 must run. Between
 * them, its commands use every host function. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

#ifndef VERSION
#define VERSION "1.0.0"
#endif
/* How many bytes its structs claim beyond this header's, as if they were of a later one. */
#ifndef GROWTH
#define GROWTH 0
#endif

/* Follows each struct given to the host, so that reading past `size` does not find zeros. */
typedef unsigned char poison[64];

typedef struct text {
  plugbay_output output;
  char data[1024];
  size_t size;
} text;

typedef struct veteran {
  plugbay_instance self;
  uint64_t count;
  plugbay_origin asker;
  const plugbay_message* kept;
  text parts;
} veteran;

static const plugbay_host* host;

static plugbay_bytes bytes(const char* string) {
  return (plugbay_bytes){string, strlen(string)};
}

static void append(plugbay_output* output, plugbay_bytes more) {
  text* to = (text*)output;
  if (more.size == 0 || more.size >= sizeof to->data - to->size) return;
  memcpy(to->data + to->size, more.data, more.size);
  to->size += more.size;
}

/* Sends to the address, or with none, answers the last asker. */
static plugbay_status post(veteran* v, const char* to, const char* payload, uint32_t flags,
                           plugbay_id* id) {
  struct {
    plugbay_outgoing message;
    poison after;
  } out = {.message = {.size = sizeof out.message + GROWTH,
                       .flags = flags,
                       .to = bytes(to),
                       .payload = bytes(payload)}};
  memset(out.after, 0xA5, sizeof out.after);
  return *to ? host->send(v->self, &out.message, id)
             : host->reply(v->self, &v->asker, &out.message);
}

static plugbay_status answer(veteran* v, const char* payload) {
  return post(v, "", payload, 0, NULL);
}

static plugbay_status answer_number(veteran* v, uint64_t number) {
  char digits[24];
  snprintf(digits, sizeof digits, "%" PRIu64, number);
  return answer(v, digits);
}

/* The commands that are answered with a status and what the call wrote. */
static plugbay_status call(const veteran* v, const char* verb, plugbay_bytes rest,
                           plugbay_output* out) {
  if (!strcmp(verb, "find")) return host->find(v->self, rest, out);
  if (!strcmp(verb, "describe")) return host->describe(v->self, rest, out);
  if (!strcmp(verb, "spawn")) return host->spawn(v->self, rest, out);
  if (!strcmp(verb, "dismiss")) return host->dismiss(v->self, rest);
  if (!strcmp(verb, "subscribe")) return host->subscribe(v->self, rest);
  if (!strcmp(verb, "unsubscribe")) return host->unsubscribe(v->self, rest);
  if (!strcmp(verb, "interrupted")) return host->interrupted(v->self, (plugbay_id){0, 0});
  if (!strcmp(verb, "exit")) return host->exit(v->self, PLUGBAY_OK, rest);
  if (!strcmp(verb, "lacks")) return host->extension(rest, 1) ? PLUGBAY_FAILED : PLUGBAY_OK;
  host->log(v->self, PLUGBAY_WARNING, rest);
  return PLUGBAY_OK;
}

static plugbay_status on_mail(veteran* v, const plugbay_message* message) {
  char verb[16] = "";
  sscanf(message->payload.data, "%15s", verb);
  const char* rest = message->payload.data + strlen(verb);
  if (*rest == ' ') ++rest;
  plugbay_id id;
  v->asker = message->origin;

  if (!strcmp(verb, "count")) return answer_number(v, ++v->count);
  if (!strcmp(verb, "now")) return answer_number(v, (uint64_t)host->now(v->self));
  if (!strcmp(verb, "random")) return answer_number(v, host->random(v->self));
  if (!strcmp(verb, "ignore")) return PLUGBAY_OK;
  if (!strcmp(verb, "parts"))
    return post(v, "", "a", PLUGBAY_PART, NULL) ? PLUGBAY_FAILED : answer(v, "b");
  if (!strcmp(verb, "stream")) {
    return post(v, rest, "parts", PLUGBAY_REQUEST | PLUGBAY_STREAM, &id)
               ? PLUGBAY_FAILED
               : host->read_part(v->self, id);
  }
  if (!strcmp(verb, "cancel"))
    return post(v, rest, "ignore", PLUGBAY_REQUEST, &id) ? PLUGBAY_FAILED
                                                         : host->cancel(v->self, id);
  if (!strcmp(verb, "timer")) return host->set_timer(v->self, bytes(rest), 1000000, 1000000);
  if (!strcmp(verb, "later")) {
    host->retain(v->kept = message);
    return host->wait(v->self, PLUGBAY_WAIT_TIME, 1000000, &id) ? PLUGBAY_FAILED : PLUGBAY_PENDING;
  }

  text written = {.output = {append}};
  const plugbay_status status = call(v, verb, bytes(rest), &written.output);
  if (status >= PLUGBAY_FAILED) append(&written.output, host->last_error());
  char line[sizeof written.data + 16];
  snprintf(line, sizeof line, "%" PRId32 " %s", status, written.data);
  return answer(v, line);
}

static plugbay_status on_reply(veteran* v, const plugbay_message* reply) {
  if (reply->status != PLUGBAY_OK) return answer_number(v, (uint64_t)reply->status);
  append(&v->parts.output, reply->payload);
  return reply->origin.flags & PLUGBAY_PART ? host->read_part(v->self, reply->parent)
                                            : answer(v, v->parts.data);
}

static plugbay_status on_timer(veteran* v, const plugbay_message* tick) {
  return host->cancel_timer(v->self, tick->name) ? PLUGBAY_FAILED : answer(v, tick->name.data);
}

static plugbay_status on_wake(veteran* v) {
  answer(v, v->kept->payload.data);
  const plugbay_status status = host->finish(v->self, v->kept->origin.id, PLUGBAY_OK, bytes(""));
  host->release(v->kept);
  return status;
}

static plugbay_status deliver(void* instance, const plugbay_message* message, plugbay_output* out) {
  (void)out;
  veteran* v = instance;
  if (message->kind == PLUGBAY_REPLY) return on_reply(v, message);
  if (message->kind == PLUGBAY_WAKE) return on_wake(v);
  const plugbay_status status =
      message->kind == PLUGBAY_MAIL ? on_mail(v, message) : on_timer(v, message);
  host->receive(v->self);
  return status;
}

static plugbay_status load(const plugbay_host* given, plugbay_output* out) {
  (void)out;
  host = given;
  return host->abi_version == 1 && host->size >= sizeof *host ? PLUGBAY_OK : PLUGBAY_UNSUPPORTED;
}

static plugbay_status init(const plugbay_setup* setup, void** instance, plugbay_output* out) {
  (void)out;
  veteran* v = *instance = calloc(1, sizeof *v);
  if (!v) return PLUGBAY_FAILED;
  v->self = setup->self;
  return PLUGBAY_OK;
}

static plugbay_status start(void* instance, plugbay_output* out) {
  (void)out;
  return host->receive(((veteran*)instance)->self);
}

static plugbay_status save(void* instance, plugbay_output* out) {
  const veteran* v = instance;
  out->write(out, (plugbay_bytes){(const char*)&v->count, sizeof v->count});
  return PLUGBAY_OK;
}

static plugbay_status restore(void* instance, uint32_t version, plugbay_bytes state,
                              plugbay_output* out) {
  (void)out;
  veteran* v = instance;
  if (version != 1 || state.size != sizeof v->count) return PLUGBAY_INVALID;
  memcpy(&v->count, state.data, sizeof v->count);
  return PLUGBAY_OK;
}

const plugbay_plugin* plugbay_entry(void) {
  static struct {
    plugbay_plugin plugin;
    poison after;
  } descriptor = {.plugin = {.size = sizeof(plugbay_plugin) + GROWTH,
                             .abi_version = PLUGBAY_ABI_VERSION,
                             .name = PLUGBAY_LITERAL("veteran"),
                             .version = PLUGBAY_LITERAL(VERSION),
                             .flags = PLUGBAY_PULLS,
                             .state_version = 1,
                             .load = load,
                             .init = init,
                             .destroy = free,
                             .deliver = deliver,
                             .start = start,
                             .save = save,
                             .restore = restore}};
  memset(descriptor.after, 0xA5, sizeof descriptor.after);
  return &descriptor.plugin;
}
