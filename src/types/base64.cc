#include "types/base64.h"

#include <openssl/evp.h>

namespace headrace {
namespace {

using Coder = int (*)(unsigned char*, const unsigned char*, int);

int Run(Coder coder, std::string_view from, std::string& to) {
  return coder(reinterpret_cast<unsigned char*>(to.data()),
               reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
}

}  // namespace

std::string EncodeBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  Run(EVP_EncodeBlock, bytes, text);
  return text;
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = Run(EVP_DecodeBlock, text, bytes);
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=');
  if (size < padding) return std::nullopt;
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace headrace
