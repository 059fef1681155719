/* The library's exports, and the casts between the ABI's types and those of entry.go. */
#include "_cgo_export.h"

typedef struct collector {
  plugbay_output output;
  uintptr_t text;
} collector;

static void collect(plugbay_output* self, plugbay_bytes bytes) {
  plugbayGoCollect(((collector*)self)->text, bytes);
}

plugbay_status plugbay_go_call_for_text(caller c, text_function function, plugbay_bytes argument,
                                        uintptr_t text) {
  collector into = {{collect}, text};
  return function(c.self, argument, &into.output);
}

static plugbay_status init(const plugbay_setup* setup, void** instance, plugbay_output* out) {
  uintptr_t handle = 0;
  const plugbay_status status = plugbayGoInit((plugbay_setup*)setup, &handle, out);
  *instance = (void*)handle;
  return status;
}

static void destroy(void* instance) {
  plugbayGoDestroy((uintptr_t)instance);
}

static plugbay_status deliver(void* instance, const plugbay_message* message, plugbay_output* out) {
  return plugbayGoDeliver((uintptr_t)instance, (plugbay_message*)message, out);
}

static plugbay_status stop(void* instance, int32_t reason, plugbay_output* out) {
  return plugbayGoStop((uintptr_t)instance, reason, out);
}

static void interrupt(void* instance, plugbay_id task, plugbay_status reason) {
  (void)reason;
  plugbayGoInterrupt((uintptr_t)instance, task);
}

static plugbay_status restore(void* instance, uint32_t version, plugbay_bytes state,
                              plugbay_output* out) {
  return plugbayGoRestore((uintptr_t)instance, version, state, out);
}

#define HOOK(name)                                                         \
  static plugbay_status hook_##name(void* instance, plugbay_output* out) { \
    return plugbayGo##name((uintptr_t)instance, out);                      \
  }

HOOK(Start)
HOOK(Pause)
HOOK(Resume)
HOOK(Health)
HOOK(Stats)
HOOK(Save)

PLUGBAY_EXPORT const plugbay_plugin* plugbay_entry(void) {
  static plugbay_plugin plugin = {
      .size = sizeof(plugbay_plugin),
      .abi_version = PLUGBAY_ABI_VERSION,
      .init = init,
      .destroy = destroy,
      .deliver = deliver,
      .start = hook_Start,
      .pause = hook_Pause,
      .resume = hook_Resume,
      .stop = stop,
      .interrupt = interrupt,
      .health = hook_Health,
      .stats = hook_Stats,
      .save = hook_Save,
      .restore = restore,
  };
  /* A call into Go first waits for the init functions, which run on a thread of their own. */
  plugbayGoDescribe(&plugin);
  return &plugin;
}

/* Go's runtime can be neither unloaded nor loaded twice. */
PLUGBAY_EXPORT void plugbay_wants_process(void) {}
