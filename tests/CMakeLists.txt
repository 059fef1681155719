# Each file is one plugin. Those in broken/ have the one defect that they are named for.
file(GLOB fixtures CONFIGURE_DEPENDS fixtures/*.cpp fixtures/broken/*.c conformance/cpp/*.cpp)
foreach(source IN LISTS fixtures)
  cmake_path(GET source STEM name)
  plugbay_add_plugin(fixture_${name} ${source} JSON OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fixtures")
  set_target_properties(fixture_${name} PROPERTIES OUTPUT_NAME ${name} DEFINE_SYMBOL "")
  if(source MATCHES "cpp$" AND first_fixture)
    target_precompile_headers(fixture_${name} REUSE_FROM ${first_fixture})
  elseif(source MATCHES "cpp$")
    set(first_fixture fixture_${name})
    target_precompile_headers(${first_fixture} PRIVATE <plugbay/config.hpp> <thread>)
  endif()
endforeach()

if(WIN32)
  add_subdirectory(fixtures/windows)
  return()
endif()

find_package(doctest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS
  journal/*.cpp kernel/*.cpp runtime/*.cpp schema/*.cpp sdk/*.cpp support/*.cpp text/*.cpp)
add_executable(plugbay_tests ${test_sources})
target_include_directories(plugbay_tests PRIVATE .)
target_link_libraries(plugbay_tests PRIVATE Plugbay::runtime doctest::doctest)
# Optimising the tests' own code would only slow the build.
target_compile_options(plugbay_tests PRIVATE -O0)
target_precompile_headers(plugbay_tests PRIVATE support/harness.hpp)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(plugbay_tests bundled_plugins)

add_library(faulty_disk MODULE fixtures/faulty_disk.c)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/preload")

if(NOT PLUGBAY_SANITIZE OR PLUGBAY_SANITIZE MATCHES fuzzer)
  add_subdirectory(fuzz)
endif()
add_subdirectory(bench EXCLUDE_FROM_ALL)
