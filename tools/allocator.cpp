// mimalloc's own operator new aborts when memory runs out, and one client's request must not end the node.

#include <mimalloc.h>

#include <new>

#include "tools/allocator.hpp"

void tally::use_huge_pages() { mi_option_enable(mi_option_large_os_pages); }

void* operator new(std::size_t size) {
  void* memory = mi_malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](std::size_t size) { return operator new(size); }

void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete[](void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { mi_free(memory); }
