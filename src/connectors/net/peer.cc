#include "connectors/net/peer.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>

#include "base/error.h"

namespace headrace::connectors {
namespace {

/// Asks the kernel who owns the client's end of the connection; see sock_diag(7).
std::optional<uid_t> OwnerOf(const std::string& address, int port, int server_port) {
  const bool is_v6 = address.find(':') != std::string::npos;
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST};
  request.body.sdiag_family = is_v6 ? AF_INET6 : AF_INET;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = htons(port);
  id.idiag_dport = htons(server_port);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  if (::inet_pton(request.body.sdiag_family, address.c_str(), id.idiag_src) != 1)
    return std::nullopt;
  ::inet_pton(request.body.sdiag_family, is_v6 ? "::1" : "127.0.0.1", id.idiag_dst);

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const int kernel = ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  const bool is_answered = ::send(kernel, &request, sizeof request, 0) == sizeof request &&
                           ::recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer;
  ::close(kernel);
  // A socket that its process has closed has no inode, and may be reported as root's.
  if (!is_answered || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      answer.body.idiag_inode == 0 || answer.body.idiag_state == TCP_LISTEN)
    return std::nullopt;
  return answer.body.idiag_uid;
}

}  // namespace

void RequireOwnAccount(const std::string& peer_address, int peer_port, int own_port) {
  const std::optional<uid_t> owner = OwnerOf(peer_address, peer_port, own_port);
  if (owner == ::geteuid()) return;
  throw Error("PERMISSION_DENIED",
              "a server with no users serves only the account that started it, and {}",
              owner ? "this call is from another" : "the system does not tell whose call this is")
      .Hint(
          "to let others in, run CREATE USER in `headrace sql`, and then `headrace token create "
          "USER`");
}

}  // namespace headrace::connectors
