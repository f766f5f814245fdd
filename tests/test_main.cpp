#define BOOST_TEST_MODULE volley
#include <boost/test/unit_test.hpp>
