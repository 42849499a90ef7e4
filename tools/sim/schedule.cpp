#include "tools/sim/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/sim/command_model.hpp"
#include "tools/sim/random.hpp"

namespace tally::sim {
namespace {

// Themes are made of patterns, in which | separates steps and $ starts a blank:
//
//   $a $b    two nodes, the same throughout a pattern      $n     any node       $new   a node that may not exist yet
//   $c       a third node, if there is one                 $turn  any conditional request
//   $own     a key of the theme's own type                 $key   any key        $write any command
//
// Any other blank lists its choices, like ${1,2,3}.
struct Theme {
  /// Of writes, also the name of their key.
  std::string_view name;
  std::vector<std::string_view> patterns;
};

#define MEMBER "${ann,ann,bob,cat}"
#define SHORT_WAIT "wait ${1ms,3ms,10ms,40ms,150ms}"
#define LONG_WAIT "wait ${300ms,700ms,1500ms,3s}"

const std::vector<Theme> type_themes{
    {"post",
     {"LIKE $own " MEMBER, "LIKE $own " MEMBER " " MEMBER, "UNLIKE $own " MEMBER, "DEL $own",
      "${LIKE,UNLIKE,UNLIKE,UNLIKE.FOREVER} $own " MEMBER, "LIKE $own ${ann,eve} fay gus hal ivy",
      "${LIKES.ERASE,LIKE $own} " MEMBER}},
    {"set",
     {"SADD $own " MEMBER, "SADD $own " MEMBER " dan", "SREM $own " MEMBER, "SREM $own ann ${bob,dan,fay}", "DEL $own",
      "SADD $own " MEMBER " eve fay gus hal ivy jon kim lee"}},
    {"grow", {"GSADD $own " MEMBER, "GSADD $own " MEMBER " dan eve", "DEL $own"}},
    {"text",
     {"SET $own ${red,green,blue,7}", "SET $own ${gold,grey}", "APPEND $own x", "SET $own pink KEEPTTL",
      "SETRANGE $own 0 4", "DEL $own"}},
    {"count",
     {"INCR $own", "INCRBY $own ${-3,10,200}", "INCRBY $own ${7,4000}", "INCRBYFLOAT $own ${0.5,-1.25,2}",
      "SET $own ${100,50000,word}", "DEL $own"}},
    {"hash",
     {"HSET $own " MEMBER " ${1,20,word}", "HSET $own dan 1 eve 2 fay 3", "HINCRBY $own " MEMBER " ${1,300}",
      "HINCRBY $own ann ${5,-70}", "HINCRBYFLOAT $own bob 0.25", "HDEL $own " MEMBER, "DEL $own"}},
};

const Theme expiry{"expiry",
                   {"PEXPIRE $key ${5,100,600,3000,900000}", "PEXPIRE $key ${50,1500}", "PERSIST $key",
                    "SET $key 5 PX ${20,400,2000}"}};

const std::vector<Theme> key_themes{
    {"copies",
     {"RENAME $key $key", "COPY $key $key REPLACE", "SMOVE $key $key " MEMBER,
      "${SUNIONSTORE,SINTERSTORE,SDIFFSTORE} $key $key $key"}},
    {"wholesale", {"FLUSHALL", "DEL $key $key", "MSET $key over $key 3"}},
};

const std::vector<Theme> fault_themes{
    {"cuts",
     {"partition $a $b", "partition $a,$b $n,$n", "isolate $a", "one-way $a $b", "heal", "heal|" SHORT_WAIT,
      "reset-links $a"}},
    {"weather",
     {"loss ${0,5,15,30}%", "duplicate ${0,10,50}%", "reorder ${0,10,50}%", "delay 1ms ${3ms,30ms,200ms}",
      "slow $a ${0ms,5ms,40ms}"}},
    {"crashes",
     {"${crash,power-loss,stop} $a", "start $a", "start $a|start $b", "restart $a", "${crash,power-loss} $a|start $a",
      "$a $write|power-loss $a|start $a", "send $a $write|${crash,power-loss} $a|start $a",
      "${crash,power-loss} $a after ${0,1,1,2,3,4,6,9}|$a $write|$a $write|$a $write|" SHORT_WAIT "|start $a",
      "crash $a after 1|$a $write|start $a|" SHORT_WAIT "|power-loss $a|start $a",
      "crash $a|${crash,power-loss} $a after ${0,1,2,3}|start $a|start $a",
      "${crash,power-loss} $a after ${5,8,11,14,17,20,23,26}|age-journal $a|start $a"}},
    {"pauses", {"pause $a", "resume $a", "pause $a|$b $write|" LONG_WAIT "|resume $a"}},
    {"clocks", {"skew $a ${0ms,0ms,-2ms,30ms,-500ms,2s,-1h,10y}"}},
    {"disks",
     {"fail-sync $a|$a $write|wait 250ms", "fail-sync $a|$a $write|wait 250ms|$a $write|power-loss $a|start $a",
      "fill-disk $a ${0,0,100,600,3000}", "free-disk $a", "free-disk $a|free-disk $b"}},
    {"absences",
     {"isolate $a|$b $write|$a $write|$n $write|age-journal $b|age-journal $n|heal|await-catch-up $a|$a $write|"
      "wait 1ms|$a $write|$b $write|wait 2ms|$a $write",
      "isolate $a|$b $write|$b $write|age-journal $b|" LONG_WAIT "|heal|await-catch-up $a|$a $write|"
      "${crash,power-loss,stop} ${$a,$a,$b}|start $a|start $b|$a $write",
      "age-journal $a", "isolate $a|$a $write|$b $write|" LONG_WAIT "|$b $write|heal"}},
    {"bursts",
     {"$a $write|$a $write|$a $write|$a $write|$a $write|$a $write|$a $write|$a $write|$a $write",
      "$a $write|$a $write|$a $write|$a $write|crash $a|start $a|$a $write|$a $write|$a $write|$a $write"}},
};

const Theme turn_kinds{"kinds",
                       {"${create,replace,release,take,swap,swap,read,once,both,watch} ${x,x,x,y}",
                        "${create,replace,swap,once,watch} x", "${again,again,bump,count}"}};
const Theme races{
    "races",
    {"turn $a $turn", "turn $a $turn|turn $b $turn", "turn $a $turn|turn $b $turn|turn $c $turn|" SHORT_WAIT,
     "turn $a $turn|wait ${1ms,2ms,5ms}|turn $b $turn|" SHORT_WAIT, "turn $a bump|wait 1ms|turn $b count",
     "turn $a once|wait ${0ms,2ms,10ms}|turn $a hang-up|turn $b again|" SHORT_WAIT}};
/// Faults at the moments that matter to a turn.
const Theme upsets{"upsets",
                   {"turn $a $turn|turn $b $turn|wait ${1ms,2ms,3ms,4ms}|${crash,power-loss} $a|start $a|turn $b again",
                    "turn $a $turn|turn $b $turn|wait ${1ms,2ms,3ms}|reset-links $n|" SHORT_WAIT,
                    "pause $c|turn $b swap|wait 10ms|${crash,power-loss} $a|start $a|wait 40ms|turn $a swap|wait 10ms|"
                    "resume $c|" SHORT_WAIT,
                    "repair|wait 150ms|turn $a $turn|turn $b $turn|turn $c $turn|" SHORT_WAIT}};
/// Changes of membership under which turns must hold.
const Theme comings_and_goings{
    "comings and goings",
    {"join $new|wait ${0ms,2ms,4ms,40ms}|turn $n swap|turn $a swap|turn $b swap|turn $c swap|" SHORT_WAIT,
     "settle|stop $a|forget $b $a|turn $b $turn|turn $c $turn|" SHORT_WAIT "|start $a|wait ${0ms,3ms,40ms}|"
     "turn $a swap|turn $b swap|turn $c swap|" SHORT_WAIT,
     "clone $a $new|turn $n swap|turn $a swap|" SHORT_WAIT, "turn $a $turn|leave $a|turn $b $turn|" SHORT_WAIT,
     "start $a", "settle|wipe $a|turn $a swap|turn $b swap|" SHORT_WAIT}};

/// These change who is a member, or what a member's disk holds.
const std::vector<Theme> upheaval_themes{
    {"restores",
     {"${copy,backup} $a", "${copy,backup} $a|$a $write", "restore $a", "restore $a $b", "wipe $a",
      "copy $a|$a $write|$b $write|settle|" LONG_WAIT "|restore $a|$a $write"}},
    {"members",
     {"join $new", "clone $a $new", "leave $a", "forget $a $b", "start $a",
      "stop $a|$b $write|forget $b $a|$b $write|" LONG_WAIT "|start $a|$a $write"}},
};

/// Few runs have it, because the judge must then excuse lost writes.
const Theme damage{
    "damage", {"corrupt $a", "${stop,crash} $a|corrupt $a|corrupt $a|start $a", "corrupt $a|restart $a|$a $write"}};
const Theme pace{"pace", {SHORT_WAIT, SHORT_WAIT, SHORT_WAIT, "settle", LONG_WAIT}};
const Theme clients{"clients",
                    {"$a $write", "$a $write", "$a $write", "$a $write|$b $write", "send $a $write",
                     "multi $a $write ; $write ; $write"}};

class Composer {
 public:
  /// Writes go to `keys`, if there are any, whatever their types.
  Composer(std::uint64_t seed, std::uint64_t nodes, Words keys) : random_(~seed), keys_(std::move(keys)) {
    nodes_ = nodes != 0 ? nodes : random_.one_of<std::uint64_t>({2, 3, 3, 3, 3, 4});
    // Such a run leaves out the steps that void what turns promise.
    is_about_turns_ = keys_.empty() && random_.chance(35);
    choose_writes();
    favour(actions_, clients, is_about_turns_ ? 2 : 8);
    favour(actions_, pace, random_.one_of({2, 4, 6}));
    for (const Theme& theme : fault_themes) favour(actions_, theme, random_.one_of({0, 0, 1, 3}));
    favour(actions_, races, is_about_turns_ ? 16 : 1);
    if (is_about_turns_) {
      favour(actions_, upsets, random_.one_of({1, 3, 6}));
      favour(actions_, comings_and_goings, random_.one_of({0, 1, 3}));
    }
    if (is_about_turns_ || random_.chance(33)) return;
    if (random_.chance(15)) favour(actions_, damage, 1);
    for (const Theme& theme : upheaval_themes) favour(actions_, theme, random_.one_of({0, 1, 3}));
  }

  [[nodiscard]] std::uint64_t nodes() const { return nodes_; }
  Random& random() { return random_; }

  void add_steps(Script& script) {
    a_ = any_node();
    for (b_ = any_node(); b_ == a_ && nodes_ > 1;) b_ = any_node();
    for (c_ = any_node(); (c_ == a_ || c_ == b_) && nodes_ > 2;) c_ = any_node();
    for (const std::string& line : split(from(*random_.pick(actions_)), '|'))
      script.steps.push_back({split(line, ' ')});
  }

 private:
  using Themes = std::vector<const Theme*>;

  static void favour(Themes& themes, const Theme& theme, int weight) { themes.insert(themes.end(), weight, &theme); }

  void choose_writes() {
    types_clash_ = !keys_.empty() || random_.chance(20);
    for (int count = random_.one_of({1, 1, 2, 3, 6}); count > 0; --count) {
      const Theme& theme = random_.pick(type_themes);
      favour(writes_, theme, 4);
      keys_.emplace_back(theme.name);
    }
    copies_ = random_.one_of({1, 1, 2, 4});
    favour(writes_, expiry, random_.one_of({0, 0, 2, 5}));
    if (is_about_turns_) return;
    for (const Theme& theme : key_themes) favour(writes_, theme, random_.one_of({0, 0, 0, 1, 3}));
  }

  std::string any_node() { return fmt::format("n{}", 1 + random_.below(nodes_ + joined_)); }

  std::string key_like(std::string_view name) {
    const std::uint64_t number = random_.below(copies_);
    return number == 0 ? std::string(name) : fmt::format("{}{}", name, number);
  }

  std::string fill(std::string_view blank, const Theme& theme) {
    if (blank == "a") return a_;
    if (blank == "b") return b_;
    if (blank == "c") return c_;
    if (blank == "turn") return from(turn_kinds);
    if (blank == "n") return any_node();
    if (blank == "new") return fmt::format("n{}", nodes_ + (joined_ = std::min<std::uint64_t>(joined_ + 1, 2)));
    if (blank == "write") return from(*random_.pick(writes_));
    return key_like(blank == "own" && !types_clash_ ? theme.name : random_.pick(keys_));
  }

  std::string from(const Theme& theme) {
    std::string text(random_.pick(theme.patterns));
    for (auto at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
      if (text[at + 1] == '{') {
        const std::size_t end = text.find('}', at);
        text.replace(at, end + 1 - at, random_.pick(split(text.substr(at + 2, end - at - 2), ',')));
      } else {
        const std::size_t end = std::min(text.find_first_of(" |", at), text.size());
        text.replace(at, end - at, fill(text.substr(at + 1, end - at - 1), theme));
      }
    }
    return text;
  }

  Random random_;
  Words keys_;
  std::uint64_t nodes_ = 0;
  std::uint64_t joined_ = 0;
  std::uint64_t copies_ = 1;
  bool types_clash_ = false;
  bool is_about_turns_ = false;
  Themes writes_;
  Themes actions_;
  std::string a_;
  std::string b_;
  std::string c_;
};

Words keys_written_in(const Script& script) {
  std::set<std::string> keys;
  for (const Step& step : script.steps) {
    const Words command(step.words.begin() + 1, step.words.end());
    const CommandModel* model = find_model(command);
    if (model == nullptr || keys.size() >= 8) continue;
    for (const std::string& key : model->keys_of(command)) {
      if (key.find_first_of("$| ") == std::string::npos) keys.insert(key);
    }
  }
  return {keys.begin(), keys.end()};
}

}  // namespace

Script random_script(std::uint64_t seed, std::uint64_t nodes) {
  Composer composer(seed, nodes, {});
  Script script{seed, composer.nodes(), {}};
  const auto length = composer.random().one_of<std::size_t>({30, 60, 60, 120}) + 2 * script.nodes;
  while (script.steps.size() < length) composer.add_steps(script);
  return script;
}

Script spliced(const Script& scenario, std::uint64_t seed) {
  Composer composer(seed, scenario.nodes, keys_written_in(scenario));
  Script script{seed, scenario.nodes, {}};
  const auto splices = composer.random().one_of<std::uint64_t>({1, 3, 10});
  for (const Step& step : scenario.steps) {
    if (composer.random().below(scenario.steps.size()) < splices) composer.add_steps(script);
    if (step.words[0] != "expect") script.steps.push_back({step.words});
  }
  return script;
}

}  // namespace tally::sim
