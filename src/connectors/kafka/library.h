#pragma once

#include <librdkafka/rdkafka.h>

#include "base/library.h"

namespace headrace::connectors::kafka {

/// The functions of librdkafka, without their prefix.
struct Functions {
  Functions();

  Library library{"librdkafka.so.1"};
#define FUNCTION(name) \
  decltype(rd_kafka_##name)* name = library.Find<decltype(rd_kafka_##name)>("rd_kafka_" #name)
  decltype(rd_kafka_new)* create = library.Find<decltype(rd_kafka_new)>("rd_kafka_new");
  FUNCTION(AdminOptions_destroy);
  FUNCTION(AdminOptions_new);
  FUNCTION(AdminOptions_set_broker);
  FUNCTION(AdminOptions_set_request_timeout);
  FUNCTION(ConfigEntry_name);
  FUNCTION(ConfigEntry_value);
  FUNCTION(ConfigResource_configs);
  FUNCTION(ConfigResource_destroy);
  FUNCTION(ConfigResource_new);
  FUNCTION(DescribeConfigs);
  FUNCTION(DescribeConfigs_result_resources);
  FUNCTION(DescribeTopics);
  FUNCTION(DescribeTopics_result_topics);
  FUNCTION(TopicCollection_destroy);
  FUNCTION(TopicCollection_of_topic_names);
  FUNCTION(TopicDescription_error);
  FUNCTION(TopicDescription_name);
  FUNCTION(TopicDescription_topic_id);
  FUNCTION(Uuid_least_significant_bits);
  FUNCTION(Uuid_most_significant_bits);
  FUNCTION(conf_destroy);
  FUNCTION(conf_enable_sasl_queue);
  FUNCTION(conf_new);
  FUNCTION(conf_set);
  FUNCTION(conf_set_dr_msg_cb);
  FUNCTION(conf_set_error_cb);
  FUNCTION(conf_set_log_cb);
  FUNCTION(conf_set_oauthbearer_token_refresh_cb);
  FUNCTION(conf_set_opaque);
  FUNCTION(consume_batch);
  FUNCTION(consume_batch_queue);
  FUNCTION(consume_start);
  FUNCTION(consume_start_queue);
  FUNCTION(consume_stop);
  FUNCTION(destroy);
  FUNCTION(err2str);
  FUNCTION(error_code);
  FUNCTION(error_destroy);
  FUNCTION(event_destroy);
  FUNCTION(event_error);
  FUNCTION(flush);
  FUNCTION(header_get_all);
  FUNCTION(last_error);
  FUNCTION(message_destroy);
  FUNCTION(message_headers);
  FUNCTION(message_timestamp);
  FUNCTION(metadata);
  FUNCTION(metadata_destroy);
  FUNCTION(oauthbearer_set_token);
  FUNCTION(oauthbearer_set_token_failure);
  FUNCTION(offsets_for_times);
  FUNCTION(opaque);
  FUNCTION(poll);
  FUNCTION(produceva);
  FUNCTION(purge);
  FUNCTION(queue_destroy);
  FUNCTION(queue_new);
  FUNCTION(queue_poll);
  FUNCTION(sasl_background_callbacks_enable);
  FUNCTION(topic_destroy);
  FUNCTION(topic_name);
  FUNCTION(topic_new);
  FUNCTION(topic_partition_list_add);
  FUNCTION(topic_partition_list_destroy);
  FUNCTION(topic_partition_list_new);
#undef FUNCTION
};

/// Loads the library on the first call.
const Functions& rd();

}  // namespace headrace::connectors::kafka
