# The parsers are compiled in directly, which spares a sanitized build of the whole server.
set(net ${PROJECT_SOURCE_DIR}/net)
add_executable(fuzz_requests requests.cpp ${net}/request_parser.cpp ${net}/inline_request.cpp)
add_executable(fuzz_journal journal.cpp)
add_executable(fuzz_peer peer.cpp ${net}/peer_wire.cpp)
target_link_libraries(fuzz_requests PRIVATE tally::crdt fmt::fmt -fsanitize=fuzzer)
target_link_libraries(fuzz_journal PRIVATE tally::persist tally_memory_disk -fsanitize=fuzzer)
target_link_libraries(fuzz_peer PRIVATE tally::replica tally_memory_disk -fsanitize=fuzzer)
