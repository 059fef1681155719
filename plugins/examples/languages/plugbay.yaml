# One message through six languages. With cc, c++, cargo and go on the PATH, in this folder:
#   plugbay dev
#   plugbay send c hello
# Save any of the sources, and that agent is reloaded with its count.
dev:
  build: [sh, build.sh]
  sources: [.c, .cpp, .rs, .go]
plugin_dirs: [build, lua, python]
agents:
  c: {plugin: stamp_c, outputs: {out: cpp}}
  cpp: {plugin: stamp_cpp, outputs: {out: rust}}
  rust: {plugin: stamp_rust, outputs: {out: go}}
  go: {plugin: stamp_go, outputs: {out: lua}}
  lua: {plugin: stamp_lua, outputs: {out: python}}
  python: {plugin: stamp_python, outputs: {out: print}}
  print: {plugin: print}
