# The child's end of process isolation, as a library for interpreters. See <plugbay/loader.h>.
set(sources serve.cpp)
foreach(part IN ITEMS
    isolation/channel isolation/child isolation/hatch isolation/packet isolation/remote_host
    kernel/message kernel/plugin_structs loader/description loader/installation loader/script
    platform/files platform/posix/child_process platform/posix/files platform/posix/local_channel
    platform/posix/process platform/posix/shared_memory text/text)
  list(APPEND sources ../${part}.cpp)
endforeach()

add_library(plugbay_child MODULE ${sources})
target_include_directories(plugbay_child PRIVATE ..)
target_include_directories(plugbay_child SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(plugbay_child PRIVATE Plugbay::sdk Boost::headers fmt::fmt-header-only Threads::Threads)
set_target_properties(plugbay_child PROPERTIES
  PREFIX ""
  OUTPUT_NAME plugbay-child
  LIBRARY_OUTPUT_DIRECTORY "${PLUGBAY_BUNDLED_DIR}/child"
  CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  EXPORT_COMPILE_COMMANDS OFF)

# The interpreter is built without sanitizers, and may bring a C++ library of another age.
target_compile_options(plugbay_child PRIVATE
  $<$<CONFIG:Release>:-O2> -ffunction-sections -fdata-sections -fno-sanitize=all)
target_link_options(plugbay_child PRIVATE -fno-sanitize=all -static-libstdc++ LINKER:--gc-sections
  LINKER:--no-undefined "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_dependencies(plugbay plugbay_child)
