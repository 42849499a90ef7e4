find_package(doctest REQUIRED)

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS TALLY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One doctest program per folder. Tests spend longer compiling than running, so they are not optimised.
function(tally_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_compile_options(test_${folder} PRIVATE -O0)
  target_link_libraries(test_${folder} PRIVATE test_main ${ARGN})
  add_test(NAME ${folder} COMMAND test_${folder})
endfunction()
tally_test(crdt tally::crdt)
tally_test(persist tally::persist tally_memory_disk)
tally_test(sim tally_sim)
set_tests_properties(sim PROPERTIES LABELS slow)
tally_test(commands tally::replica tally_memory_disk)
tally_test(net tally::net)

add_subdirectory(fuzz)
