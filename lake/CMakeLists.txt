pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_library(ROARING_LIBRARY roaring REQUIRED)
sfmirror_library(lake sfmirror_state PkgConfig::CURL PkgConfig::ZSTD "${ROARING_LIBRARY}")
