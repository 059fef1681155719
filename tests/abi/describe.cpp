// Prints the name of the plugin that is linked in, if the host's check of a descriptor accepts it.
#include <cstdio>

#include "loader/description.hpp"

int main() {
  std::puts(plugbay::loader::Description(plugbay_entry()).name.c_str());
}
