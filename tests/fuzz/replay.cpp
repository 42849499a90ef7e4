// Stands in for libFuzzer: gives the target each file of a folder.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int count, char** arguments) {
  if (count != 2 || std::filesystem::is_empty(arguments[1])) {
    std::cerr << "name one folder that holds inputs\n";
    return 2;
  }
  for (const auto& entry : std::filesystem::directory_iterator(arguments[1])) {
    std::cerr << entry.path() << '\n';
    std::ifstream file(entry.path(), std::ios::binary);
    const std::vector<std::uint8_t> input(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
