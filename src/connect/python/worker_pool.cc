#include "connect/python/worker_pool.h"

#include "base/text.h"
#include "sql/parser.h"
#include "types/schema_json.h"

namespace headrace::connect {
namespace {

/// A worker has no parser of its own for the schemas that a stateful processor gives as DDL.
void AnswerSchema(PythonProcess& worker, const std::string& text) {
  try {
    worker.Send({"result", SchemaToJson(sql::ParseSchema(text))});
  } catch (const Error& error) {
    worker.Send({"error", error.ToString()});
  }
}

}  // namespace

void WorkerPool::SetImportPath(const std::vector<std::string>& folders) {
  const std::lock_guard lock(mutex_);
  import_path_ = JoinText(folders, "\n");
}

std::string WorkerPool::Call(std::string_view call, std::string_view function,
                             std::string_view arguments) {
  std::unique_ptr<PythonProcess> worker = Take();
  worker->Send({import_path(), call, function, arguments});
  std::vector<std::string> reply = worker->Receive();
  for (; reply[0] == "parse"; reply = worker->Receive()) AnswerSchema(*worker, reply.at(1));
  Return(std::move(worker));
  return ResultOf(std::move(reply));
}

std::unique_ptr<PythonProcess> WorkerPool::Take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return std::make_unique<PythonProcess>("headrace._worker", mounts_);
  std::unique_ptr<PythonProcess> worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

void WorkerPool::Return(std::unique_ptr<PythonProcess> worker) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
}

std::string WorkerPool::import_path() {
  const std::lock_guard lock(mutex_);
  return import_path_;
}

std::string ResultOf(std::vector<std::string> reply) {
  if (reply[0] != "result") throw Error("PYTHON_EXCEPTION", "{}", reply.at(1));
  return std::move(reply.at(1));
}

}  // namespace headrace::connect
