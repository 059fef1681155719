// Built here, once, because Debian's static Boost.JSON cannot be linked into a shared library.
#include <boost/json/src.hpp>
