tally_layer(net tally::replica OpenSSL::SSL spdlog::spdlog)
# Slow to compile, and run only at the start.
set_source_files_properties(server.cpp server_plan.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The files of the dashboard, as string literals.
file(GLOB assets CONFIGURE_DEPENDS http/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set(asset_rows "")
foreach(asset ${assets})
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} text)
  string(APPEND asset_rows "    {\"${name}\", R\"asset(${text})asset\"},\n")
endforeach()
configure_file(http/assets.cpp.in assets.cpp @ONLY)
target_sources(tally_net PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)

# These are small, and compile much faster together.
file(GLOB http_sources http/*.cpp)
list(FILTER http_sources EXCLUDE REGEX "/(json|wire)\\.cpp$")
set_source_files_properties(${http_sources} base64.cpp relay.cpp PROPERTIES UNITY_GROUP http)
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(tally_net PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
