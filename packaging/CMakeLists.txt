include(GNUInstallDirs)

add_executable(sfmirror_generate generate.c generate_completion.c generate_man.c generate_reference.c)
target_link_libraries(sfmirror_generate PRIVATE sfmirror_cli)

add_custom_command(OUTPUT sfmirror.1 COMMAND sfmirror_generate man > sfmirror.1 DEPENDS sfmirror_generate)
add_custom_command(OUTPUT sfmirror.bash COMMAND sfmirror_generate completion > sfmirror.bash DEPENDS sfmirror_generate)
add_custom_target(manuals ALL DEPENDS sfmirror.1 sfmirror.bash)

set(reference -DGENERATOR=$<TARGET_FILE:sfmirror_generate> "-DDOC=${PROJECT_SOURCE_DIR}/docs/settings.md"
              -P "${CMAKE_CURRENT_SOURCE_DIR}/reference.cmake")
add_custom_target(reference COMMAND "${CMAKE_COMMAND}" -DUPDATE=ON ${reference} DEPENDS sfmirror_generate)
if(SFMIRROR_TESTS)
  add_test(NAME packaging_reference COMMAND "${CMAKE_COMMAND}" ${reference})
  add_test(NAME packaging_install
           COMMAND "${PROJECT_SOURCE_DIR}/tests/unit/cli/check_install.sh" "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}")
endif()

install(TARGETS sfmirror)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sfmirror.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sfmirror.bash" RENAME sfmirror
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(DIRECTORY ../docs ../examples TYPE DOC)
install(FILES ../README.md TYPE DOC)

# The units name the program's path, which is known only at install time: --prefix and CPack both change it.
install(CODE "
  get_filename_component(BINDIR \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  get_filename_component(BINDIR \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE BASE_DIR \"\${BINDIR}\")
  set(TEMPLATE \"${CMAKE_CURRENT_SOURCE_DIR}/sfmirror.service.in\")
  set(FOLDER \"${CMAKE_CURRENT_BINARY_DIR}\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/units.cmake\")")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sfmirror.service" "${CMAKE_CURRENT_BINARY_DIR}/sfmirror@.service"
        DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sfmirror project")
set(CPACK_PACKAGE_DESCRIPTION "sfmirror loads a Salesforce org's objects into tables, and keeps them
current from Change Data Capture, in whole transactions and exactly once.")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
