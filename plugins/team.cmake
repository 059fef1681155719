# The plugins that make a team of agents and connect it, and the code that they share.

# They use the same headers, which take most of the time to compile.
function(share_team_settings target)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" "${UTFCPP_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE Plugbay::json Threads::Threads)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${PLUGBAY_UNITY} UNITY_BUILD_BATCH_SIZE 0 DEFINE_SYMBOL "")
  # Asio's fences order nothing that its locks do not, and the thread sanitizer rejects them.
  target_compile_definitions(${target} PRIVATE
    PLUGBAY_VERSION="${PROJECT_VERSION}" BOOST_ASIO_DISABLE_FENCED_BLOCK $<$<BOOL:${WIN32}>:_WIN32_WINNT=0x0A00>)
  # In one unit, g++ takes each source for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(target STREQUAL team_agency)
    target_precompile_headers(${target} PRIVATE <filesystem> <fstream> <set> <plugbay/config.hpp>
      <plugbay/protocols/model.hpp> common/text.hpp)
  else()
    target_precompile_headers(${target} REUSE_FROM team_agency)
  endif()
endfunction()

function(team_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  target_link_libraries(${name} PUBLIC ${ARGN})
  share_team_settings(${name})
endfunction()

function(team_plugin folder)
  cmake_path(GET folder FILENAME name)
  bundle(${folder})
  share_team_settings(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

find_package(Threads REQUIRED)

team_library(team_agency common/agency)
team_plugin(reasoners/reasoner team_agency)
team_plugin(coordinators/coordinator team_agency)
foreach(folder IN ITEMS coordinators/workflow models/router models/scripted sources/follow
                        sources/schedule tools/clock tools/files)
  team_plugin(${folder})
endforeach()

team_library(team_mcp common/mcp)
team_library(team_gateway gateways/common team_mcp team_agency)
team_plugin(gateways/mcp-stdio team_gateway)
add_subdirectory(gateways/http)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
team_library(team_process common/process)
team_plugin(tools/exec team_process)

find_package(CURL 7.85)
if(CURL_FOUND)
  team_library(team_http common/http CURL::libcurl)
  team_library(team_provider models/common team_http)
  team_plugin(models/openai team_provider)
  team_plugin(models/anthropic team_provider)
  team_plugin(tools/fetch team_http)
  team_plugin(tools/mcp team_http team_mcp team_process)
  team_plugin(gateways/otlp team_http team_gateway)
else()
  message(WARNING "openai, anthropic, fetch, mcp and otlp are left out (Debian: libcurl4-openssl-dev)")
endif()

find_library(NATS_LIBRARY nats)
if(NATS_LIBRARY)
  team_plugin(gateways/nats team_gateway ${NATS_LIBRARY})
  # The library's threads outlast its connections, so its code must stay.
  target_link_options(nats PRIVATE LINKER:-z,nodelete)
else()
  message(WARNING "nats is left out (Debian: libnats-dev)")
endif()

find_package(SQLite3 3.35)
find_library(UTF8PROC_LIBRARY utf8proc)
if(SQLite3_FOUND AND UTF8PROC_LIBRARY)
  team_plugin(memory/memory SQLite::SQLite3 ${UTF8PROC_LIBRARY})
  # For the scan of its vectors.
  target_compile_options(memory PRIVATE -ftree-vectorize $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
else()
  message(WARNING "memory is left out (Debian: libsqlite3-dev libutf8proc-dev)")
endif()
