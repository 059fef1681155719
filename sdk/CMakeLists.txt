# The SDK alone: add_subdirectory() this folder to get Plugbay::sdk and plugbay_add_plugin().
cmake_minimum_required(VERSION 3.25)
project(PlugbaySdk LANGUAGES C CXX)

add_library(plugbay_sdk INTERFACE)
add_library(Plugbay::sdk ALIAS plugbay_sdk)
target_include_directories(plugbay_sdk INTERFACE include)
target_compile_features(plugbay_sdk INTERFACE cxx_std_20)

find_package(Boost 1.81 QUIET CONFIG GLOBAL)
if(Boost_FOUND)
  add_library(plugbay_json STATIC EXCLUDE_FROM_ALL cmake/boost_json.cpp)
  add_library(Plugbay::json ALIAS plugbay_json)
  target_link_libraries(plugbay_json PUBLIC Plugbay::sdk Boost::headers)
  target_compile_definitions(plugbay_json PUBLIC BOOST_ALL_NO_LIB)
  target_compile_options(plugbay_json PRIVATE
    -ffunction-sections $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set_target_properties(plugbay_json PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden)
endif()

include(cmake/PlugbayPlugin.cmake)
