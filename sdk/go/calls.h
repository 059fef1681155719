/* Go cannot call a function pointer, so each host function has a wrapper.
 *
 * abi.h here is a link to the real one: Go's build cache sees only a package's own folder. */
#ifndef PLUGBAY_GO_CALLS_H
#define PLUGBAY_GO_CALLS_H

#include "abi.h"

/* The table and the handle that every call needs. */
typedef struct caller {
  const plugbay_host* host;
  plugbay_instance self;
} caller;

/* Structs come by value: cgo forbids a pointer to Go memory that itself holds Go pointers. */
static inline plugbay_status call_send(caller c, plugbay_outgoing message,
                                       const plugbay_origin* cause, plugbay_id* id) {
  message.cause = cause;
  return c.host->send(c.self, &message, id);
}
static inline plugbay_status call_reply(caller c, plugbay_origin to, plugbay_outgoing answer) {
  return c.host->reply(c.self, &to, &answer);
}
static inline plugbay_status call_finish(caller c, plugbay_id task, plugbay_status outcome,
                                         plugbay_bytes reason) {
  return c.host->finish(c.self, task, outcome, reason);
}
static inline plugbay_status call_read_part(caller c, plugbay_id request) {
  return c.host->read_part(c.self, request);
}
static inline plugbay_status call_wait(caller c, int32_t what, int64_t delay, plugbay_id* id) {
  return c.host->wait(c.self, what, delay, id);
}
static inline plugbay_status call_cancel(caller c, plugbay_id id) {
  return c.host->cancel(c.self, id);
}
static inline plugbay_status call_set_timer(caller c, plugbay_bytes name, int64_t delay,
                                            int64_t period) {
  return c.host->set_timer(c.self, name, delay, period);
}
static inline plugbay_status call_cancel_timer(caller c, plugbay_bytes name) {
  return c.host->cancel_timer(c.self, name);
}
static inline plugbay_status call_subscribe(caller c, plugbay_bytes topic) {
  return c.host->subscribe(c.self, topic);
}
static inline plugbay_status call_unsubscribe(caller c, plugbay_bytes topic) {
  return c.host->unsubscribe(c.self, topic);
}
static inline plugbay_status call_exit(caller c, plugbay_status outcome, plugbay_bytes reason) {
  return c.host->exit(c.self, outcome, reason);
}
static inline plugbay_status call_dismiss(caller c, plugbay_bytes name) {
  return c.host->dismiss(c.self, name);
}
static inline plugbay_status call_interrupted(caller c, plugbay_id task) {
  return c.host->interrupted(c.self, task);
}
static inline void call_log(caller c, int32_t level, plugbay_bytes text) {
  c.host->log(c.self, level, text);
}
static inline int64_t call_now(caller c) {
  return c.host->now(c.self);
}
static inline uint64_t call_random(caller c) {
  return c.host->random(c.self);
}
static inline plugbay_bytes call_last_error(caller c) {
  return c.host->last_error();
}
static inline void call_write(plugbay_output* out, plugbay_bytes bytes) {
  out->write(out, bytes);
}

/* For find, describe and spawn, which have one type. `text` is the cgo.Handle of a bytes.Buffer. */
typedef plugbay_status (*text_function)(plugbay_instance, plugbay_bytes, plugbay_output*);
plugbay_status plugbay_go_call_for_text(caller c, text_function function, plugbay_bytes argument,
                                        uintptr_t text);

#endif
