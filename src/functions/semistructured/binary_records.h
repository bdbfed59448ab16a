#pragma once

#include <string>

#include "formats/from_bytes.h"
#include "kernel/expr.h"

// Calls that read and write binary records. `key` tells apart calls that do different things.
namespace headrace::functions {

kernel::ExprPtr DecodeEach(const kernel::CallKey& key, const kernel::ExprPtr& bytes,
                           formats::BytesDecoderPtr decoder);
kernel::ExprPtr EncodeEach(const kernel::CallKey& key, const kernel::ExprPtr& value,
                           formats::BytesEncoderPtr encoder);

}  // namespace headrace::functions
