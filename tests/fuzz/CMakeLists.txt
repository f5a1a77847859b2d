# fuzz_NAME.c becomes the libFuzzer program fuzz_NAME. scripts/fuzz builds and runs them.
file(GLOB targets CONFIGURE_DEPENDS "fuzz_*.c")
foreach(source ${targets})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE sfmirror_events)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(fuzz_grpc_frame PRIVATE "${PROJECT_SOURCE_DIR}/salesforce/http/grpc_frame.c")
