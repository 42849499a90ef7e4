find_package(CLI11 REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tally ${sources})
target_link_libraries(tally PRIVATE tally::net CLI11::CLI11 OpenSSL::SSL spdlog::spdlog ${CSV_LIBRARY})
# Slow to compile, and run once.
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The sanitizers bring their own allocator.
if(NOT TALLY_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(tally PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
endif()

add_subdirectory(sim)
add_subdirectory(packaging)
