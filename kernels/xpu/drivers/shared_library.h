#pragma once

#include <dlfcn.h>

#include "ir/core/error.h"

namespace pirlift::xpu {

// The first of some libraries that loads. It is never unloaded.
class SharedLibrary {
 public:
  SharedLibrary(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (handle_ == nullptr) handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    }
    if (handle_ == nullptr) Unsupported(*names.begin(), " is not installed");
  }

  template <class Function>
  Function* Find(const char* name) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) Unsupported("the installed library is too old to have ", name);
    return reinterpret_cast<Function*>(function);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace pirlift::xpu
