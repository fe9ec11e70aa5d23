#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace pirlift {

// The dialect of the ops that a host program adds, as Paddle spells it.
inline constexpr std::string_view kCustomDialect = "custom_op.";

// What a host program adds to one of the built-in tables while it runs, from any thread. Entries are never removed.
template <class Entry>
class Additions {
 public:
  // Returns the entry of that name, which is an earlier one if the name was taken.
  [[gnu::no_dangling]] static const Entry& Add(const std::string& name, Entry entry) {
    const std::lock_guard lock(Get().mutex_);
    return Get().entries_.try_emplace(name, std::move(entry)).first->second;
  }

  static const Entry* Find(std::string_view name) {
    const std::lock_guard lock(Get().mutex_);
    const auto found = Get().entries_.find(name);
    return found == Get().entries_.end() ? nullptr : &found->second;
  }

 private:
  static Additions& Get() {
    static auto* const additions = new Additions;  // models in static variables still refer to it at exit
    return *additions;
  }

  std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace pirlift
