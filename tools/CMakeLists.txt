find_package(CLI11 REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tally ${sources})
target_link_libraries(tally PRIVATE tally::net CLI11::CLI11 OpenSSL::SSL spdlog::spdlog ${CSV_LIBRARY})
# These spend their time waiting for a node, and compile much faster together.
set(client_sources backup call cleanup client cluster demo inspect like_queries likes local_cluster membership status)
list(TRANSFORM client_sources REPLACE ".+" "cli/\\0.cpp")
set_source_files_properties(${client_sources} PROPERTIES UNITY_GROUP clients)
set(transfer_sources export import import_json json piece)
list(TRANSFORM transfer_sources REPLACE ".+" "cli/\\0.cpp")
set_source_files_properties(${transfer_sources} PROPERTIES UNITY_GROUP transfers)
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(tally PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
target_compile_options(tally PRIVATE $<$<CONFIG:Release>:-O1>)
# Slow to compile, and run once.
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The sanitizers bring their own allocator.
if(NOT TALLY_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_sources(tally PRIVATE allocator.cpp)
  target_link_libraries(tally PRIVATE mimalloc)
  set_source_files_properties(cli/serve.cpp PROPERTIES COMPILE_DEFINITIONS TALLY_MIMALLOC)
endif()

add_subdirectory(sim)
add_subdirectory(packaging)
