# scripts/bench builds these by name. No other build includes them, though scripts/lint checks them.
include_directories(.)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench/bin")

add_custom_target(bench_plugins)
file(GLOB plugins CONFIGURE_DEPENDS plugins/*.cpp)
foreach(source IN LISTS plugins)
  cmake_path(GET source STEM name)
  plugbay_add_plugin(bench_${name} ${source} JSON
    OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench/plugins")
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(bench_plugins bench_${name})
endforeach()

add_executable(socketpair_peer peers/socketpair/main.cpp)

if(NATS_LIBRARY)
  add_executable(jetstream_peer peers/jetstream/main.cpp)
  target_link_libraries(jetstream_peer PRIVATE ${NATS_LIBRARY})
endif()

find_library(CAF_CORE_LIBRARY caf_core)
if(CAF_CORE_LIBRARY)
  add_executable(caf_peer peers/caf/main.cpp)
  add_executable(caf_hello peers/caf/hello.cpp)
  foreach(program caf_peer caf_hello)
    target_link_libraries(${program} PRIVATE ${CAF_CORE_LIBRARY})
    set_target_properties(${program} PROPERTIES CXX_STANDARD 17)  # CAF 0.17 predates C++20
  endforeach()
endif()
