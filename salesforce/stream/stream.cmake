# What the streaming transports need: HTTP/2, TLS, and C code generated from the Pub/Sub API's messages.
pkg_check_modules(GRPC_PARTS REQUIRED IMPORTED_TARGET libnghttp2 libssl libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
  OUTPUT "${generated}/pubsub_wire.pb-c.c" "${generated}/pubsub_wire.pb-c.h"
  COMMAND "${PROTOC_C}" "--c_out=${generated}" pubsub_wire.proto
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}"
  DEPENDS "${CMAKE_CURRENT_LIST_DIR}/pubsub_wire.proto"
  VERBATIM)

target_sources(sfmirror_salesforce PRIVATE "${generated}/pubsub_wire.pb-c.c")
target_include_directories(sfmirror_salesforce SYSTEM PRIVATE "${generated}")
target_link_libraries(sfmirror_salesforce PRIVATE PkgConfig::GRPC_PARTS)
