find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The runtime, for the program and for programs that embed it.
file(GLOB runtime_sources CONFIGURE_DEPENDS
  isolation/*.cpp journal/*.cpp kernel/*.cpp loader/*.cpp manifest/*.cpp replay/*.cpp runtime/*.cpp schema/*.cpp text/*.cpp
  platform/posix/*.cpp)
add_library(plugbay_runtime STATIC ${runtime_sources})
add_library(Plugbay::runtime ALIAS plugbay_runtime)
target_include_directories(plugbay_runtime PUBLIC .)
target_include_directories(plugbay_runtime SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(plugbay_runtime PUBLIC BOOST_DLL_USE_STD_FS BOOST_REGEX_STANDALONE)
target_link_libraries(plugbay_runtime
  PUBLIC Plugbay::json Threads::Threads
  PRIVATE fmt::fmt yaml-cpp ${CMAKE_DL_LIBS})

file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp control/*.cpp testing/*.cpp)
add_executable(plugbay ${program_sources})
set_source_files_properties(cli/app.cpp PROPERTIES
  COMPILE_DEFINITIONS PLUGBAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugbay PRIVATE Plugbay::runtime CLI11::CLI11 fmt::fmt)

# Nearly every file includes these, and parsing them is a third of the build.
target_precompile_headers(plugbay_runtime PRIVATE
  <algorithm> <condition_variable> <filesystem> <functional> <map> <set> <thread>
  <boost/container/small_vector.hpp> <boost/json/value.hpp> <fmt/format.h>)
target_precompile_headers(plugbay REUSE_FROM plugbay_runtime)

# Asio's fences order nothing that a lane's locks do not, and the thread sanitizer rejects them.
set_source_files_properties(kernel/scheduler.cpp PROPERTIES
  COMPILE_DEFINITIONS BOOST_ASIO_DISABLE_FENCED_BLOCK SKIP_PRECOMPILE_HEADERS ON)
