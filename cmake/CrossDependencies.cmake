# The dependencies of a cross build. Those that are only headers are the building system's own, and
# yaml-cpp and Lua are compiled from PLUGBAY_SOURCES.

# The compiler must not see the rest of that system's headers, so it gets a folder of links.
set(headers "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${headers}")
foreach(name IN ITEMS boost CLI fmt utf8 utf8.h xxhash.h)
  file(CREATE_LINK /usr/include/${name} "${headers}/${name}" SYMBOLIC)
endforeach()
set(UTFCPP_INCLUDE_DIR "${headers}")
set(XXHASH_INCLUDE_DIR "${headers}")
foreach(target IN ITEMS Boost::headers CLI11::CLI11 fmt::fmt)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${headers}")
endforeach()
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

function(compile_dependency target include_folder)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${target} SYSTEM PUBLIC "${include_folder}")
  target_compile_options(${target} PRIVATE -w -O2)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

file(GLOB sources "${PLUGBAY_SOURCES}/yaml-cpp/src/*.cpp")
compile_dependency(yaml-cpp "${PLUGBAY_SOURCES}/yaml-cpp/include" ${sources})
target_compile_definitions(yaml-cpp PUBLIC YAML_CPP_STATIC_DEFINE)

# As C++, so that its errors unwind through destructors.
file(GLOB sources "${PLUGBAY_SOURCES}/lua5.4/src/*.c")
list(FILTER sources EXCLUDE REGEX "/luac?\\.c$")
compile_dependency(lua_cpp "${PLUGBAY_SOURCES}/lua5.4/src" ${sources})
target_compile_definitions(lua_cpp PRIVATE LUA_CORE LUA_LIB)
add_library(lua::cpp ALIAS lua_cpp)

# find_package takes these for found.
foreach(package IN ITEMS boost cli11 fmt yaml-cpp)
  file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake" "")
  file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config-version.cmake"
    "set(PACKAGE_VERSION_COMPATIBLE TRUE)")
endforeach()
