find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The runtime, for the program and for programs that embed it.
file(GLOB runtime_sources CONFIGURE_DEPENDS
  journal/*.cpp kernel/*.cpp loader/*.cpp manifest/*.cpp runtime/*.cpp schema/*.cpp text/*.cpp
  platform/posix/*.cpp)
add_library(plugbay_runtime STATIC ${runtime_sources})
add_library(Plugbay::runtime ALIAS plugbay_runtime)
target_include_directories(plugbay_runtime PUBLIC .)
target_include_directories(plugbay_runtime SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(plugbay_runtime PRIVATE BOOST_DLL_USE_STD_FS BOOST_REGEX_STANDALONE)
target_link_libraries(plugbay_runtime
  PUBLIC Plugbay::json Threads::Threads
  PRIVATE fmt::fmt yaml-cpp ${CMAKE_DL_LIBS})

file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp control/*.cpp)
add_executable(plugbay ${program_sources})
target_compile_definitions(plugbay PRIVATE PLUGBAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugbay PRIVATE Plugbay::runtime CLI11::CLI11 fmt::fmt)
