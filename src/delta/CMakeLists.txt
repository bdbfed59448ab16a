find_package(roaring REQUIRED)
find_package(ZLIB REQUIRED)
headrace_layer(delta COLD USES kernel LIBRARIES roaring::roaring ZLIB::ZLIB
  HOT file_list.cc partition_buffer.cc scan.cc statistics.cc)
