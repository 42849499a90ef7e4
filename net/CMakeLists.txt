tally_layer(net tally::replica OpenSSL::SSL spdlog::spdlog)
# Slow to compile, and run only at the start.
set_source_files_properties(server.cpp server_plan.cpp PROPERTIES COMPILE_OPTIONS -O1)
