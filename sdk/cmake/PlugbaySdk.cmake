# The SDK's targets, for add_subdirectory() and find_package() alike.
include_guard(GLOBAL)

add_library(plugbay_sdk INTERFACE)
add_library(Plugbay::sdk ALIAS plugbay_sdk)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH plugbay_sdk_dir)
target_include_directories(plugbay_sdk INTERFACE "${plugbay_sdk_dir}/include")
target_compile_features(plugbay_sdk INTERFACE cxx_std_20)

if(CMAKE_CXX_COMPILER_LOADED)
  find_package(Boost 1.81 QUIET CONFIG GLOBAL)
endif()
# Built from source, so that it suits the project's own compiler and Boost.
if(CMAKE_CXX_COMPILER_LOADED AND Boost_FOUND)
  add_library(plugbay_json STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/boost_json.cpp")
  add_library(Plugbay::json ALIAS plugbay_json)
  target_link_libraries(plugbay_json PUBLIC Plugbay::sdk Boost::headers)
  target_compile_definitions(plugbay_json PUBLIC BOOST_ALL_NO_LIB)
  target_compile_options(plugbay_json PRIVATE
    -ffunction-sections $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set_target_properties(plugbay_json PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/PlugbayPlugin.cmake")
