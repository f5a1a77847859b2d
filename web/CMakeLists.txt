pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
sfmirror_library(web sfmirror_check PkgConfig::MICROHTTPD PkgConfig::CRYPTO)

file(GLOB_RECURSE page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake")
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/page.c")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page" "-DOUTPUT=${embedded}" -P "${embed}"
  DEPENDS ${page} "${embed}"
  VERBATIM)
target_sources(sfmirror_web PRIVATE "${embedded}")
