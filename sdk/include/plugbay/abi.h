/* The Plugbay plugin ABI, version 1. Valid C11 and C++; a C plugin needs nothing else.
 *
 * - A plugin exports plugbay_entry and imports no symbol from the host.
 * - A struct that begins with `size` grows only at its end. Set `size` to its sizeof and zero what
 *   you do not use; a reader treats the fields past `size` as zero.
 * - Ignore flag bits and message kinds you do not know. Treat an unknown content as binary, and an
 *   unknown status as a failure of its family.
 * - Pointer arguments are borrowed for the call. No exception, panic or longjmp may cross it.
 * - Calls into one instance never overlap, but may come from different threads. Host functions are
 *   thread-safe, never wait for another agent and never call back into the instance.
 * - Durations are nanoseconds. */
#ifndef PLUGBAY_ABI_H
#define PLUGBAY_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLUGBAY_ABI_VERSION 1

#ifdef _WIN32
#define PLUGBAY_EXPORT __declspec(dllexport)
#else
#define PLUGBAY_EXPORT __attribute__((visibility("default")))
#endif

/* The hundreds digit is the family of a failure: 1 agent, 2 plugin, 3 bus, 4 config. */
typedef int32_t plugbay_status;
enum {
  PLUGBAY_OK = 0,
  PLUGBAY_PENDING = 1,       /* from deliver and stop only: the work goes on */
  PLUGBAY_FAILED = 100,      /* the agent's own code failed */
  PLUGBAY_INVALID = 101,     /* an argument or a payload is not acceptable */
  PLUGBAY_WRONG_STATE = 102, /* not allowed at this point of the lifecycle */
  PLUGBAY_STOPPED = 103,     /* the agent has stopped */
  PLUGBAY_CRASHED = 104,     /* the agent has crashed, or is in the error state */
  PLUGBAY_KILLED = 105,      /* its process was killed from outside */
  PLUGBAY_BAD_PLUGIN = 200,  /* a library cannot be found or loaded */
  PLUGBAY_UNSUPPORTED = 201, /* the plugin does not do this */
  PLUGBAY_NOT_FOUND = 300,   /* nothing has this address */
  PLUGBAY_FULL = 301,        /* the outbox is full, or the mailbox is full and rejects */
  PLUGBAY_TOO_LARGE = 302,   /* past a size limit */
  PLUGBAY_TOO_DEEP = 303,    /* requests nest too deep, or one would wait for itself */
  PLUGBAY_TIMED_OUT = 304,
  PLUGBAY_CANCELLED = 305,
  PLUGBAY_CLOSED = 306,         /* the calling instance has stopped */
  PLUGBAY_JOURNAL_FAILED = 307, /* the message could not be recorded, so it was not accepted */
  PLUGBAY_OVER_BUDGET = 308,    /* the trace has spent its budget, or a limit on steps */
  PLUGBAY_DENIED = 309,         /* a person did not approve the message */
  PLUGBAY_UNREACHABLE = 310,    /* its node does not answer, so the outcome may be unknown */
  PLUGBAY_BAD_CONFIG = 400
};

enum { PLUGBAY_TEXT = 0, PLUGBAY_BINARY = 1, PLUGBAY_JSON = 2, PLUGBAY_EVENT = 3 };
enum { PLUGBAY_LOW = -1, PLUGBAY_NORMAL = 0, PLUGBAY_HIGH = 1, PLUGBAY_URGENT = 2 };
enum { PLUGBAY_DEBUG = 0, PLUGBAY_INFO = 1, PLUGBAY_WARNING = 2, PLUGBAY_ERROR = 3 };

/* What a delivered message is. Mail and timers are tasks; replies and wakes continue one. */
enum { PLUGBAY_MAIL = 0, PLUGBAY_TIMER = 1, PLUGBAY_REPLY = 2, PLUGBAY_WAKE = 3 };

/* Message flags. */
enum {
  PLUGBAY_REQUEST = 1,     /* exactly one final reply or error comes back */
  PLUGBAY_STREAM = 2,      /* on a request: hand over the reply part by part, as read_part asks */
  PLUGBAY_AWAITED = 4,     /* on a request: the asking task cannot finish without the reply */
  PLUGBAY_PART = 8,        /* on a reply: more follows */
  PLUGBAY_EMIT = 16,       /* `to` names one of the sender's output ports */
  PLUGBAY_REDELIVERED = 32 /* work on it had begun when a host or a child process died */
};

/* What a wait is for. */
enum {
  PLUGBAY_WAIT_TURN = 0, /* the agent's next turn: a pause, interrupt or stop can take hold */
  PLUGBAY_WAIT_TIME = 1, /* a delay */
  PLUGBAY_WAIT_ROOM = 2  /* an empty outbox */
};

/* Why an instance is stopped. Send end-of-input reports only for PLUGBAY_STOP_FINAL. */
enum {
  PLUGBAY_STOP_FINAL = 0,
  PLUGBAY_STOP_FAILURE = 1,
  PLUGBAY_STOP_RELOAD = 2,
  PLUGBAY_STOP_SUSPEND = 3 /* work is left, which the next host will go on with */
};

/* Plugin flags. */
enum {
  PLUGBAY_PULLS = 1, /* give it one task per call of receive */
  PLUGBAY_BLOCKS = 2 /* its calls wait on I/O: run them on the blocking pool */
};

/* Bytes and their count. Those in a delivered message are also followed by a zero byte. */
typedef struct plugbay_bytes {
  const char* data;
  uint64_t size;
} plugbay_bytes;

#define PLUGBAY_LITERAL(text) {(text), sizeof(text) - 1}

/* A UUID. All zero means none. */
typedef struct plugbay_id {
  uint64_t high;
  uint64_t low;
} plugbay_id;

/* Names one instance to the host. Never reused: after stop, calls with it give PLUGBAY_CLOSED. */
typedef uint64_t plugbay_instance;

/* Collects the text a call gives back: its result, or the reason it failed. Writes add up. */
typedef struct plugbay_output {
  void (*write)(struct plugbay_output* self, plugbay_bytes bytes);
} plugbay_output;

/* All that is needed to answer a message or continue its trace. Plain data: copy it freely. */
typedef struct plugbay_origin {
  plugbay_id id;
  plugbay_id trace;
  int64_t deadline; /* on the host's monotonic clock; 0 for none */
  uint32_t depth;   /* how many requests enclose this one, itself included */
  uint32_t flags;
} plugbay_origin;

/* A delivered message: immutable, and shared by all its receivers. */
typedef struct plugbay_message {
  uint32_t size;
  int32_t kind;
  plugbay_origin origin;
  plugbay_id parent; /* its cause; for a reply the request, for a wake the wait */
  int64_t timestamp; /* nanoseconds since 1970, UTC */
  int32_t content;
  int32_t priority;
  plugbay_status status; /* of a reply; on a failure the payload is the reason */
  uint32_t reserved;
  plugbay_bytes from;
  plugbay_bytes to;       /* the receiver, or the topic or broadcast address */
  plugbay_bytes port;     /* the input port or tool it was sent to; may be empty */
  plugbay_bytes name;     /* the task's type, or the name of the event or timer */
  plugbay_bytes metadata; /* a JSON object, or empty */
  plugbay_bytes payload;
} plugbay_message;

/* A message to send. Zero gives normal-priority text that continues the current trace. */
typedef struct plugbay_outgoing {
  uint32_t size;
  uint32_t flags;
  plugbay_bytes to;
  plugbay_bytes payload;
  plugbay_bytes name;
  plugbay_bytes metadata;
  int32_t content;
  int32_t priority;
  int64_t timeout;             /* 0: the default for a request, none for a plain send */
  const plugbay_origin* cause; /* NULL: the task this thread is working on, if any */
  plugbay_status status;       /* for a reply */
  uint32_t reserved;
} plugbay_outgoing;

/* What the host offers. The table lives as long as the process. Unless marked otherwise, each
 * function may be called on any thread, from the call of start until the instance has stopped. */
typedef struct plugbay_host {
  uint32_t size;
  uint32_t abi_version;

  /* Copies, journals and queues a message, and stores its id if `id` is not NULL. A failure means
   * that nothing was sent and no reply will come. */
  plugbay_status (*send)(plugbay_instance self, const plugbay_outgoing* message, plugbay_id* id);

  /* Answers a message, now or at any later time. An answer that nobody waits for is journaled as
   * going to `answer->to`; that is no failure, except that a part then gives PLUGBAY_CANCELLED. */
  plugbay_status (*reply)(plugbay_instance self, const plugbay_origin* to,
                          const plugbay_outgoing* answer);

  /* Ends a task for which deliver returns PLUGBAY_PENDING. A failure makes it a dead letter and
   * goes to its caller. Gives PLUGBAY_NOT_FOUND if the task has ended already. */
  plugbay_status (*finish)(plugbay_instance self, plugbay_id task, plugbay_status outcome,
                           plugbay_bytes reason);

  /* With PLUGBAY_PULLS: asks for the next task. Calls do not add up. */
  plugbay_status (*receive)(plugbay_instance self);

  /* Asks for the next part, or the end, of the reply to a PLUGBAY_STREAM request. */
  plugbay_status (*read_part)(plugbay_instance self, plugbay_id request);

  /* Asks for one PLUGBAY_WAKE message, whose parent is the id stored in `id`. */
  plugbay_status (*wait)(plugbay_instance self, int32_t what, int64_t delay, plugbay_id* id);

  /* Gives up one of this instance's requests, which ends as cancelled, or one of its delays. */
  plugbay_status (*cancel)(plugbay_instance self, plugbay_id id);

  /* Sets a timer, replacing one of the same name; a period of 0 fires once. It arrives as
   * PLUGBAY_TIMER mail in a new trace. A tick is skipped while the last is unfinished. */
  plugbay_status (*set_timer)(plugbay_instance self, plugbay_bytes name, int64_t delay,
                              int64_t period);
  plugbay_status (*cancel_timer)(plugbay_instance self, plugbay_bytes name);

  /* Joins or leaves a topic, named without "topic:". [from init] */
  plugbay_status (*subscribe)(plugbay_instance self, plugbay_bytes topic);
  plugbay_status (*unsubscribe)(plugbay_instance self, plugbay_bytes topic);

  /* Writes the name of each live instance at an address, and a newline after each. [from init] */
  plugbay_status (*find)(plugbay_instance self, plugbay_bytes address, plugbay_output* names);

  /* Writes what an instance is and offers, as JSON (see docs/abi.md). [from init] */
  plugbay_status (*describe)(plugbay_instance self, plugbay_bytes name, plugbay_output* json);

  /* Ends this instance once the current call returns. After PLUGBAY_CRASHED the agent is restarted,
   * as its policy allows; any other failure leaves it in the error state. */
  plugbay_status (*exit)(plugbay_instance self, plugbay_status outcome, plugbay_bytes reason);

  /* Starts an agent that this one owns, and writes its full name. `entry` is a JSON object with an
   * agent's manifest keys, and optionally "name". Mail for it waits until it has started. A child
   * of that name and plugin that is already there is left as it is. */
  plugbay_status (*spawn)(plugbay_instance self, plugbay_bytes entry, plugbay_output* name);

  /* Has a child drain and stop, as all do when their owner ends. */
  plugbay_status (*dismiss)(plugbay_instance self, plugbay_bytes name);

  /* For long loops: PLUGBAY_OK to go on, PLUGBAY_STOPPED if the instance is due to stop, or why
   * `task` was interrupted. A zero id means the task this thread is working on. */
  plugbay_status (*interrupted)(plugbay_instance self, plugbay_id task);

  /* Writes a line to the host's log, with secrets masked. [from init] */
  void (*log)(plugbay_instance self, int32_t level, plugbay_bytes text);

  /* Nanoseconds since 1970, and 64 random bits that are not fit for keys. [from init] */
  int64_t (*now)(plugbay_instance self);
  uint64_t (*random)(plugbay_instance self);

  /* Keeps a delivered message valid past the call, until released. [at any time] */
  void (*retain)(const plugbay_message* message);
  void (*release)(const plugbay_message* message);

  /* Why this thread's last host call failed. Valid until its next one. [at any time] */
  plugbay_bytes (*last_error)(void);

  /* A named, revisioned table of further functions, or NULL. [at any time] */
  const void* (*extension)(plugbay_bytes name, uint32_t revision);
} plugbay_host;

struct plugbay_plugin;

typedef struct plugbay_setup {
  uint32_t size;
  uint32_t generation; /* how many instances of this agent came before, by reload or restart */
  const plugbay_host* host;
  const struct plugbay_plugin* plugin;
  plugbay_instance self;
  plugbay_bytes name;   /* such as "worker.2" */
  plugbay_bytes config; /* a JSON object that has passed config_schema */
} plugbay_setup;

/* What a plugin offers. Only init, destroy and deliver are required. A call that fails writes its
 * reason to `out`. */
typedef struct plugbay_plugin {
  uint32_t size;
  uint32_t abi_version; /* PLUGBAY_ABI_VERSION */
  plugbay_bytes name;
  plugbay_bytes version;
  plugbay_bytes metadata;      /* a JSON object (see docs/abi.md), or empty */
  plugbay_bytes config_schema; /* a JSON Schema, or empty to accept any config */
  uint32_t flags;
  uint32_t state_version; /* of what save writes */

  /* Once per library: before its first init, and after its last destroy if load succeeded. */
  plugbay_status (*load)(const plugbay_host* host, plugbay_output* out);
  void (*unload)(void);

  /* Makes an instance. It sends nothing and takes nothing exclusive, such as a port: an older
   * instance may still be serving, and a new build is first tried in another process. After a
   * failure, destroy is not called. */
  plugbay_status (*init)(const plugbay_setup* setup, void** instance, plugbay_output* out);

  /* Frees an instance. Its threads must have ended when this returns. */
  void (*destroy)(void* instance);

  /* Handles a message. For a task, PLUGBAY_OK ends it, a failure makes it a dead letter and goes
   * to its caller, and PLUGBAY_PENDING keeps it in flight. A request stays open until it is
   * answered, even after its task has ended. [running] */
  plugbay_status (*deliver)(void* instance, const plugbay_message* message, plugbay_output* out);

  /* Ready to running, running to paused, and back. A failure leads to the error state. */
  plugbay_status (*start)(void* instance, plugbay_output* out);
  plugbay_status (*pause)(void* instance, plugbay_output* out);
  plugbay_status (*resume)(void* instance, plugbay_output* out);

  /* Called once if start succeeded. What it sends is delivered. After PLUGBAY_PENDING for a final
   * stop, it still gets replies and wakes, until it calls exit. [running or paused] */
  plugbay_status (*stop)(void* instance, int32_t reason, plugbay_output* out);

  /* Drop the work on a pending task; the host ends it and cancels its requests. [running] */
  void (*interrupt)(void* instance, plugbay_id task, plugbay_status reason);

  /* PLUGBAY_OK if healthy; and a JSON object of figures. [running] */
  plugbay_status (*health)(void* instance, plugbay_output* out);
  plugbay_status (*stats)(void* instance, plugbay_output* out);

  /* Writes the instance's state [between tasks], and takes back the state that a build with the
   * given state_version wrote, or refuses it [after init, before start]. */
  plugbay_status (*save)(void* instance, plugbay_output* out);
  plugbay_status (*restore)(void* instance, uint32_t version, plugbay_bytes state,
                            plugbay_output* out);

  /* A named, revisioned table of further functions, or NULL. */
  const void* (*extension)(plugbay_bytes name, uint32_t revision);
} plugbay_plugin;

/* The one required export. Returns a descriptor that stays valid while the library is open, and has
 * no other effect: it is also called just to list or check a plugin. */
PLUGBAY_EXPORT const plugbay_plugin* plugbay_entry(void);

/* For a library that a process can neither unload nor load twice. If it exports this, which is
 * never called, it runs in child processes unless the manifest says otherwise. */
PLUGBAY_EXPORT void plugbay_wants_process(void);

#ifdef __cplusplus
}
#endif

#endif
