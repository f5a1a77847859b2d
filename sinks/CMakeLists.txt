pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.38)
sfmirror_library(sinks sfmirror_schema PkgConfig::LIBPQ PkgConfig::SQLITE)

file(GLOB migrations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/migrations/*/*.sql")
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_migrations.cmake")
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/migrations.c")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/migrations" "-DOUTPUT=${embedded}" -P "${embed}"
  DEPENDS ${migrations} "${embed}"
  VERBATIM)
target_sources(sfmirror_sinks PRIVATE "${embedded}")
