sfmirror_library(cli sfmirror_web)

add_executable(sfmirror main.c)
target_link_libraries(sfmirror PRIVATE sfmirror_cli)
set_target_properties(sfmirror PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
