cmake_minimum_required(VERSION 3.25)
project(Plugbay VERSION 0.1.0 LANGUAGES C CXX)

option(PLUGBAY_TESTS "Build the tests" OFF)
option(PLUGBAY_WERROR "Treat compiler warnings as errors" OFF)
option(PLUGBAY_UNITY "Compile each folder as one unit" ON)
set(PLUGBAY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(PLUGBAY_SOURCES "" CACHE PATH "For a cross build: the folder that holds yaml-cpp/ and lua5.4/")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# The program looks for its bundled plugins here, relative to itself.
set(PLUGBAY_BUNDLED_DIR "${PROJECT_BINARY_DIR}/lib/plugbay")

# And for the SDK, with the templates of `plugbay new`, here.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/plugbay")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/sdk" "${PROJECT_BINARY_DIR}/share/plugbay/sdk" SYMBOLIC)

add_compile_options(-Wall -Wextra $<$<BOOL:${PLUGBAY_WERROR}>:-Werror>)
if(PLUGBAY_SANITIZE)
  add_compile_options(-fsanitize=${PLUGBAY_SANITIZE} -fno-sanitize-recover=all -g1
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PLUGBAY_SANITIZE})
endif()

if(PLUGBAY_SOURCES)
  include(cmake/CrossDependencies.cmake)
endif()
find_package(Boost 1.81 REQUIRED CONFIG)

add_subdirectory(sdk)
add_subdirectory(host)
add_subdirectory(plugins)
add_subdirectory(packaging)
if(PLUGBAY_TESTS)
  add_subdirectory(tests)
endif()
