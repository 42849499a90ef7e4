#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crdt/function_ref.hpp"
#include "crdt/version_vector.hpp"
#include "replica/node.hpp"
#include "tools/sim/clients.hpp"
#include "tools/sim/memory_disk.hpp"
#include "tools/sim/network.hpp"

namespace tally::sim {

/// A disk, and what is known of its past.
struct Volume {
  std::unique_ptr<MemoryDisk> disk = std::make_unique<MemoryDisk>();
  /// What its node held at the end of its last turn. Clients and peers may have been told, so all of it must stay.
  VersionVector promised;
  /// Its bytes were changed on purpose, so it may report damage and lose what it promised.
  bool corrupted = false;

  [[nodiscard]] Volume copy() const { return {disk->copy(), promised, corrupted}; }
};

/// One computer, with the part that the server plays for a real node: it feeds the node, ends its turns, and opens it
/// again after a storage error.
class Machine : public Host {
 public:
  enum class Ending : std::uint8_t { Crash, PowerLoss };

  Machine(World& world, std::string name, Volume first_volume);

  [[nodiscard]] const std::string& name() const { return config_.name; }
  [[nodiscard]] const std::string& peer_address() const { return config_.peer_address; }
  [[nodiscard]] bool is_up() const { return node_ != nullptr; }
  [[nodiscard]] bool is_running() const { return is_up() && !paused_; }
  /// It has left the cluster, and nothing but a `start` step brings it back.
  [[nodiscard]] bool is_retired() const { return retired_; }
  /// These two need the machine to be up.
  [[nodiscard]] Node& node() { return *node_; }
  [[nodiscard]] Clients& clients() { return *clients_; }
  [[nodiscard]] MemoryDisk& disk() { return *volume.disk; }

  void start();
  void stop();
  void end(Ending ending);
  /// Ends the machine in the midst of whatever makes a further disk operation after these.
  void end_after(std::uint64_t operations, Ending ending);
  void fail_next_sync();
  void pause() { paused_ = true; }
  void resume();

  /// Runs `work` as part of the node's present turn. False if the disk failed, which takes the node down.
  bool attempt(FunctionRef<void()> work);
  void finish_checkpoints();
  /// Queues a command for the next turn. The machine must be up.
  void send(const std::string& connection, Words command, OnReply on_reply);
  void deliver(Packet packet);
  void end_turn();
  /// When `act` is next needed.
  [[nodiscard]] Millis due() const;
  void act();

  Millis wall_time() override;
  Millis steady_time() override;
  std::uint64_t random() override;
  void log(LogLevel level, std::string_view message) override;
  LinkId dial(const std::string& peer_address) override;
  void send(LinkId link, Frame frame) override;
  std::size_t backlog(LinkId link) override;
  void hang_up(LinkId link) override;
  void wake(Session& /*session*/) override {}

  /// Replace it only while the machine is down.
  Volume volume;
  Millis skew = 0;
  /// The longest that a turn takes.
  Millis slowness = 0;

 private:
  /// `activity` names the work in the run's figures, should the disk halt during it.
  bool guard(std::string_view activity, FunctionRef<void()> work);
  void step_checkpoints();
  void schedule_turn(Millis after);

  World& world_;
  Config config_;
  std::unique_ptr<Node> node_;
  std::unique_ptr<Clients> clients_;
  std::vector<Packet> unread_;
  Millis due_;
  Ending armed_ending_ = Ending::Crash;
  bool sync_may_fail_ = false;
  bool paused_ = false;
  bool retired_ = false;
};

}  // namespace tally::sim
