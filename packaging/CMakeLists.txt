# A project that embeds the runtime by add_subdirectory() installs and packs nothing of Plugbay's.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The program finds its files from its own place (host/loader/installation.cpp), so these folders
# are the same under every prefix, and are not those of GNUInstallDirs.
install(TARGETS plugbay DESTINATION bin)
install(DIRECTORY "${PLUGBAY_BUNDLED_DIR}/" DESTINATION lib/plugbay)
install(DIRECTORY ../sdk DESTINATION share/plugbay
  REGEX "/(target|build|dist|__pycache__|\\.plugbay|\\.[a-z]+_cache|[^/]+\\.egg-info)$" EXCLUDE)
install(FILES ../README.md DESTINATION share/doc/plugbay)
install(FILES ../CHANGELOG.md DESTINATION share/doc/plugbay OPTIONAL)
install(DIRECTORY ../docs ../configs DESTINATION share/doc/plugbay PATTERN .plugbay EXCLUDE)

# CMake strips only what it installs as a target.
install(CODE "
  if(CMAKE_INSTALL_DO_STRIP)
    foreach(file IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
      if(file MATCHES [[/lib/plugbay/.*\\${CMAKE_SHARED_MODULE_SUFFIX}$]])
        execute_process(COMMAND [[${CMAKE_STRIP}]] --strip-unneeded \"\$ENV{DESTDIR}\${file}\"
                        COMMAND_ERROR_IS_FATAL ANY)
      endif()
    endforeach()
  endif()")

if(UNIX)
  install(FILES completions/plugbay.bash DESTINATION share/bash-completion/completions RENAME plugbay)
  install(FILES completions/plugbay.fish DESTINATION share/fish/vendor_completions.d)
  # Debian's zsh looks in the first under /usr, and in the second under /usr/local.
  install(FILES completions/plugbay.zsh DESTINATION share/zsh/vendor-completions RENAME _plugbay)
  install(FILES completions/plugbay.zsh DESTINATION share/zsh/site-functions RENAME _plugbay)
  install(FILES plugbay@.service DESTINATION lib/systemd/system)
endif()

# The program writes its own man page, so it must be able to run here.
if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  set(man_page "${CMAKE_CURRENT_BINARY_DIR}/plugbay.1.gz")
  add_custom_command(OUTPUT "${man_page}" DEPENDS plugbay VERBATIM
    COMMAND plugbay --man-page > plugbay.1
    COMMAND gzip -9nf plugbay.1)
  add_custom_target(man_page ALL DEPENDS "${man_page}")
  install(FILES "${man_page}" DESTINATION share/man/man1)
endif()

include(development.cmake)
include(packages.cmake)
