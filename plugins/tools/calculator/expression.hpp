#pragma once

#include <string_view>

// To 15 significant digits, so that 0.1+0.2 is 0.3. Throws an Error that names the place.
double evaluate(std::string_view expression);
