#pragma once

#include <stdexcept>

#include "kernel/parquet/bytes.h"
#include "parquet_types.h"
#include "thrift/protocol/TCompactProtocol.h"

// Messages in Thrift's compact protocol.
namespace headrace::kernel::parquet {

namespace thrift = duckdb_apache::thrift;

template <class Message>
void AppendThrift(const Message& message, Bytes& out) {
  struct Output final : thrift::transport::TTransport {
    explicit Output(Bytes& to) : out(to) {}
    void write_virt(const uint8_t* bytes, uint32_t size) override {
      out.Append({reinterpret_cast<const char*>(bytes), size});
    }
    Bytes& out;
  };
  thrift::protocol::TCompactProtocolT<Output> protocol(std::make_shared<Output>(out));
  message.write(&protocol);
}

/// Takes a message off the start of `bytes`. Throws a std::exception if none is there.
template <class Message>
void TakeThrift(std::string_view& bytes, Message& message) {
  struct Input final : thrift::transport::TTransport {
    explicit Input(std::string_view& from) : rest(from) {}
    uint32_t read_virt(uint8_t* buffer, uint32_t size) override {
      if (size > rest.size()) throw std::runtime_error("a header is cut short");
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(buffer), size));
      return size;
    }
    std::string_view& rest;
  };
  const auto size_max = static_cast<int32_t>(std::min<size_t>(bytes.size(), INT32_MAX));
  thrift::protocol::TCompactProtocolT<Input> protocol(std::make_shared<Input>(bytes), size_max,
                                                      size_max);
  message.read(&protocol);
}

}  // namespace headrace::kernel::parquet
