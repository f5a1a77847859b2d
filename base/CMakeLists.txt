pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
sfmirror_library(base PkgConfig::CJSON PkgConfig::CRYPTO Threads::Threads m)
