#include "base/clock.h"
#include "connect/server/calls.h"

// What a client can ask of its streaming queries.
namespace headrace::connect {
namespace {

StreamingQueries::Timeout TimeoutOf(const Message& await) {
  if (!await.Has("timeout_ms")) return std::nullopt;
  return std::chrono::milliseconds(await.Int("timeout_ms"));
}

void ThrowIfFailed(StreamingQueries& streams, const QueryState& query) {
  if (query.error) throw streams.TakeFailure(query);
}

void WriteStatus(const QueryState& query, const Draft& out) {
  out.Set("status_message", query.error     ? "Terminated with exception: " + query.error->message()
                            : !query.active ? "Stopped"
                            : query.has_data ? "Processing new data"
                                             : "Waiting for data to arrive");
  out.Set("is_data_available", query.has_data).Set("is_trigger_active", query.has_data);
  out.Set("is_active", query.active);
}

void WriteInstance(const QueryState& query, const Draft& out) {
  out["id"].Set("id", query.id).Set("run_id", query.run_id);
  if (!query.name.empty()) out.Set("name", query.name);
}

}  // namespace

void AnswerStreamCommand(Request& request, const Message& command, const Draft& out) {
  StreamingQueries& streams = request.session().streams();
  const std::string run = command["query_id"].Text("run_id");
  const std::string_view kind = command.Which("command");
  const QueryState query = streams.Find(run);
  out["query_id"].CopyFrom(command["query_id"]);
  if (kind == "status") {
    WriteStatus(query, out["status"]);
  } else if (kind == "last_progress" || kind == "recent_progress") {
    for (const std::string& report : query.progress) {
      if (kind == "recent_progress" || &report == &query.progress.back())
        out["recent_progress"].AddText("recent_progress_json", report);
    }
  } else if (kind == "stop") {
    streams.Stop(run);
    streams.Await(run, {}, std::nullopt, request.stop());
  } else if (kind == "process_all_available") {
    const auto drained = [now = NowMicros()](const QueryState& state) {
      return state.drained_micros >= now;
    };
    ThrowIfFailed(streams, streams.Await(run, drained, std::nullopt, request.stop()));
  } else if (kind == "await_termination") {
    const QueryState later = streams.Await(run, {}, TimeoutOf(command[kind]), request.stop());
    ThrowIfFailed(streams, later);
    out[kind].Set("terminated", !later.active);
  } else if (kind == "explain") {
    out[kind].Set("result", query.plan);
  } else if (kind == "exception") {
    if (!query.error) return;
    const Error failure = streams.TakeFailure(query);
    out[kind].Set("error_class", failure.error_class());
    out[kind].Set("exception_message", fmt::format("StreamingQueryException: [{}] {}",
                                                   failure.error_class(), failure.message()));
  } else {
    throw command.Refusal("command", "command for a query");
  }
}

void AnswerStreamsCommand(Request& request, const Message& command, const Draft& out) {
  StreamingQueries& streams = request.session().streams();
  const std::string_view kind = command.Which("command");
  if (kind == "active") {
    for (const QueryState& query : streams.Active())
      WriteInstance(query, out[kind].Add("active_queries"));
  } else if (kind == "get_query") {
    for (const QueryState& query : streams.Active()) {
      if (query.id == command.Text(kind)) WriteInstance(query, out["query"]);
    }
  } else if (kind == "await_any_termination") {
    const auto ended = streams.AwaitAny(TimeoutOf(command[kind]), request.stop());
    if (ended) ThrowIfFailed(streams, *ended);
    out[kind].Set("terminated", ended.has_value());
  } else if (kind == "reset_terminated") {
    streams.ResetTerminated();
    out.Set(kind, true);
  } else {
    throw command.Refusal("command", "command for the queries");
  }
}

void ListenToStreams(Request& request, const Message& command, const Reply& reply) {
  constexpr std::string_view kResult = "streaming_query_listener_events_result";
  StreamingQueries& streams = request.session().streams();
  if (!command.Has("add_listener_bus_listener")) return streams.EndListening();
  streams.Listen(
      [&] {
        reply([&](const Draft& out) { out[kResult].Set("listener_bus_listener_added", true); });
      },
      [&](const QueryEvent& event) {
        reply([&](const Draft& out) {
          out[kResult]
              .Add("events")
              .Set("event_json", event.json)
              .Set("event_type", static_cast<int>(event.kind));
        });
      },
      request.stop());
}

}  // namespace headrace::connect
