sfmirror_library(verify sfmirror_run PkgConfig::SQLITE)
