pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)

# Upstream inih fixes these options when it is compiled, to values that cut long lines. Debian's makes them variables.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::INIH)
check_c_source_compiles("
  #include <ini.h>
  int main(void) { return ini_use_stack + ini_allow_realloc + ini_max_line + ini_allow_inline_comments; }"
  INIH_HAS_RUNTIME_OPTIONS)
unset(CMAKE_REQUIRED_LIBRARIES)
if(NOT INIH_HAS_RUNTIME_OPTIONS)
  unset(INIH_HAS_RUNTIME_OPTIONS CACHE)
  message(FATAL_ERROR
    "This inih lacks the run-time options that sfmirror needs: ini_use_stack, ini_allow_realloc, ini_max_line and "
    "ini_allow_inline_comments. Debian adds them by a patch. Install libinih-dev from Debian or Ubuntu, or build inih "
    "from Debian's source package and put it on PKG_CONFIG_PATH.")
endif()

sfmirror_library(settings sfmirror_monitor PkgConfig::INIH)
