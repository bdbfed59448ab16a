#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "connect/server/client_session.h"
#include "connect/server/execution.h"
#include "connect/server/listener.h"

namespace headrace::connect {

/// A Spark Connect server over one warehouse, while it lives.
class Service {
 public:
  using SessionMaker = std::function<std::shared_ptr<ClientSession>(const std::string& principal)>;
  /// The principal of a call that came to `port`. It throws to turn the call away.
  using Gate = std::function<std::string(const Responder& call, int port)>;

  /// `address` is as for Listener. `make_session` is called for each client. With no `gate`, all
  /// come in as the empty principal.
  Service(const std::string& address, SessionMaker make_session, Gate gate = {},
          const TlsIdentity& tls = {});
  ~Service();

  int port() const { return listener_.port(); }
  /// Stops the running operations of all clients.
  void InterruptAll();

 private:
  struct Operation {
    std::shared_ptr<Execution> execution;
    std::vector<std::string> tags;
  };
  struct Client {
    /// A response of `type` with the session's ids.
    Draft Blank(std::string_view type) const;

    std::string id;
    std::string server_id;
    std::shared_ptr<ClientSession> session;
    Execution::Clock::time_point last_call;
    std::map<std::string, Operation> operations;
  };
  using ClientPtr = std::shared_ptr<Client>;
  /// The principal, and the ids that the client chose.
  using Key = std::pair<std::string, std::string>;

  void Handle(std::string_view method, std::string_view bytes, Responder& responder);
  /// Opens a session only for a client that has had none: its statements may rely on a USE or a
  /// SET.
  ClientPtr ClientOf(std::string_view method, const Message& request, const Key& key);
  void ReleaseSession(const Message& request, const Key& key, Responder& responder);
  /// The caller holds the mutex.
  void RecordClosed(const Key& key);
  void ForgetIdle();

  void Execute(const ClientPtr& client, const Message& request, Responder& responder);
  std::shared_ptr<Execution> Find(Client& client, const std::string& operation_id);
  void Forget(Client& client, const std::string& operation_id);
  void Interrupt(Client& client, const Message& request, const Draft& response);

  SessionMaker make_session_;
  Gate gate_;
  /// Guards the clients and all in them. Nothing is destroyed under it, as that waits for work.
  std::mutex mutex_;
  std::map<Key, ClientPtr> clients_;
  /// The latest sessions that were released or have expired, oldest first.
  std::deque<Key> closed_;
  Listener listener_;
};

}  // namespace headrace::connect
