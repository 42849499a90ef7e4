# Storage tests and fuzzers need the disk alone.
add_library(tally_memory_disk STATIC memory_disk.cpp)
target_link_libraries(tally_memory_disk PUBLIC tally::crdt)
