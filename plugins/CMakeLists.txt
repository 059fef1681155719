add_custom_target(bundled_plugins)

# Each folder is one plugin, named after it and built from all its sources.
function(bundle folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
  plugbay_add_plugin(${name} ${sources} ${ARGN} OUTPUT_DIRECTORY "${PLUGBAY_BUNDLED_DIR}")
  add_dependencies(bundled_plugins ${name})
endfunction()

bundle(examples/count-words)
bundle(examples/echo)
bundle(examples/line-numbers)
bundle(examples/print)
bundle(examples/split-words)
bundle(examples/team-manager JSON)
bundle(examples/team-worker)
bundle(examples/upper)
bundle(tools/calculator JSON)

include(team.cmake)
add_subdirectory(scripting/lua)
if(TARGET plugbay_child)
  plugbay_add_plugin(python_loader scripting/python/loader.cpp
    OUTPUT_DIRECTORY "${PLUGBAY_BUNDLED_DIR}/loaders")
  set_target_properties(python_loader PROPERTIES OUTPUT_NAME py)
  add_dependencies(bundled_plugins python_loader)
endif()
