find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

if(WIN32)
  set(system windows)
else()
  set(system posix)
endif()

# The runtime, for the program and for programs that embed it.
file(GLOB runtime_sources CONFIGURE_DEPENDS
  cluster/*.cpp door/*.cpp isolation/*.cpp journal/*.cpp kernel/*.cpp loader/*.cpp runtime/*.cpp schema/*.cpp text/*.cpp
  platform/*.cpp platform/${system}/*.cpp)
# Its parts that no message passes through.
file(GLOB cold_sources CONFIGURE_DEPENDS manifest/*.cpp replay/*.cpp)
add_library(plugbay_cold OBJECT ${cold_sources})
add_library(plugbay_runtime STATIC ${runtime_sources} $<TARGET_OBJECTS:plugbay_cold>)
add_library(Plugbay::runtime ALIAS plugbay_runtime)
foreach(target plugbay_runtime plugbay_cold)
  target_include_directories(${target} PUBLIC .)
  target_include_directories(${target} SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
  target_compile_definitions(${target} PUBLIC BOOST_DLL_USE_STD_FS BOOST_REGEX_STANDALONE)
  target_link_libraries(${target}
    PUBLIC Plugbay::json Threads::Threads
    PRIVATE fmt::fmt yaml-cpp ${CMAKE_DL_LIBS})
endforeach()

file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp control/*.cpp testing/*.cpp)
list(FILTER program_sources EXCLUDE REGEX "cli/main.cpp$")
add_library(plugbay_commands STATIC ${program_sources})
set_source_files_properties(cli/app.cpp PROPERTIES
  COMPILE_DEFINITIONS PLUGBAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugbay_commands PUBLIC Plugbay::runtime PRIVATE CLI11::CLI11 fmt::fmt)

# The runtime comes first, so that of each inline function, the linker keeps the copy built for speed.
add_executable(plugbay cli/main.cpp $<TARGET_OBJECTS:plugbay_runtime>)
target_link_libraries(plugbay PRIVATE plugbay_commands)

# The program is meant to stay under 3 MiB, which -O3 would pass by a third. Pairing up stores stalls
# the loads that follow them.
target_compile_options(plugbay_runtime PRIVATE $<$<CONFIG:Release>:-O2> -ffunction-sections -fno-tree-slp-vectorize)
foreach(target plugbay_cold plugbay_commands)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os> -ffunction-sections)
endforeach()
target_link_options(plugbay PRIVATE LINKER:--gc-sections)

# Nearly every file includes these, and parsing them is a third of the build.
foreach(target plugbay_runtime plugbay_cold plugbay_commands)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <condition_variable> <filesystem> <functional> <map> <set> <thread> <unordered_map>
    <boost/container/small_vector.hpp> <boost/json/value.hpp> <fmt/format.h>)
endforeach()

# Each folder is compiled as one unit, which reads the headers once. The kernel and the journal share
# theirs, so that a message's way can be inlined across them. Linters need the files apart.
if(PLUGBAY_UNITY)
  set_target_properties(plugbay_runtime plugbay_cold plugbay_commands PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS runtime_sources cold_sources program_sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME unit)
    string(REPLACE journal kernel unit ${unit})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endif()

if(WIN32)
  enable_language(RC)
  target_sources(plugbay PRIVATE platform/windows/plugbay.rc)
  target_link_libraries(plugbay_runtime PRIVATE ntdll ws2_32)
  # Threads get the stack that they have on Linux.
  target_link_options(plugbay PRIVATE LINKER:--stack,8388608)
  plugbay_stand_alone(plugbay)
else()
  add_subdirectory(child)
endif()

# Asio's fences order nothing that a lane's locks do not, and the thread sanitizer rejects them.
target_compile_definitions(plugbay_runtime PRIVATE BOOST_ASIO_DISABLE_FENCED_BLOCK)
