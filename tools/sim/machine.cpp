#include "tools/sim/machine.hpp"

#include <fmt/core.h>

#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

constexpr Millis reopening_delay = 200;
constexpr Millis checkpoint_pace = 10;

}  // namespace

Machine::Machine(World& world, std::string name, Volume first_volume)
    : volume(std::move(first_volume)), world_(world), due_(World::never) {
  config_.name = std::move(name);
}

void Machine::start() {
  config_ = world_.config_for(name());
  retired_ = false;
  const bool started = guard("recovery", [&] {
    node_ = std::make_unique<Node>(config_, disk(), *this);
    clients_ = std::make_unique<Clients>(*node_);
    world_.judge.started(*this);
  });
  if (started) due_ = world_.now();
}

void Machine::stop() {
  end_turn();
  if (is_up() && guard("a clean stop", [&] { node_->stop(); })) end(Ending::Crash);
}

void Machine::end(Ending ending) {
  if (is_up()) world_.figures.absorb(node_->status());
  node_.reset();
  world_.network.hang_up_all(*this, ending == Ending::PowerLoss);
  for (const Packet& packet : std::exchange(unread_, {})) world_.network.consume(packet);
  if (ending == Ending::PowerLoss) disk().lose_power(world_.random);
  disk().repair();
  paused_ = sync_may_fail_ = false;
  due_ = World::never;
  if (const auto clients = std::move(clients_)) clients->abandon();
}

void Machine::end_after(std::uint64_t operations, Ending ending) {
  armed_ending_ = ending;
  disk().halt_after(operations);
}

void Machine::fail_next_sync() {
  sync_may_fail_ = true;
  disk().fail_next_sync();
}

void Machine::resume() {
  paused_ = false;
  if (!is_up()) return;
  // Timers may fire before the sockets are read.
  if (world_.random.chance(50)) end_turn();
  for (Packet& packet : std::exchange(unread_, {})) deliver(std::move(packet));
  if (is_up()) schedule_turn(0);
}

bool Machine::attempt(FunctionRef<void()> work) {
  schedule_turn(0);
  return guard("a request", work);
}

void Machine::finish_checkpoints() {
  schedule_turn(0);
  guard("a checkpoint", [&] { disk().finish_work(); });
}

void Machine::send(const std::string& connection, Words command, OnReply on_reply) {
  clients_->send(connection, std::move(command), std::move(on_reply));
  schedule_turn(0);
}

void Machine::deliver(Packet packet) {
  if (paused_) return unread_.push_back(std::move(packet));
  if (!world_.network.consume(packet)) return;
  attempt([&] {
    if (packet.kind == Packet::Kind::Opened) return node_->link_opened(packet.link);
    if (packet.kind == Packet::Kind::Closed) return node_->link_closed(packet.link);
    node_->receive(packet.link, *packet.frame);
  });
}

void Machine::end_turn() {
  const bool committed = guard("a commit", [&] {
    clients_->execute();
    world_.judge.turn_ending(*this);
    node_->commit();
  });
  if (!committed) return;
  world_.judge.turn_ended(*this);
  due_ = World::never;
  clients_->release_replies();
  if (!guard("a checkpoint", [&] { step_checkpoints(); })) return;
  if (node_->has_left()) {
    world_.judge.left(*this);
    guard("a clean stop", [&] { node_->stop(); });
    end(Ending::Crash);
    retired_ = true;
    return;
  }
  const Millis idle = std::min(node_->idle_limit(), disk().has_work() ? checkpoint_pace : World::never);
  schedule_turn(clients_->has_ready_commands() ? 0 : std::max<Millis>(idle, 1));
}

Millis Machine::due() const { return paused_ ? World::never : due_; }

void Machine::act() { is_up() ? end_turn() : start(); }

Millis Machine::wall_time() { return World::epoch + world_.now() + skew; }
Millis Machine::steady_time() { return world_.now(); }
std::uint64_t Machine::random() { return world_.random.next(); }

void Machine::log(LogLevel /*level*/, std::string_view message) {
  if (world_.trace) world_.note(fmt::format("  {} logs: {}", name(), message));
}

LinkId Machine::dial(const std::string& peer_address) {
  return world_.network.dial(*this, world_.resolve(peer_address));
}
void Machine::send(LinkId link, Frame frame) { world_.network.send(link, std::move(frame)); }
std::size_t Machine::backlog(LinkId link) { return world_.network.backlog(link); }
void Machine::hang_up(LinkId link) { world_.network.hang_up(link); }

bool Machine::guard(std::string_view activity, FunctionRef<void()> work) {
  try {
    work();
    if (!disk().has_halted()) return true;
  } catch (const StorageError& error) {
    if (!disk().has_halted() && !sync_may_fail_ && !volume.corrupted && !(disk().is_limited() && !is_up())) {
      throw Violation(fmt::format("{} gave up on a sound disk during {}: {}", name(), activity, error.what()));
    }
    log(LogLevel::Error, error.what());
  }
  if (disk().has_halted()) {
    ++world_.figures.faults[fmt::format("struck during {}", activity)];
    end(armed_ending_);
  } else {
    end(Ending::Crash);
    due_ = world_.now() + reopening_delay;
  }
  return false;
}

void Machine::step_checkpoints() {
  while (disk().has_work() && !disk().has_halted() && world_.random.chance(world_.checkpoint_percent)) {
    disk().step_workers();
  }
}

void Machine::schedule_turn(Millis after) {
  due_ = std::min(due_, world_.now() + after + (slowness > 0 ? world_.random.between(0, slowness) : 0));
}

}  // namespace tally::sim
