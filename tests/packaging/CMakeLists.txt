# A project of its own, which test_packages.py builds against an installed Tally.
cmake_minimum_required(VERSION 3.25)
project(UsesTally LANGUAGES CXX)

find_package(tally 0.1 REQUIRED)
add_executable(add_wins add_wins.cpp)
target_link_libraries(add_wins PRIVATE tally::crdt)
