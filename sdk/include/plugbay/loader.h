/* The extension "plugbay.loader", revision 1, by which a plugin makes plugins out of scripts.
 *
 * The loader of NAME.EXT is the library loaders/EXT beside the script, or else among the bundled
 * plugins. Of its descriptor, only size, abi_version and extension are read. A call that fails
 * writes its reason to `out`, with the script's line if there is one. */
#ifndef PLUGBAY_LOADER_H
#define PLUGBAY_LOADER_H

#include <plugbay/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLUGBAY_LOADER_NAME "plugbay.loader"
#define PLUGBAY_LOADER_REVISION 1

/* Paths are UTF-8. */
typedef struct plugbay_script {
  uint32_t size;
  uint32_t reserved;
  plugbay_bytes source; /* the build to run; the file may hold another by now */
  plugbay_bytes file;   /* as the user knows it, for errors */
  plugbay_bytes folder; /* the one that holds the file, as an absolute path */
  plugbay_bytes sdk;    /* the host's own sdk folder */
} plugbay_script;

/* A loader has open and close, or it has command. Each may be called on any thread. */
typedef struct plugbay_loader {
  uint32_t size;
  uint32_t reserved;

  /* Makes the script's descriptor, which stays valid until close. It is also called just to list or
   * check a script. */
  plugbay_status (*open)(const plugbay_script* script, const plugbay_plugin** plugin,
                         plugbay_output* out);
  void (*close)(const plugbay_plugin* plugin);

  /* For a language whose interpreter is a program: writes the words that start it, each followed by
   * a zero byte. That program is then the child process of each instance. The host adds words of
   * its own: the first is a library, whose plugbay_serve the program calls with the others. */
  plugbay_status (*command)(const plugbay_script* script, plugbay_output* out);
} plugbay_loader;

/* Serves the host on the calling thread, with the script that `loader` opens. Never returns. */
PLUGBAY_EXPORT void plugbay_serve(const plugbay_loader* loader, int32_t count, char** words);

#ifdef __cplusplus
}
#endif

#endif
