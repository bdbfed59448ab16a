#include "connect/server/service.h"

#include <algorithm>

#include "base/uuid.h"
#include "base/warning_list.h"
#include "connect/server/calls.h"

namespace headrace::connect {
namespace {

constexpr std::string_view kMethods[] = {
    "ExecutePlan", "ReattachExecute", "ReleaseExecute", "AnalyzePlan",  "Config",
    "Interrupt",   "ReleaseSession",  "AddArtifacts",   "CloneSession", "GetStatus"};
constexpr auto kSessionIdleMax = std::chrono::hours(1);
constexpr auto kDetachedMax = std::chrono::minutes(5);
constexpr size_t kClosedMax = 1000;

Error SessionLost(std::string_view condition, const std::string& id, std::string_view cause) {
  return Error(fmt::format("INVALID_HANDLE.{}", condition),
               "the session {} {}, so this call was not run", Excerpt(id), cause)
      .Hint("start a new session, and repeat its USE and SET statements and temporary views");
}

}  // namespace

Draft Service::Client::Blank(std::string_view type) const {
  return Draft(type).Set("session_id", id).Set("server_side_session_id", server_id);
}

Service::Service(const std::string& address, SessionMaker make_session, Gate gate,
                 const TlsIdentity& tls)
    : make_session_(std::move(make_session)),
      gate_(std::move(gate)),
      listener_(address, kMethods, std::bind_front(&Service::Handle, this), tls) {}

Service::~Service() { InterruptAll(); }

void Service::InterruptAll() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, client] : clients_) {
    for (const auto& [operation_id, operation] : client->operations)
      operation.execution->Interrupt();
  }
}

void Service::Handle(std::string_view method, std::string_view bytes, Responder& responder) {
  const std::string principal = gate_ ? gate_(responder, port()) : "";
  const Message request = Message::Parse(fmt::format("{}Request", method), bytes);
  ForgetIdle();
  const Key key(principal,
                request.Text("session_id") + " " + request["user_context"].Text("user_id"));
  if (method == "ReleaseSession") return ReleaseSession(request, key, responder);
  const ClientPtr client = ClientOf(method, request, key);
  if (method == "ExecutePlan") return Execute(client, request, responder);
  if (method == "ReattachExecute") {
    const auto execution = Find(*client, request.Text("operation_id"));
    if (!execution) throw Error("INVALID_HANDLE.OPERATION_NOT_FOUND", "there is no such operation");
    return execution->Stream(request.TextIfAny("last_response_id"), responder);
  }

  const Draft response = client->Blank(fmt::format("{}Response", method));
  if (method == "AnalyzePlan") {
    Request context(*client->session, request["user_context"]);
    AnswerAnalysis(context, request, response);
  } else if (method == "Config") {
    Request context(*client->session, request["user_context"]);
    WarningList warnings;
    const WarningScope scope(warnings.listener());
    AnswerConfig(context, request["operation"], response);
    // A service without a gate serves a child process, which shares its standard error.
    for (const std::string& text : gate_ ? warnings.Take() : std::vector<std::string>())
      response.AddText("warnings", text);
  } else if (method == "Interrupt") {
    Interrupt(*client, request, response);
  } else if (method == "ReleaseExecute" && request.Has("release_all")) {
    Forget(*client, request.Text("operation_id"));
  } else if (method == "ReleaseExecute") {
    const auto execution = Find(*client, request.Text("operation_id"));
    if (execution) execution->Release(request["release_until"].Text("response_id"));
  } else {
    throw Unsupported(fmt::format("the call {}", method));
  }
  responder.Send(response.Serialize());
}

Service::ClientPtr Service::ClientOf(std::string_view method, const Message& request,
                                     const Key& key) {
  const std::string id = request.Text("session_id");
  const std::string observed = request.Text("client_observed_server_side_session_id");
  const std::lock_guard lock(mutex_);
  auto found = clients_.find(key);
  if (found == clients_.end()) {
    if (std::ranges::count(closed_, key) > 0)
      throw SessionLost("SESSION_CLOSED", id, "was released, or was idle for an hour");
    if (method == "ReattachExecute" || method == "ReleaseExecute")
      throw SessionLost("SESSION_NOT_FOUND", id, "is unknown");
    if (observed.empty()) {
      const auto client = std::make_shared<Client>(id, NewUuid(), make_session_(key.first));
      found = clients_.emplace(key, client).first;
    }
  }
  if (found == clients_.end() || (!observed.empty() && observed != found->second->server_id))
    throw SessionLost("SESSION_CHANGED", id, "is gone, as after a restart of the server");
  found->second->last_call = Execution::Clock::now();
  return found->second;
}

void Service::ReleaseSession(const Message& request, const Key& key, Responder& responder) {
  std::unique_lock lock(mutex_);
  const auto released = clients_.extract(key);
  const ClientPtr client =
      released ? released.mapped() : std::make_shared<Client>(request.Text("session_id"));
  for (const auto& [id, operation] : client->operations) operation.execution->Interrupt();
  if (released && !request.Bool("allow_reconnect")) RecordClosed(key);
  lock.unlock();
  responder.Send(client->Blank("ReleaseSessionResponse").Serialize());
}

void Service::RecordClosed(const Key& key) {
  if (closed_.size() == kClosedMax) closed_.pop_front();
  closed_.push_back(key);
}

void Service::ForgetIdle() {
  std::vector<std::shared_ptr<void>> forgotten;
  const std::lock_guard lock(mutex_);
  const auto now = Execution::Clock::now();
  std::erase_if(clients_, [&](const auto& entry) {
    Client& client = *entry.second;
    std::erase_if(client.operations, [&](const auto& operation) {
      if (!operation.second.execution->IsDetachedSince(now - kDetachedMax)) return false;
      forgotten.push_back(operation.second.execution);
      return true;
    });
    if (!client.operations.empty()) client.last_call = now;
    if (now - client.last_call < kSessionIdleMax) return false;
    if (!client.session->streams().Active().empty()) return false;
    forgotten.push_back(entry.second);
    RecordClosed(entry.first);
    return true;
  });
}

void Service::Execute(const ClientPtr& client, const Message& request, Responder& responder) {
  const std::string id = request.TextIfAny("operation_id").value_or(NewUuid());
  const bool reattachable = std::ranges::any_of(
      request.List("request_options"),
      [](const Message& option) { return option["reattach_options"].Bool("reattachable"); });
  const auto blank = [id, ids = Client{client->id, client->server_id}] {
    return ids.Blank("ExecutePlanResponse").Set("operation_id", id);
  };
  const auto work = [request, reattachable, session = client->session](
                        const Reply& reply, const std::stop_token& stop) {
    Request context(*session, request["user_context"], stop);
    const Message plan = request["plan"];
    if (plan.Has("root")) {
      ExecuteRelation(context, plan["root"], reply);
    } else if (plan.Has("command")) {
      ExecuteCommand(context, plan["command"], reply);
    } else {
      throw plan.Refusal("op_type", "kind of plan");
    }
    if (reattachable) reply([](const Draft& out) { out["result_complete"]; });
  };

  std::unique_lock lock(mutex_);
  if (client->operations.contains(id)) {
    throw Error("INVALID_HANDLE.OPERATION_ALREADY_EXISTS", "the operation {} has been sent before",
                id);
  }
  const auto execution = std::make_shared<Execution>(blank, work);
  client->operations.emplace(id, Operation{execution, request.Texts("tags")});
  lock.unlock();
  try {
    execution->Stream(std::nullopt, responder);
  } catch (const Error&) {
    if (!reattachable) Forget(*client, id);
    throw;
  }
  if (!reattachable) Forget(*client, id);
}

std::shared_ptr<Execution> Service::Find(Client& client, const std::string& operation_id) {
  const std::lock_guard lock(mutex_);
  const auto found = client.operations.find(operation_id);
  return found == client.operations.end() ? nullptr : found->second.execution;
}

void Service::Forget(Client& client, const std::string& operation_id) {
  const auto execution = Find(client, operation_id);
  if (execution) execution->Interrupt();
  const std::lock_guard lock(mutex_);
  client.operations.erase(operation_id);
}

void Service::Interrupt(Client& client, const Message& request, const Draft& response) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, operation] : client.operations) {
    const bool chosen = request.Has("operation_id") ? id == request.Text("operation_id")
                        : request.Has("operation_tag")
                            ? std::ranges::count(operation.tags, request.Text("operation_tag")) > 0
                            : true;
    if (chosen && operation.execution->Interrupt()) response.AddText("interrupted_ids", id);
  }
}

}  // namespace headrace::connect
