cmake_minimum_required(VERSION 3.18)
project(sfmirror VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Keeps PostgreSQL or SQLite tables equal to a Salesforce org")

option(SFMIRROR_TESTS "Build the unit tests, which need cmocka" OFF)
option(SFMIRROR_WERROR "Treat warnings as errors" OFF)
set(SFMIRROR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE SFMIRROR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla)
if(SFMIRROR_WERROR)
  add_compile_options(-Werror)
endif()
if(SFMIRROR_SANITIZE)
  add_compile_options(-fsanitize=${SFMIRROR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${SFMIRROR_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# One library a folder. Each links only to the folders that it may include, so the linker keeps the layers.
function(sfmirror_library name)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.c")
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(sfmirror_${name} STATIC ${sources})
  target_include_directories(sfmirror_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(sfmirror_${name} PUBLIC ${ARGN})
endfunction()

foreach(folder base schema events salesforce sinks engine cli)
  add_subdirectory(${folder})
endforeach()

if(SFMIRROR_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()

add_subdirectory(packaging)
