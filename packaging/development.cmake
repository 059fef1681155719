# What find_package() and pkg-config need.
include(CMakePackageConfigHelpers)

function(write_package_config folder runtime_headers runtime_archive json_archive)
  configure_file(PlugbayConfig.cmake.in "${folder}/PlugbayConfig.cmake" @ONLY)
  write_basic_package_version_file("${folder}/PlugbayConfigVersion.cmake"
    COMPATIBILITY SameMinorVersion)
endfunction()

function(install_pkg_config name)
  configure_file(${name}.pc.in ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc" DESTINATION lib/pkgconfig)
endfunction()

set(boost_version "${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}")

# The build folder serves as an installation too.
write_package_config("${PROJECT_BINARY_DIR}/lib/cmake/Plugbay" "${PROJECT_SOURCE_DIR}/host"
  [[${prefix}/host/libplugbay_runtime.a]] [[${prefix}/sdk/libplugbay_json.a]])
write_package_config("${CMAKE_CURRENT_BINARY_DIR}/Plugbay" [[${prefix}/include/plugbay-runtime]]
  [[${prefix}/lib/libplugbay_runtime.a]] [[${prefix}/lib/libplugbay_json.a]])
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/Plugbay" DESTINATION lib/cmake)
install_pkg_config(plugbay)

# On Windows the runtime's dependencies are built with it, so it is embedded from source.
if(UNIX)
  install(TARGETS plugbay_runtime DESTINATION lib)
  install(FILES $<TARGET_FILE:plugbay_json> DESTINATION lib)
  install(DIRECTORY ../host/ DESTINATION include/plugbay-runtime FILES_MATCHING PATTERN *.hpp
    REGEX "/host/(child|cli|control|testing|platform/[^/.]+)$" EXCLUDE)
  install_pkg_config(plugbay-json)
  install_pkg_config(plugbay-runtime)
endif()
