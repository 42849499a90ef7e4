tally_layer(net tally::replica OpenSSL::SSL spdlog::spdlog)
