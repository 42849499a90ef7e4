include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS tally)
install(FILES alerts.yml DESTINATION share/tally)

# find_package(tally) gives tally::crdt.
set_target_properties(tally_crdt PROPERTIES EXPORT_NAME crdt POSITION_INDEPENDENT_CODE ON)
install(TARGETS tally_crdt EXPORT tally-targets DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/crdt DESTINATION include/tally FILES_MATCHING PATTERN *.hpp)
install(EXPORT tally-targets NAMESPACE tally:: DESTINATION lib/cmake/tally)
write_basic_package_version_file(tally-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES tally-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tally-config-version.cmake DESTINATION lib/cmake/tally)

# Only the .deb has the service, since only it creates the service's user.
install(FILES tally.service DESTINATION lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES tally.conf DESTINATION /etc/tally COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tally)
set(CPACK_PACKAGE_CONTACT "The Tally project")
set(CPACK_PACKAGE_DESCRIPTION "Every node takes writes, through partitions and outages, and all converge.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
include(CPack)
