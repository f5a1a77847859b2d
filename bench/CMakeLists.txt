pkg_check_modules(FLOOR_DATABASES REQUIRED IMPORTED_TARGET libpq sqlite3)

add_executable(update_floor update_floor.c)
target_link_libraries(update_floor PRIVATE sfmirror_base PkgConfig::FLOOR_DATABASES)
