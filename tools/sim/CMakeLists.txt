# Storage tests and fuzzers need the disk alone.
add_library(tally_memory_disk STATIC memory_disk.cpp)
target_link_libraries(tally_memory_disk PUBLIC tally::crdt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX memory_disk)
add_library(tally_sim STATIC ${sources})
target_link_libraries(tally_sim PUBLIC tally_memory_disk tally::net)
target_link_libraries(tally PRIVATE tally_sim)
