pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.85)
find_library(CSV_LIBRARY csv REQUIRED)
sfmirror_library(salesforce sfmirror_events PkgConfig::CURL "${CSV_LIBRARY}")
include("${CMAKE_CURRENT_SOURCE_DIR}/stream/stream.cmake")
