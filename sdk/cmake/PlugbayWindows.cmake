# With MinGW, links the compiler's libraries into a plugin or program, so that it needs no other DLL.
function(plugbay_stand_alone name)
  if(NOT MINGW)
    return()
  endif()
  target_sources(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/mingw_runtime.cpp")
  set_source_files_properties("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/mingw_runtime.cpp" PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_options(${name} PRIVATE -static LINKER:--gc-sections)
  foreach(symbol IN ITEMS
      __imp_TlsAlloc __imp_TlsFree _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)
    target_link_options(${name} PRIVATE "$<$<LINK_LANGUAGE:CXX>:LINKER:--wrap=${symbol}>")
  endforeach()
endfunction()
