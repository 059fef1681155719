# The .deb and the .tar.gz.
set(CPACK_GENERATOR TGZ)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_NAME plugbay)
string(TOLOWER "plugbay-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_VENDOR Plugbay)
set(CPACK_PACKAGE_CONTACT "Plugbay project <plugbay@plugbay.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "host for AI agents and tools as native plugins")
set(CPACK_PACKAGE_DESCRIPTION "\
Plugbay runs the plugins that a YAML manifest names on a message bus. It
journals every message, and swaps in new builds without losing mail or state.

This package holds the program, its bundled plugins, the SDK for writing
plugins, and the runtime as a library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/open_folders.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake (>= 3.25), ninja-build | make, python3")
# Boost is only suggested, since installing one release of its headers removes any other.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost${boost_version}-dev, libfmt-dev, libyaml-cpp-dev, \
pkgconf, cargo, golang-go, bash-completion")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_SOURCE_DIR}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
