/* gRPC framing, in pieces of a size that varies: framing the messages again gives the input back. */
#include "salesforce/http/grpc_frame.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GrpcSplitter splitter = {0};
    Buf framed = {0};
    GrpcSplit split = GRPC_SPLIT_EMPTY;
    size_t step = size % 13 + 1;
    for (size_t at = 0; at < size && split <= GRPC_SPLIT_INCOMPLETE; at += step) {
        grpc_splitter_add(&splitter, (Str){(const char *)data + at, size - at < step ? size - at : step});
        for (Str message; (split = grpc_splitter_next(&splitter, &message)) == GRPC_SPLIT_MESSAGE;)
            grpc_frame_add(&framed, message);
    }
    require(framed.len <= size && str_equal(buf_str(&framed), (Str){(const char *)data, framed.len}));
    require((split == GRPC_SPLIT_EMPTY) == (framed.len == size));
    grpc_splitter_free(&splitter);
    buf_free(&framed);
    return 0;
}
