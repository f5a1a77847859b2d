pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
sfmirror_library(cli sfmirror_engine PkgConfig::INIH PkgConfig::MICROHTTPD)

add_executable(sfmirror main.c)
target_link_libraries(sfmirror PRIVATE sfmirror_cli)
set_target_properties(sfmirror PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
