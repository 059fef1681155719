foreach(file IN ITEMS openapi.json dashboard/index.html dashboard/style.css dashboard/page.js
    dashboard/graph.js dashboard/agents.js dashboard/talk.js dashboard/lists.js dashboard/main.js)
  cmake_path(GET file STEM name)
  file(READ ${file} ${name}_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(assets.hpp.in assets.hpp @ONLY)

team_plugin(${CMAKE_CURRENT_SOURCE_DIR} team_gateway $<$<BOOL:${WIN32}>:ws2_32 mswsock>)
target_include_directories(http PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# The two files that use Beast are a unit of their own, so that the halves compile side by side.
set_target_properties(http PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources http SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP routes)
set_source_files_properties(connection.cpp server.cpp PROPERTIES UNITY_GROUP server)
