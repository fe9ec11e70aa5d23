#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace pirlift {

[[noreturn]] void FailIndex(int64_t index, int64_t count);

// `index` in [0, count), counting from the end if it is negative. Fails if it is outside [-count, count).
inline int64_t WrapIndex(int64_t index, int64_t count) {
  if (index < -count || index >= count) FailIndex(index, count);
  return index < 0 ? index + count : index;
}

// A vector for shapes and attribute lists, whose lengths come from files: indexing is checked and counts from the end
// when negative, so that a malformed op is an error and not a crash.
template <class T>
class List : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  List(std::vector<T> items) : std::vector<T>(std::move(items)) {}

  int64_t count() const { return static_cast<int64_t>(this->size()); }
  T& operator[](int64_t index) { return this->data()[WrapIndex(index, count())]; }
  const T& operator[](int64_t index) const { return this->data()[WrapIndex(index, count())]; }
  T& back() { return (*this)[-1]; }
  const T& back() const { return (*this)[-1]; }
  bool Contains(const T& item) const { return std::find(this->begin(), this->end(), item) != this->end(); }

  // Like Python's list[from:to].
  List Slice(int64_t from, int64_t to = INT64_MAX) const {
    const int64_t first = Clamp(from);
    return List(this->begin() + first, this->begin() + std::max(first, Clamp(to)));
  }
  List Without(int64_t index) const {
    List out = *this;
    out.erase(out.begin() + WrapIndex(index, count()));
    return out;
  }
  // `item` becomes element `index` of the result.
  List Inserted(int64_t index, T item) const {
    List out = *this;
    out.insert(out.begin() + WrapIndex(index, count() + 1), std::move(item));
    return out;
  }
  List Replaced(int64_t index, T item) const {
    List out = *this;
    out[index] = std::move(item);
    return out;
  }
  friend List operator+(List head, const List& tail) {
    head.insert(head.end(), tail.begin(), tail.end());
    return head;
  }

 private:
  int64_t Clamp(int64_t index) const { return std::clamp<int64_t>(index < 0 ? index + count() : index, 0, count()); }
};

using Ints = List<int64_t>;
using Reals = List<double>;
using Strings = List<std::string>;

// The product of `sizes`; fails on overflow.
int64_t Product(const Ints& sizes);
// 0, 1, ..., count - 1.
Ints Iota(int64_t count);

}  // namespace pirlift
