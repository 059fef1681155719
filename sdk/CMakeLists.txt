# The SDK alone: add_subdirectory() this folder to get Plugbay::sdk and plugbay_add_plugin().
cmake_minimum_required(VERSION 3.25)
# The project that uses it chooses the languages, so one in C needs no C++ compiler.
project(PlugbaySdk LANGUAGES NONE)

include(cmake/PlugbaySdk.cmake)
