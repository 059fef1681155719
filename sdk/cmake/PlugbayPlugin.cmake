# plugbay_add_plugin(NAME SOURCE... [JSON] [OUTPUT_DIRECTORY DIR])
#
# Builds NAME.so into DIR, by default plugins/ in the build folder. JSON links Boost.JSON, which
# <plugbay/json.hpp>, <plugbay/config.hpp> and <plugbay/tool.hpp> need.
function(plugbay_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "JSON" "OUTPUT_DIRECTORY" "")
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/plugins")
  endif()

  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE Plugbay::sdk)
  if(arg_JSON)
    if(NOT TARGET Plugbay::json)
      message(FATAL_ERROR "${name} needs C++ and Boost 1.81 or later (Debian: libboost1.81-dev)")
    endif()
    target_link_libraries(${name} PRIVATE Plugbay::json)
  endif()
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY "${arg_OUTPUT_DIRECTORY}"
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)

  # With one exported symbol and no unique ones, the library can be unmapped.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${name} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map"
      LINKER:--gc-sections)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
      # A shared libc++ would bind half of its exception handling to the host's libstdc++.
      include(CheckCXXSymbolExists)
      check_cxx_symbol_exists(_LIBCPP_VERSION cstddef PLUGBAY_USES_LIBCXX)
      target_link_options(${name} PRIVATE $<$<BOOL:${PLUGBAY_USES_LIBCXX}>:-static-libstdc++>)
    endif()
  endif()
  plugbay_stand_alone(${name})
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/PlugbayWindows.cmake")
