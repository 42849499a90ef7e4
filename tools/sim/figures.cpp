#include "tools/sim/figures.hpp"

#include <fmt/core.h>

namespace tally::sim {

void Figures::absorb(const Status& status) {
  reached["checkpoints"] += status.checkpoints;
  reached["repairs of damage"] += status.damage;
  reached["counter tombstones held"] += status.tombstones_held;
  reached["keys with two types"] += status.type_clashes;
}

Figures& Figures::operator+=(const Figures& other) {
  for (const auto count : {&Figures::runs, &Figures::steps, &Figures::writes, &Figures::checks, &Figures::expectations,
                           &Figures::messages, &Figures::bytes}) {
    this->*count += other.*count;
  }
  simulated += other.simulated;
  convergence += other.convergence;
  slowest_convergence = std::max(slowest_convergence, other.slowest_convergence);
  for (const auto& [fault, count] : other.faults) faults[fault] += count;
  for (const auto& [name, count] : other.reached) reached[name] += count;
  return *this;
}

std::string Figures::summary() const {
  std::string text;
  const auto row = [&](std::string_view label, const auto& value) {
    text += fmt::format("{:<32}{:>14}\n", label, value);
  };
  row("Steps", steps);
  row("Simulated time", fmt::format("{:.1f} s", static_cast<double>(simulated) / 1000));
  row("Writes", writes);
  row("Replies judged", checks);
  if (expectations != 0) row("Expectations met", expectations);
  row("Messages", messages);
  row("Bytes", bytes);
  row("Time to converge", fmt::format("{} ms", convergence / std::max<Millis>(static_cast<Millis>(runs), 1)));
  if (runs > 1) row("  at worst", fmt::format("{} ms", slowest_convergence));
  text += faults.empty() ? "No faults\n" : "Faults\n";
  for (const auto& [fault, count] : faults) row("  " + fault, count);
  text += "Reached\n";
  for (const auto& [name, count] : reached) {
    if (count != 0) row("  " + name, count);
  }
  return text;
}

}  // namespace tally::sim
