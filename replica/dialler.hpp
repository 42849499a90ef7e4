#pragma once

#include <map>
#include <string>
#include <vector>

#include "crdt/function_ref.hpp"
#include "replica/membership.hpp"

namespace tally {

/// Decides when to dial which address: every member that is not linked, and the seeds.
class Dialler {
 public:
  Dialler(const Config& config, const Membership& membership);

  /// The addresses to dial now. Each is then in use until `ended`.
  std::vector<std::string> due(Millis now, FunctionRef<bool(const std::string& name)> needs_link);
  /// The link that was dialled to this address has ended, or never opened.
  void ended(const std::string& address, bool reached_a_peer, Millis now);
  /// Dials everything again at once.
  void hurry();

 private:
  struct Attempts {
    bool in_use = false;
    Millis next = 0;
    Millis pause = 0;
  };

  const Config& config_;
  const Membership& membership_;
  std::map<std::string, Attempts> attempts_;
  bool started_ = false;
};

}  // namespace tally
