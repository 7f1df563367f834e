#pragma once

#include "dataflow/emit/modules.h"

namespace sluice::dataflow {

// The text of one module's body.
class Verilog {
 public:
  // Each is a port and what it is joined to.
  using Wiring = std::vector<std::pair<std::string, std::string>>;

  void declare(const std::string& signal, size_t bits = 1);
  void assign(const std::string& signal, const std::string& value);
  void comment(const std::string& text);

  // Its `clk` and `rst` are joined too, and a comment has its predicted resources.
  void instantiate(const Module& module, const Wiring& wiring);

  std::string text() const { return declarations_ + body_; }
  const Resources& resources() const { return resources_; }

 private:
  std::string declarations_;
  std::string body_;
  Resources resources_;
};

// Several streams on one port lie side by side.
void join_streams(Verilog::Wiring& wiring, const std::string& port,
                  const std::vector<std::string>& streams);

// The first is the lowest.
std::string concatenation(const std::vector<std::string>& signals);

// Such as "logic [7:0] name".
std::string declaration(const std::string& signal, size_t bits);

}  // namespace sluice::dataflow
