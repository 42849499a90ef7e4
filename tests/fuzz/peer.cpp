// No bytes on a peer link may crash a node, or leave it with a disk that it cannot open.
//
//   input = frame*, as they follow the greeting

#include <initializer_list>

#include "net/peer_wire.hpp"
#include "replica/node.hpp"
#include "replica/offline_host.hpp"
#include "tools/sim/memory_disk.hpp"

namespace tally {
namespace {

/// Far above the ids that dialling gives out.
constexpr LinkId fuzzed_link = 1'000'000;
/// Shortly before the corpus was recorded, so that its deadlines have not passed.
constexpr Millis start_time = 1'799'100'000'000;
constexpr int closing_turns = 4;

class LinkHost : public OfflineHost {
 public:
  LinkHost() : OfflineHost(start_time) {}
  void hang_up(LinkId link) override { is_linked = is_linked && link != fuzzed_link; }

  bool is_linked = true;
};

void run_commands(Node& node, std::initializer_list<std::initializer_list<std::string_view>> commands) {
  Session session;
  node.open(session);
  for (const auto& words : commands) {
    const Request request(words);
    node.execute(session, {&request, 1});
  }
  node.commit();
  node.close(session);
}

void read_everything(Node& node) {
  run_commands(node, {{"KEYS", "*"},
                      {"GET", "text"},
                      {"GET", "count"},
                      {"SMEMBERS", "set"},
                      {"HGETALL", "hash"},
                      {"SMEMBERS", "post"},
                      {"TALLY", "STATUS"},
                      {"SADD", "set", "mine"},
                      {"INCR", "count"}});
}

void feed(Node& node, LinkHost& host, sim::MemoryDisk& disk, std::string_view input) {
  const auto end_turn = [&](Millis pause) {
    node.commit();
    disk.finish_work();
    host.advance(pause);
  };
  auto next_frame = [&input, reader = FrameReader()]() mutable -> std::optional<std::string_view> {
    try {
      return reader.next(input);
    } catch (const Malformed&) {
      return std::nullopt;
    }
  };
  node.link_opened(fuzzed_link);
  while (host.is_linked) {
    const std::optional<std::string_view> frame = next_frame();
    if (!frame) break;
    node.receive(fuzzed_link, *frame);
    end_turn(60);
  }
  for (int turn = 0; turn < closing_turns; ++turn) end_turn(1000);
}

}  // namespace
}  // namespace tally

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tally;
  Config config;
  config.name = "n1";
  config.client_address = "n1:1";
  config.peer_address = "n1:2";
  config.cache_bytes = 64 * kibibyte;
  config.tuning.journal_segment_bytes = 4 * kibibyte;
  sim::MemoryDisk disk;
  LinkHost host;
  {
    Node node(config, disk, host);
    run_commands(node, {{"SADD", "set", "a"}, {"INCR", "count"}});
    feed(node, host, disk, {reinterpret_cast<const char*>(data), size});
    read_everything(node);
  }
  Node restarted(config, disk, host);
  read_everything(restarted);
  restarted.stop();
  return 0;
}
