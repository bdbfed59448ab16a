#pragma once

#include "features/fields.h"

namespace headrace::server {

using features::Fields;
using features::Json;
using features::JsonText;
using features::ParseJson;

}  // namespace headrace::server
