# Lua is built as C++, so that its errors unwind through destructors.
if(NOT TARGET lua::cpp)
  find_library(LUA_CPP_LIBRARY lua5.4-c++)
  find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4)
  if(NOT LUA_CPP_LIBRARY OR NOT LUA_INCLUDE_DIR)
    message(WARNING "Lua scripts will not run without Lua 5.4 for C++ (Debian: liblua5.4-dev)")
    return()
  endif()
  add_library(lua::cpp UNKNOWN IMPORTED)
  set_target_properties(lua::cpp PROPERTIES
    IMPORTED_LOCATION "${LUA_CPP_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${LUA_INCLUDE_DIR}")
endif()

foreach(part IN ITEMS globals driver)
  file(READ ${part}.lua ${part}_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part}.lua)
endforeach()
configure_file(lua_sources.hpp.in lua_sources.hpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
plugbay_add_plugin(lua_loader ${sources} JSON OUTPUT_DIRECTORY "${PLUGBAY_BUNDLED_DIR}/loaders")
target_include_directories(lua_loader PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(lua_loader PRIVATE lua::cpp)
set_target_properties(lua_loader PROPERTIES OUTPUT_NAME lua)
set_target_properties(lua_loader PROPERTIES UNITY_BUILD ${PLUGBAY_UNITY})
add_dependencies(bundled_plugins lua_loader)
